"""Sorts a request's messages into the story and the instructions around it.

The surest signs come first: SillyTavern's own markers, lines that are already stored, and messages
that move along with the chat's end. A model judges what these leave open. A line in doubt is not
stored now, but once a later request shows it in mid-chat.
"""

import re
from collections.abc import Container, Sequence

from django.db import models
from django.utils.translation import gettext_lazy as _

from analysis.instructions import CERTAIN, LIKELY, UNLIKELY
from analysis.text.sentences import sentences
from chats.gateway.messages import Sent
from chats.sync.matches import CHARACTER, NARRATOR, USER

START = re.compile(r"^\[Start a new", re.MULTILINE)
NUDGE = re.compile(r"(?:\[[^\[\]\n]{0,200})?reply only as ([^\]\n]{1,200}?)\.?\]")
DRAFT = re.compile(r"next reply from the point of view of ([^,.\]\n]{1,200})")
CONTINUE = "Continue your last message"
NOTE_DEPTH = 4  # Unless told otherwise, SillyTavern puts notes and lore before so many lines.
LOOK_AHEAD = 3  # A card is looked for so many messages after one that may be a preset's.
CARD_LENGTH = 80
BRIEF = 12  # An unsigned entrance, exit or whisper has at most so many words.

_CLOSING_TAG = re.compile(r"</[\w -]{1,60}>")
_LIKE_A_PROMPT = re.compile(rf"[<\[#]|.{{{CARD_LENGTH}}}", re.DOTALL)
_FINISHED = re.compile(r"[.!?…。！？\"”“»«」*)）~]$")


class Kind(models.TextChoices):
    OPENING = "opening", _("Instructions before the chat")
    STORY = "story", _("Lines of the chat")
    NOTE = "note", _("An instruction or note among the lines. It is not stored.")
    CLOSING = "closing", _("Instructions after the chat")
    UNCLEAR = "unclear", _("It may be an instruction. It is stored if it stays in its place.")
    OTHER = "other", _("A picture, a tool's call or an empty message")


