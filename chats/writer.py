"""Writes a room's lines into a scene, and keeps the scene's cast in step."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from itertools import count

from django.utils.translation import gettext as _

from chats.presence import Room
from core.ui_language import written_in
from stories import entries
from worlds.access import Visit
from worlds.models import Node, Scene, Turn
from worlds.services import scenes


@dataclass(frozen=True)
class ChatWriter:
    visit: Visit
    story: Node
    room: Room

    def new_scene(self) -> Scene:
        rows = scenes.scenes_of(self.visit.simulation, self.story)
        taken = set(rows.values_list("name", flat=True))
        with written_in(self.visit.world.language):
            pattern = _("Chat %d")
        names = (pattern % number for number in count(len(taken) + 1))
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
        if room.known - known - room.cast:  # Someone came and went.
            self._stage(scene.name, room.known)
        if room.cast != set(scene.cast.all()):
            self._stage(scene.name, room.cast)
        return [(n, turn) for (n, _draft), turn in zip(drafted, written.turns, strict=True)]

    def _stage(self, name: str, cast: Iterable[Node]) -> Scene:
        simulation = self.visit.simulation
        return scenes.set_scene(simulation=simulation, story=self.story, name=name, cast=list(cast))
