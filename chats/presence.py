"""Follows who is in the room through the lines of a chat, and drafts an entry for each part."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from analysis.presence.hindsight import ARRIVAL, FAREWELL, LAST_WORD, SILENCE, away_since
from analysis.presence.messages import Message, Reader
from analysis.presence.room import LONGEST_ASIDE, Part, Room
from analysis.presence.spans import Span
from analysis.text.sentences import one_line
from analysis.text.words import digest
from chats.sync.matches import CHARACTER, USER
from memories import ratings
from relations.models import ASSISTANT
from stories.composer import with_part
from worlds.directory import Directory
from worlds.models import Node, Turn
from worlds.turns import Draft

LOOK_BACK = 200  # So many earlier lines are searched for a speaker's last.
MARK = 21  # A line's mark has this many characters.


@dataclass(frozen=True)
class ChatLine:
    role: str
    text: str
    speaker: Node | None = None  # It is set if the client named them.
    heard_by: Mapping[str, bool] = field(default_factory=dict)  # The client states this, by slug.
    stored_mark: str = ""  # A line that was put together from its entries keeps its old mark.

    @cached_property
    def mark(self) -> str:
        return self.stored_mark or mark_of(self.role, self.text)


def mark_of(role: str, text: str) -> str:
    return (role + digest(one_line(text)))[:MARK]


@dataclass(frozen=True)
class Chat:
    """What one request shows of a chat."""

    lines: Sequence[ChatLine]
    addressed: Node  # who is to answer
    group: Sequence[Node] = ()
    is_for_all: bool = False  # it is unclear who is to answer, or the answer is shown to all
    user: Node | None = None  # The client has named the user's character, who is no member.
    listed: Sequence[Node] = ()  # The client says that no others are ever asked to answer.
    latecomers: Collection[Node] = ()  # They are not there when the chat begins.
    away: Collection[Node] = ()  # The client says that they are not there now.
    goes_on: bool = False  # More lines are about to be stored, so nobody is asked to answer yet.

    @cached_property
    def members(self) -> list[Node]:
        speakers = (n.speaker for n in self.lines if n.speaker and n.speaker != self.user)
        return list(dict.fromkeys([*self.group, *speakers, self.addressed]))

    @property
    def is_group(self) -> bool:
        return len(self.members) > 1


def moves_anyone(text: str, speaker: Node | None, directory: Directory) -> bool:
    message = Reader(directory.people, directory.language, has_farewells=False).read(text, speaker)
    return bool(message.entering or message.leaving)


def is_plain(text: str, speaker: Node | None, directory: Directory) -> bool:
    """Tell whether all who are present hear all of a text, and nobody comes or goes in it."""
    spans = Reader(directory.people, directory.language, False).read(text, speaker).spans
    return not any(
        s.entering or s.leaving or s.is_note or s.excluded or s.only is not None for s in spans
    )


def hearers_of(turn: Turn) -> set[Node]:
    """Return an entry's witnesses, without a speaker who is one only for speaking."""
    return set(turn.witnesses.all()) - ({turn.speaker} if turn.speaker_implied else set())


