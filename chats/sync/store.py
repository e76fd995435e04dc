"""Applies to a story what a client's history has changed. The caller holds the lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from django.db.models import QuerySet

from analysis.presence.hindsight import FAREWELL
from chats.models import Transcript, TranscriptLine
from chats.presence import ChatLine, ChatRoom
from chats.sync import transcripts
from chats.sync.edits import apply_edit
from chats.sync.matches import Match, StoredLine
from chats.visibility import Visibility
from chats.writer import ChatWriter
from claims.models import Evidence
from stories import entries
from stories.set_aside import restore_entries, set_aside
from worlds.access import Visit
from worlds.models import Node, Scene, Staging, Turn

GONE = StoredLine(0, 0, "", [], is_whole=False)


class Sync:
    """Takes a chat from its stored state to that of `room.chat`, by the way that `found` gives."""

    def __init__(
        self,
        visit: Visit,
        room: ChatRoom,
        transcript: Transcript,
        found: Match,
        erased: Collection[str],
    ) -> None:
        self.visit, self.simulation, self.turns = (
            visit,
            visit.simulation,
            visit.simulation.turns.all(),
        )
        self.room, self.chat, self.transcript = room, room.chat, transcript
        self.found, self.erased = found, erased
        if scene := transcript.scene:
            self._enter(scene)
        else:
            room.open()

    def _enter(self, scene: Scene) -> None:
        room = self.room
        staged = Staging.cast.through.objects.filter(staging__scene=scene).values_list("node")
        last = None if staged else scene.turns.filter(set_aside_at=None).last()
        # An imported chat has no cast of its own, so its entries show who is there.
        known = scene.turns.values_list("witnesses").distinct().order_by() if last else staged
        room.known = {node for (pk,) in known if (node := room.directory.nodes.get(pk))}
        room.cast = room.cast_after(last) if last else set(scene.cast.all())

    def revise(self) -> None:
        """Apply the changes to stored lines."""
        found, removed = self.found, self._removed
        if found.only_adds:
            return
        found.moved = [line for line in found.moved if self._is_untouched(line)]
        leaving, returning = self._turns_of(found.set_aside), self._turns_of(found.brought_back)
        transcripts.switch_path(found)
        moved = self._turns_of(found.moved)
        entries.delete_entries(simulation=self.simulation, entries=moved, author=self.visit.user)
        set_aside(self.simulation, leaving, self.visit.user)
        restore_entries(self.simulation, returning)
        for position, line in sorted(found.edited.items()):
            # What replaces a deleted line has no entry to go into, like any line in mid-chat.
            if position not in removed and (line.turns or line.is_erased):
                found.placed[position] = self._edit(line, self.chat.lines[position])
        self._follow_moves(leaving, returning)

    def _follow_moves(self, leaving: QuerySet[Turn], returning: QuerySet[Turn]) -> None:
        """Correct the cast, if someone comes or goes in the entries that were switched."""
        room, movers = self.room, set[Node | None]()
        for turn in (leaving | returning).select_related("speaker"):
            message = room.read(turn.body, turn.speaker)
            movers.update(message.entering, message.leaving)
            movers.update([turn.speaker] if message.farewell >= FAREWELL else ())
        if not movers:
            return
        if last := self._turns_of(self.found.path).last():
            room.cast = room.cast_after(last) | (room.cast - movers)
        else:
            room.open()

    def append(self, story: Node, title: str = "") -> dict[int, StoredLine]:
        """Store the new lines, and return the stored line for each position that has one."""
        transcript, start = self.transcript, self.found.first_new
        writer = ChatWriter(
            self.visit, transcript.scene.story if transcript.scene else story, self.room
        )
        if transcript.scene is None:
            transcript.scene = writer.new_scene(title)
            transcript.save()
        written = defaultdict(list)
        for position, turn in writer.append(transcript.scene, start, self._removed):
            written[position].append(turn)
        new = dict(enumerate(self.chat.lines[start:], start))
        added = transcripts.add_lines(transcript, new, written) if new else {}
        return self.found.placed | added | dict.fromkeys(self._removed, GONE)

    def dry_run(self, placed: dict[int, StoredLine]) -> Visibility | None:
        """Return who would have heard what, if lines would only be added."""
        if (scene := self.transcript.scene) is None or not self.found.only_adds or self._removed:
            return None
        drafts = {}
        for number, (position, draft) in enumerate(self.room.drafts(self.found.first_new), start=1):
            placed.setdefault(position, StoredLine(0, 0, "", [])).turns.append(-number)
            drafts[-number] = draft
        if self.room.arrivals:  # Stored entries will lose a witness.
            return None
        return Visibility(self.room, placed, scene, drafts)

    @cached_property
    def _removed(self) -> set[int]:
        """Find the lines that the author removed, and that the match has not put in their place.

        A line that merely follows the stored chat has been said anew, whatever its words.
        """
        found, lines = self.found, self.chat.lines
        displaced = (n for n in (*found.set_aside, *found.moved) if not n.is_rewound)
        gone = {*self.erased, *(line.mark for line in displaced if not line.is_whole)}
        marks = gone - {line.mark for line in found.placed.values()}
        end = found.first_new if found.chat and found.only_adds else len(lines)
        return {n for n in range(end) if lines[n].mark in marks}

    def _is_untouched(self, line: StoredLine) -> bool:
        """Tell whether a line can be deleted without losing any of the author's work."""
        memories = self.simulation.remembrances.filter(turn__in=self._turns_of([line]))
        cited = Evidence.objects.filter(remembrance__in=memories)
        return not (memories.filter(transitions__by_hand=True).exists() or cited.exists())

    def _edit(self, stored: StoredLine, line: ChatLine) -> StoredLine:
        """Apply an edit, unless the author has erased or cut the line."""
        if stored.is_whole and (turns := list(self._turns_of([stored]))):
            kept = apply_edit(self.room, turns, line, self.visit.user)
            TranscriptLine.objects.filter(pk=stored.id).update(mark=line.mark, parts=len(kept))
            return stored._replace(turns=[turn.sequence for turn in kept])
        return stored

    def _turns_of(self, lines: Iterable[StoredLine]) -> QuerySet[Turn]:
        return self.turns.filter(sequence__in=[n for line in lines for n in line.turns])