class Layout:
    def __init__(
        self,
        sent: Sequence[Sent],
        stored: Container[str],
        floating: Container[int],
        *,
        is_group: bool,
    ) -> None:
        """`stored` has the marks of known lines, and `floating` the places of moving messages."""
        self.sent, self.floating, self.is_group = sent, floating, is_group
        self.stored = {
            n for n, each in enumerate(sent) if each.mark in stored and n not in floating
        }
        marker = max((n for n, each in enumerate(sent) if _is_marker(each)), default=None)
        self.is_marked = marker is not None
        self.start = self._end_of_opening() if marker is None else marker + 1
        nudge = self._first_nudge()
        self.end = len(sent) if nudge is None else nudge
        self.is_closed = nudge is not None
        # A preset of the user's choice may put any message around the chat.
        self.has_preset = any(each.is_spoken for each in sent[: self.start])
        self.is_front_end = self.has_preset or self.is_closed or self.is_marked
        self.kinds = [self._by_place(n) for n in range(len(sent))]
        self._sort_the_end()
        self._sort_narration()
        if len(sent) > 1 and CONTINUE in sent[-1].text and sent[-2].is_spoken:
            self.kinds[-2] = Kind.STORY  # The line to be continued is moved past all instructions.

    def places(self, *kinds: Kind) -> list[int]:
        return [n for n, kind in enumerate(self.kinds) if kind in kinds]

    def _by_place(self, n: int) -> Kind:
        if n < self.start:
            return Kind.OPENING
        if n >= self.end:
            return Kind.CLOSING
        if not (self.sent[n].role and self.sent[n].text):
            return Kind.OTHER
        return Kind.STORY if self.sent[n].is_spoken and n not in self.floating else Kind.NOTE

    def _end_of_opening(self) -> int:
        """Find where the chat begins in a request that does not mark it.

        A user may well begin with an order. So what is judged to be a preset needs a second sign:
        a card or a greeting after it, or the look of a prompt.
        """
        sent = self.sent
        last = max((n for n, each in enumerate(sent) if each.role == USER), default=len(sent))
        sure = 0
        for end, each in enumerate(sent):
            if each.role == NARRATOR or each.is_example:
                sure = end + 1
            elif end >= last or end in self.stored or not self._is_preamble(end, last):
                break
            elif each.role == CHARACTER:
                is_before_greeting = end + 1 < len(sent) and sent[end + 1].role == CHARACTER
                sure = (
                    end + 1
                    if is_before_greeting or (sure == end and each.odds >= CERTAIN)
                    else sure
                )
            elif sure == end and each.odds >= CERTAIN and _LIKE_A_PROMPT.match(each.text):
                sure = end + 1
        return sure

    def _is_preamble(self, n: int, last: int) -> bool:
        sent = self.sent
        if sent[n].speaker:
            return False
        if sent[n].odds >= LIKELY:
            return True
        if sent[n].role == CHARACTER:  # A scripted answer stands before the card or the greeting.
            return 0 < n < len(sent) - 1 and sent[n - 1].role == USER != sent[n + 1].role
        cards = [s for s in sent[n + 1 : min(last, n + 1 + LOOK_AHEAD)] if s.role == NARRATOR]
        cards = [card for card in cards if not (card.is_signed or card.moves_someone)]
        is_first = all(each.role != NARRATOR for each in sent[:n])
        return len(cards) > 1 or (is_first and any(len(card.text) >= CARD_LENGTH for card in cards))

    def _first_nudge(self) -> int | None:
        """Find the instruction that ends the chat. A note in its middle may look like one."""
        sent = self.sent
        sure = (n for n, each in enumerate(sent[:-2]) if each.speaker and each.text)
        known = (n for n in self.stored if n < len(sent) - 2)
        after = max([self.start - 1, *sure, *known]) + 1
        return next((n for n in range(after, len(sent)) if _ends_the_chat(sent[n])), None)

    def _sort_the_end(self) -> None:
        """Take a preset's instructions and prefill off the end of the chat."""
        sent, tail = self.sent, self.places(Kind.STORY)
        while len(tail) > 1 and (kind := self._unless_story(tail[-1], tail[-2])):
            self.kinds[tail.pop()] = kind
            self.has_preset = True
        reply = max((n for n in tail if sent[n].role == CHARACTER), default=-1)
        asked = [n for n in tail if n > reply]
        # Whispers and exits must be stored, as they decide who hears what follows.
        doubted = [
            n for n in asked if n not in self.stored and (sent[n].is_plain or not self.is_group)
        ]
        if len(asked) > 1:
            own = next((n for n in asked if n not in doubted or sent[n].odds < CERTAIN), asked[0])
            for n in set(doubted) - {own}:
                self.kinds[n] = self._beside_the_users_line(sent[n])

    def _beside_the_users_line(self, sent: Sent) -> Kind:
        if sent.odds >= CERTAIN:
            return Kind.NOTE
        is_doubtful = self.has_preset or sent.odds > UNLIKELY
        return (
            Kind.UNCLEAR if self.is_front_end and is_doubtful and not self.is_closed else Kind.STORY
        )

    def _unless_story(self, n: int, before: int) -> Kind | None:
        """Return what the last spoken message is, or None if it is a line of the chat."""
        last, earlier = self.sent[n], self.sent[before]
        is_signed = last.role == CHARACTER and (self.is_closed or (self.is_group and last.speaker))
        if n in self.stored or is_signed or (self.is_group and not last.is_plain):
            return None
        if last.role == CHARACTER:
            if last.odds >= LIKELY:
                return Kind.CLOSING
            follows_instruction = any(
                s.role == NARRATOR and not s.is_signed for s in self.sent[before:n]
            )
            may_be_prefill = self.is_front_end or follows_instruction
            is_reply = last.odds <= UNLIKELY and _FINISHED.search(last.text)
            return Kind.UNCLEAR if may_be_prefill and not is_reply else None
        if earlier.role == CHARACTER and before not in self.stored and not earlier.speaker:
            is_scripted = last.odds >= LIKELY and earlier.odds > UNLIKELY
            return Kind.CLOSING if is_scripted and self.is_front_end else None
        # In a group, members answer one after another with no line of the user's between.
        is_added = self.is_group and earlier.role == CHARACTER and last.odds >= CERTAIN
        return Kind.UNCLEAR if is_added else None

    def _sort_narration(self) -> None:
        first, depth = min(self.places(Kind.STORY), default=len(self.sent)), 0
        for n in reversed(self.places(Kind.STORY, Kind.NOTE)):
            is_open = self.sent[n].role == NARRATOR and n not in self.floating
            if is_open and self._is_narration(n, depth, is_first=n < first):
                self.kinds[n] = Kind.STORY
            depth += self.kinds[n] == Kind.STORY

    def _is_narration(self, n: int, depth: int, *, is_first: bool) -> bool:
        """Tell narration from a note. A note may hold a member's secret, so a group is stricter."""
        sent = self.sent[n]
        if sent.is_signed or n in self.stored:
            return True
        is_brief = len(sent.text.split()) <= BRIEF and len(sentences(sent.text)) == 1
        if is_brief and not sent.is_plain and (self.is_group or depth > 0):
            return sent.opens_with_a_name or (depth > 0 and sent.odds < LIKELY)
        may_be_note = self.is_group or is_first or depth in (0, NOTE_DEPTH)
        return not may_be_note and sent.odds < LIKELY


def _is_marker(sent: Sent) -> bool:
    is_alone = sent.role == USER and sent.text.endswith("]") and "\n" not in sent.text
    return (sent.role == NARRATOR or is_alone) and bool(START.search(sent.text))


def _ends_the_chat(sent: Sent) -> bool:
    if sent.role != NARRATOR:
        return sent.role == USER and bool(
            NUDGE.fullmatch(sent.text) or _CLOSING_TAG.fullmatch(sent.text)
        )
    return bool(NUDGE.search(sent.text) or _CLOSING_TAG.match(sent.text))
