"""Follows who is in the room through the lines of a chat, and drafts an entry for each part."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.presence.movements import PresenceSpan, pieces
from analysis.text.language_detection import detect
from analysis.text.sentences import one_line
from analysis.text.words import digest
from chats.sync.matches import CHARACTER, USER
from worlds.directory import Directory
from worlds.models import Node, Turn
from worlds.turns import Draft

MARK = 21  # A line's mark has this many characters.


@dataclass(frozen=True)
class ChatLine:
    role: str
    text: str
    speaker: Node | None = None  # It is set if the client named them.

    @cached_property
    def mark(self) -> str:
        return (self.role + digest(one_line(self.text)))[:MARK]


@dataclass(frozen=True)
class Chat:
    """What one request shows of a chat."""

    lines: Sequence[ChatLine]
    addressed: Node  # who is to answer
    group: Sequence[Node] = ()
    is_for_all: bool = False  # it is unclear who is to answer, or the answer is shown to all

    @property
    def members(self) -> list[Node]:
        speakers = (line.speaker for line in self.lines if line.speaker)
        return list(dict.fromkeys([*self.group, *speakers, self.addressed]))

    @property
    def is_group(self) -> bool:
        return len(self.members) > 1


def parts_of(text: str, speaker: Node | None, directory: Directory) -> list[PresenceSpan[Node]]:
    text = unicodedata.normalize("NFC", text)
    people = [found for found in directory.names.mentions(text) if found.thing.is_character]
    return pieces(text, people, speaker, detect(text, directory.simulation.world.language).code)


def moves_anyone(text: str, speaker: Node | None, directory: Directory) -> bool:
    return any(part.entering or part.leaving for part in parts_of(text, speaker, directory))


@dataclass
class Room:
    chat: Chat
    persona: Node
    directory: Directory
    cast: set[Node]
    known: set[Node]  # all who have been in it. Those who left do not come back unnoticed

    def open(self) -> None:
        """A chat begins with all its members, except those who come in before they do anything."""
        first: dict[Node, bool] = {}
        for line in self.chat.lines:
            for part in parts_of(line.text, line.speaker, self.directory):
                acting = [*part.leaving, *filter(None, [line.speaker])]
                first = dict.fromkeys(acting, False) | dict.fromkeys(part.entering, True) | first
        self.known = {self.persona, *self.chat.members}
        is_late = first if self.chat.is_group else {}
        self.cast = {member for member in self.known if not is_late.get(member)}

    def resume_after(self, last: Turn) -> None:
        """Restore the cast as it was after this entry."""
        left = {n for p in parts_of(last.body, last.speaker, self.directory) for n in p.leaving}
        absent = [last.speaker] if last.speaker_implied else []
        self.cast = set(last.witnesses.all()).difference(left, absent)

    def drafts(self, start: int) -> Iterator[tuple[int, Draft]]:
        """Yield the drafts of the lines from `start` on, each with its line's position."""
        lines = self.chat.lines
        replies = (n for n, line in enumerate(lines) if line.role == CHARACTER)
        asking = max(start, max(replies, default=-1) + 1)
        for position in range(start, len(lines)):
            if position == asking:
                self._welcome(lines[position:])
            yield from ((position, draft) for draft in self._play(lines[position]))
        if asking >= len(lines):
            self._welcome(())

    def _welcome(self, asked: Sequence[ChatLine]) -> None:
        """A new member hears what is being asked now. So does the one partner of a solo chat."""
        self.cast |= set(self.chat.members) - self.known
        named = {node for line in asked for node in self.directory.names.things_in(line.text)}
        others = {node for node in named if node.is_character} - {self.persona}
        is_of_others = others and self.chat.addressed not in others
        if asked and not self.chat.is_group and not is_of_others:
            self.cast.add(self.chat.addressed)
        self.known |= self.cast

    def _play(self, line: ChatLine) -> Iterator[Draft]:
        speaker = line.speaker or self._likely_speaker(line)
        if speaker and speaker not in self.known:
            self.cast.add(speaker)
        for part in parts_of(line.text, speaker, self.directory):
            self.cast |= {self.persona, *part.entering}
            self.known |= self.cast
            witnesses = sorted(self.cast, key=lambda node: node.slug)
            yield Draft(body=part.text.strip(), speaker=speaker, witnesses=witnesses)
            self.cast -= set(part.leaving) - {self.persona}

    def _likely_speaker(self, line: ChatLine) -> Node | None:
        if line.role != CHARACTER:
            return self.persona if line.role == USER else None
        if not self.chat.is_group and self.chat.addressed in self.cast:
            return self.chat.addressed
        others = self.cast - {self.persona}
        return others.pop() if len(others) == 1 and not self.chat.group else None