@dataclass
class ChatRoom:
    """Follows a live chat. A client may have anyone answer, so speaking brings nobody back."""

    chat: Chat
    persona: Node
    directory: Directory
    cast: set[Node] = field(default_factory=set)
    known: set[Node] = field(default_factory=set)  # They have been in the cast at some time.
    earlier: Sequence[ChatLine] = ()  # These stored lines came just before the chat's own.
    # Each of these has the position of a line with which someone arrives who was thought present.
    arrivals: list[tuple[int, Node]] = field(default_factory=list)

    def read(self, text: str, speaker: Node | None) -> Message[Node]:
        if self.chat.addressed.slug == ASSISTANT and not self.chat.is_group:
            return Message(speaker, [Span(text, speaker)])  # A talk with them is no role-play.
        return Reader(self.directory.people, self.directory.language, self.chat.is_group).read(
            text, speaker
        )

    def read_ahead(self, lines: Iterable[ChatLine]) -> None:
        """Run the models before a transaction begins. Their verdicts are remembered."""
        usual = {USER: self.persona, CHARACTER: self.chat.addressed}
        texts = []
        for line in lines:
            message = self.read(line.text, line.speaker or usual.get(line.role))
            texts += [part.text for part in self.new_room(self.chat.members).hear(message.spans)]
        ratings.read_ahead(texts, self.directory.language)

    def new_room(self, present: Iterable[Node]) -> Room[Node]:
        return Room({self.persona, *present}, frozenset([self.persona]))

    def open(self) -> None:
        """A chat begins with all its members, except those who come in before they do anything."""
        first: dict[Node, bool] = {}
        for line in self.chat.lines if self.chat.is_group else ():
            for span in self._read_line(line).spans:
                acting = [*span.leaving, *filter(None, [line.speaker])]
                first = dict.fromkeys(acting, False) | dict.fromkeys(span.entering, True) | first
        self.known = {self.persona, *self.chat.members}.difference(self.chat.latecomers)
        self.cast = {member for member in self.known if not first.get(member)}

    def cast_after(self, last: Turn) -> set[Node]:
        """Return who was present once this entry had ended. A private one does not show that."""
        turns = last.scene.turns.filter(sequence__lte=last.sequence, set_aside_at=None)
        public = turns.filter(is_private=False).last()
        room = self.new_room(hearers_of(public) if public else self.known)
        since = turns.filter(sequence__gte=public.sequence) if public else turns
        for turn in since.select_related("speaker"):
            self.follow(room, self.read(turn.body, turn.speaker))
        return room.present

    def follow(self, room: Room[Node], message: Message[Node]) -> list[Part[Node]]:
        parts = room.hear(message.spans)
        if message.speaker and message.farewell >= FAREWELL:
            room.see_off(message.speaker)
        return parts

    def drafts(self, start: int) -> Iterator[tuple[int, Draft]]:
        """Yield the drafts of the lines from `start` on, each with its line's position."""
        lines, room = self.chat.lines, self._room_before(start)
        self.cast = room.present
        replies = (n for n, line in enumerate(lines) if line.role == CHARACTER)
        asking = max(start, max(replies, default=-1) + 1)
        for position in range(start, len(lines)):
            if position == asking:
                self._welcome()
            if position == start or lines[position - 1].role == CHARACTER:
                self._call_partner(position)
            if lines[position].text:
                yield from ((position, draft) for draft in self._play(room, position))
        if asking >= len(lines):
            self._welcome()

    def _room_before(self, start: int) -> Room[Node]:
        """Replay the latest lines, as a scene stores who is present, but not who stands aside."""
        room = self.new_room(self.known)
        if start < len(self.chat.lines):
            for line in self._before(start)[-LONGEST_ASIDE:]:
                self.follow(room, self._read_line(line))
        room.present = {self.persona, *self.cast}
        return room

    def _before(self, position: int) -> Sequence[ChatLine]:
        return self.chat.lines[max(0, position - LOOK_BACK) : position]

    def _read_line(self, line: ChatLine) -> Message[Node]:
        usual = None if self.chat.is_group else self.chat.addressed
        return self.read(
            line.text, line.speaker or {USER: self.persona, CHARACTER: usual}.get(line.role)
        )

    def _welcome(self) -> None:
        """A new member hears what is being asked now."""
        if not self.chat.goes_on:
            self.cast |= set(self.chat.members) - self.known
            self.known |= self.cast
            self.cast.difference_update(self.chat.away)
        self.known |= self.cast

    def _call_partner(self, position: int) -> None:
        """The one partner of a solo chat is back when the user speaks, unless to someone else."""
        partner = self.chat.addressed
        if self.chat.is_group or partner in self.cast or partner not in self.known:
            return
        asked = list(takewhile(lambda line: line.role != CHARACTER, self.chat.lines[position:]))
        named = {node for line in asked for node in self.directory.names.things_in(line.text)}
        others = {node for node in named if node.is_character} - {self.persona}
        is_of_others = others and partner not in others
        if asked and not (is_of_others or self._sleeps_on(position + len(asked))):
            self.cast.add(partner)

    def _sleeps_on(self, end: int) -> bool:
        """Tell whether the partner of a solo chat fell asleep, and nothing since has woken them."""
        partner, latest = self.chat.addressed, [*self.earlier, *self._before(end)][-LONGEST_ASIDE:]
        for message in map(self._read_line, reversed(latest)):
            if any(partner in span.sleeping for span in message.spans):
                return True
            is_talking = message.speaker == partner and message.has_words
            if is_talking or message.passes or partner in {*message.entering, *message.called}:
                return False
        return False

    def _play(self, room: Room[Node], position: int) -> Iterator[Draft]:
        line = self.chat.lines[position]
        speaker = line.speaker or self._likely_speaker(line)
        message = self.read(line.text, speaker)
        if speaker and speaker != self.persona:
            self._take_in(speaker, message, position)
        self.known |= self.cast.union(message.entering)
        passes = message.passes if message.passes and message.passes.unit != "minute" else None
        for number, part in enumerate(self.follow(room, message)):
            draft = Draft(
                body="", speaker=speaker, passes=None if number else passes, is_tentative=True
            )
            yield with_part(replace(draft, is_guessed=self.chat.is_group), part)

    def _take_in(self, speaker: Node, message: Message[Node], position: int) -> None:
        """Let a speaker in who is new or back, only said farewell, or addresses someone present."""
        before = self._before(position)
        if speaker in self.cast:
            speakers = [line.speaker or self._likely_speaker(line) for line in before]
            if self.chat.is_group and away_since(speakers, message) is not None:
                self.arrivals.append((position, speaker))
            return
        own = [self._read_line(line) for line in [e for e in before if e.speaker == speaker][-2:]]
        has_walked_out = any(speaker in each.leaving for each in own)
        has_excused = not has_walked_out and any(each.farewell >= FAREWELL for each in own)
        has_just_spoken = any(line.speaker == speaker for line in before[1 - SILENCE :])
        if has_excused and has_just_spoken and message.farewell + message.goodbye >= LAST_WORD:
            return
        joins_in = message.has_words and (has_excused or not self.cast.isdisjoint(message.called))
        if speaker not in self.known or message.arrival >= ARRIVAL or joins_in:
            self.cast.add(speaker)

    def _likely_speaker(self, line: ChatLine) -> Node | None:
        if line.role != CHARACTER:
            return self.persona if line.role == USER else None
        if not self.chat.is_group and self.chat.addressed in self.cast:
            return self.chat.addressed
        others = self.cast - {self.persona}
        return others.pop() if len(others) == 1 and not self.chat.group else None
