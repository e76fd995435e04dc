"""Works out which lines of a chat the addressed character has heard."""

from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from chats.presence import ChatRoom
from chats.sync.matches import NARRATOR, USER, StoredLine
from worlds.models import Node, Scene, Turn
from worlds.turns import Draft


class HeardPart(NamedTuple):
    id: UUID | None  # It is None until the entry is written.
    body: str
    speaker: UUID | None


class Visibility:
    """Says what the character heard of each line, which is given by its position in the window."""

    def __init__(
        self,
        room: ChatRoom,
        placed: Mapping[int, StoredLine],
        scene: Scene,
        unwritten: Mapping[int, Draft] | None = None,
    ) -> None:
        self.scene = scene
        self.room, self.placed, chat = room, placed, room.chat
        everyone = (chat.listed or chat.members) if chat.is_for_all else [chat.addressed]
        self.hearers = {node for node in everyone if not node.is_narrator}
        numbers = [n for line in placed.values() for n in line.turns]
        rows = Turn.objects.filter(
            simulation=scene.simulation_id, sequence__in=numbers, memory_erased=False
        )
        self.standing = rows.values_list("sequence", "body")
        self.is_alone = room.known <= {chat.addressed, room.persona}
        heard = rows.exclude(type=Turn.Type.NOTE)
        for hearer in self.hearers:
            heard = heard.filter(witnesses=hearer)
        # In a chat of two, talk out of character is meant for the model. It is not remembered.
        rows = (
            rows.filter(Q(pk__in=heard.values("pk")) | Q(type=Turn.Type.NOTE))
            if self.is_alone or len(chat.listed) == 1
            else heard
        )
        found = rows.values_list("sequence", "pk", "body", "speaker")
        self.parts = {row[0]: HeardPart._make(row[1:]) for row in found}
        for number, draft in (unwritten or {}).items():
            is_heard = self.hearers <= {*(draft.witnesses or ()), draft.speaker}
            if self.is_alone if draft.type == Turn.Type.NOTE else is_heard:
                speaker = draft.speaker.pk if draft.speaker else None
                self.parts[number] = HeardPart(None, draft.body, speaker)

    def turns_from(self, start: int) -> frozenset[UUID]:
        """Return the entries that they heard of the lines from this position on."""
        numbers = (
            n for position, line in self.placed.items() if position >= start for n in line.turns
        )
        return frozenset(filter(None, (self.parts[n].id for n in numbers if n in self.parts)))

    @property
    def is_there(self) -> bool:
        return self.is_alone or self.hearers <= self.room.cast

    @property
    def company(self) -> list[Node]:
        others = self.room.cast - {self.room.chat.addressed} if self.is_there else ()
        return sorted(others, key=lambda node: node.slug)

    def text_of(self, position: int) -> str:
        """Return the parts of a line that the character witnessed."""
        line = self.room.chat.lines[position]
        if (stored := self.placed.get(position)) is None:
            # Nothing says who heard it. A note that the client slips in is for those who are there.
            is_note = line.role == NARRATOR and self.was_there_after(position)
            return line.text if self.is_alone or is_note else ""
        bodies = [self.parts[n].body for n in stored.turns if n in self.parts]
        is_all = stored.is_whole and len(bodies) == len(stored.turns)
        return line.text if is_all else " ".join(bodies)

    @property
    def asks_nothing(self) -> bool:
        """Tell whether the author has removed all of the user's lines in the window."""
        asked = [n for n, line in enumerate(self.room.chat.lines) if line.role == USER]
        return bool(asked) and not any(map(self.text_for_user, asked))

    def text_for_user(self, position: int) -> str:
        """Return a line without the parts that the author has deleted or erased."""
        if (stored := self.placed.get(position)) is None or stored.is_whole:
            return self.room.chat.lines[position].text
        return " ".join(body for _number, body in self.standing.filter(sequence__in=stored.turns))

    def was_there_after(self, position: int) -> bool:
        placed = [n for n, line in self.placed.items() if line.turns]
        if self.is_alone or not placed:
            return self.is_there
        nearest = max((n for n in placed if n <= position), default=min(placed))
        if (last := self.parts.get(self.placed[nearest].turns[-1])) is None:
            return False
        directory = self.room.directory
        speaker = directory.nodes.get(last.speaker) if last.speaker else None
        return self.hearers.isdisjoint(self.room.read(last.body, speaker).leaving)
