"""Writes a room's lines into a scene, and keeps the scene's cast in step."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count

from django.utils.translation import gettext as _

from chats.presence import LOOK_BACK, ChatRoom
from core.ui_language import written_in
from stories import entries
from stories.corrections.revisions import replacing, revise_entries
from worlds.access import Visit
from worlds.models import Doubt, Node, Scene, Turn
from worlds.services import scenes
from worlds.turns import with_people


@dataclass(frozen=True)
class ChatWriter:
    visit: Visit
    story: Node
    room: ChatRoom

    def new_scene(self, title: str = "") -> Scene:
        rows = scenes.scenes_of(self.visit.simulation, self.story)
        taken = set(rows.values_list("name", flat=True))
        with written_in(self.visit.world.language):
            pattern = _("Chat %d")
        names = chain(filter(None, [title]), (pattern % n for n in count(len(taken) + 1)))
        return self._stage(next(name for name in names if name not in taken), self.room.known)

    def append(
        self, scene: Scene, start: int = 0, skipped: Container[int] = ()
    ) -> list[tuple[int, Turn]]:
        """Write the lines from `start` on, and return each entry with its line's position."""
        visit, room, known = self.visit, self.room, set(self.room.known)
        drafted = [(n, draft) for n, draft in room.drafts(start) if n not in skipped]
        drafts = [replace(draft, scene=scene.name) for _position, draft in drafted]
        written = entries.write_entries(
            simulation=visit.simulation, story=self.story, drafts=drafts, author=visit.user
        )
        placed = [(n, turn) for (n, _draft), turn in zip(drafted, written.turns, strict=True)]
        firsts = dict(reversed(placed))
        for position, arrival in room.arrivals:
            if position in firsts:
                self._withdraw(arrival, firsts[position])
        gone = room.known - room.cast  # The stagings are the record of who has been here.
        if gone - known or (gone and not scene.stagings.exists()):
            self._stage(scene.name, room.known)
        if room.cast != set(scene.cast.all()):
            self._stage(scene.name, room.cast)
        return placed

    def _withdraw(self, arrival: Node, first: Turn) -> None:
        """Take back what someone was guessed to hear since the last sign of them in the room."""
        earlier = first.scene.turns.filter(sequence__lt=first.sequence, witnesses=arrival)
        edits = {}
        for turn in with_people(earlier.filter(set_aside_at=None)).reverse()[:LOOK_BACK]:
            if turn.speaker == arrival or not turn.is_guessed or self._shows(arrival, turn):
                break
            edits[turn.pk] = replacing(turn, arrival, None)
        revise_entries(simulation=self.visit.simulation, edits=edits, author=self.visit.user)
        Doubt.objects.bulk_create(
            Doubt(turn_id=pk, kind=Doubt.Kind.WITNESS, character=arrival) for pk in edits
        )

    def _shows(self, character: Node, turn: Turn) -> bool:
        if character not in self.room.directory.names.things_in(turn.body):
            return False
        message = self.room.read(turn.body, turn.speaker)
        called = [person for span in message.spans for person in span.called]
        return turn.is_private or character in {*message.entering, *message.actors, *called}

    def _stage(self, name: str, cast: Iterable[Node]) -> Scene:
        simulation = self.visit.simulation
        return scenes.set_scene(simulation=simulation, story=self.story, name=name, cast=list(cast))
