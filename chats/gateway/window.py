"""Reads a request: which messages are the chat, who said them, and who is to answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from analysis.instructions import CERTAIN
from chats.gateway import log
from chats.gateway.layout import DRAFT, NUDGE, START, Kind, Layout
from chats.gateway.messages import Sent
from chats.gateway.speakers import with_next_speaker
from chats.models import GatewayRequest
from chats.presence import Chat, ChatLine
from chats.sync.history import stored_marks
from chats.sync.matches import CHARACTER, NARRATOR, USER
from core.errors import Invalid
from worlds.access import Visit
from worlds.models import Node


@dataclass(frozen=True)
class Window:
    sent: Sequence[Sent]
    kinds: Sequence[Kind]
    floating: set[int]  # The messages at these places move along with the chat's end.
    instructions: set[str]  # No stored line near the end may have one of these marks.
    chat: Chat  # Its lines are the messages of the kind `STORY`.
    is_marked: bool  # The client has marked where the chat begins.
    is_draft: bool  # The client wants the user's own next line.


def read_window(visit: Visit, sent: Sequence[Sent], character: Node, group: list[Node]) -> Window:
    earlier, directory = log.recent(visit), visit.directory
    answering = {character, *group, *(s.speaker for s in sent if s.speaker and s.role == CHARACTER)}
    is_group = len(answering) > 1 or any(s.namesakes or _has_nudge(s) for s in sent)
    stored = stored_marks(visit, [each.mark for each in sent])
    # What the author has removed stays a line, so that it is kept from the model.
    floating = {n for n in log.floating_in(sent, earlier) if stored.get(sent[n].mark, True)}
    layout = Layout(sent, stored, floating, is_group=is_group)
    if _is_merged(sent, layout):
        if is_group:
            merged = GatewayRequest.Outcome.MERGED
            raise Invalid(str(merged.label), code=merged.value, field="messages")
        for place in layout.places(Kind.STORY)[-1:]:
            layout.kinds[place] = Kind.UNCLEAR
    places = layout.places(Kind.STORY)
    lines = _lines([sent[n] for n in places], earlier)
    after = [sent[n] for n in range(layout.start, len(sent)) if n > max(places, default=-1)]
    after = [*(sent[n] for n in layout.places(Kind.CLOSING) if n < max(places, default=0)), *after]
    opening = "\n".join(each.text for each in sent[: layout.start])
    closing = "\n".join(each.text for each in after) if lines or after else opening
    voice = None if NUDGE.search(closing) else DRAFT.search(closing)
    is_draft = bool(voice and directory.character_named(voice[1]) not in answering)
    # The model id's character must not join a group by being named there.
    is_outsider = bool(group and closing) and character not in group
    chat = Chat(lines, group[0] if is_outsider else character, group)
    if not is_draft:
        prefilled = after[-1].speaker if after and after[-1].role == CHARACTER else None
        chat = with_next_speaker(chat, opening, closing, prefilled, directory)
    instructions = {sent[n].mark for n in floating} | log.notes_of_another(sent, chat, earlier)
    return Window(sent, layout.kinds, floating, instructions, chat, layout.is_marked, is_draft)


def _lines(story: Sequence[Sent], earlier: Sequence[GatewayRequest]) -> list[ChatLine]:
    """Return the lines. A name that fits several is that of whoever was asked to answer there."""
    lines = [each.line for each in story]
    for n, (before, each) in enumerate(pairwise(story), start=1):
        asked = (request.character_id for request in earlier if request.last_line == before.mark)
        if each.namesakes and not each.speaker:
            speakers = (node for pk in asked for node in each.namesakes if node.pk == pk)
            lines[n] = replace(each.line, speaker=next(speakers, None))
    return lines


def _has_nudge(sent: Sent) -> bool:
    return sent.role != CHARACTER and bool(NUDGE.search(sent.text))


def _is_merged(sent: Sequence[Sent], layout: Layout) -> bool:
    """Tell whether the client has turned its instructions into parts of the user's messages."""
    roles = [each.role for each in sent]
    own = [each for each in sent if each.role == USER]
    if not own or NARRATOR in roles[1:] or any(a == b for a, b in pairwise(roles)):
        return False
    if _has_nudge(own[-1]) or any(START.search(each.text) for each in own[:1] if layout.start == 0):
        return True
    *rest, last = own[-1].text.split("\n\n")
    return layout.is_front_end and bool(rest) and replace(own[-1], text=last).odds >= CERTAIN
