"""Syncs a story with the history that a chat client sends. It destroys nothing on a guess."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet

from analysis.presence.hindsight import FAREWELL
from analysis.presence.room import LONGEST_ASIDE
from chats.models import Transcript, TranscriptLine
from chats.personas import persona_of
from chats.presence import Chat, ChatLine, ChatRoom
from chats.sync import transcripts
from chats.sync.edits import apply_edit
from chats.sync.matches import Match, StoredLine, match
from chats.visibility import Visibility
from chats.writer import ChatWriter
from claims.models import Evidence
from stories import entries
from stories.set_aside import restore_entries, set_aside
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Staging, Turn

QUOTABLE = 20  # A line needs this many characters to count as a quote.


def sync_history(visit: Visit, chat: Chat) -> Visibility:
    """Store what is new in a client's history. Sending the same history again changes nothing."""
    persona, story = persona_of(visit)
    marks = [line.mark for line in chat.lines]
    stored = TranscriptLine.objects.filter(transcript__simulation=visit.simulation, mark__in=marks)
    known = set(stored.values_list("mark", flat=True)) - set(marks[-2 * LONGEST_ASIDE :])
    unread = (line for line in chat.lines if line.mark not in known)
    ChatRoom(chat, persona, visit.directory).read_ahead(unread)
    with transaction.atomic():
        visit.simulation.lock()
        return _Sync(visit, chat, persona, story, Directory(visit.simulation)).run()


def dry_run(visit: Visit, chat: Chat) -> Visibility | None:
    """Return what `sync_history` would, with nothing written, if it would only add lines."""
    persona, story = persona_of(visit)
    is_known = persona.pk in visit.directory.nodes
    return _Sync(visit, chat, persona, story, visit.directory).dry_run() if is_known else None


def finish_dry_run(visit: Visit, chat: Chat) -> None:
    """Store the lines of a dry run, unless that would set aside those of a later request."""
    persona, story = persona_of(visit)
    with transaction.atomic():
        visit.simulation.lock()
        sync = _Sync(visit, chat, persona, story, Directory(visit.simulation))
        if sync.transcript and sync.found.only_adds:
            sync.run()


def quotes_a_chat(visit: Visit, text: str) -> bool:
    """Tell whether a text quotes recent lines, as a client's own request for a summary does."""
    own = visit.simulation.turns.filter(story__in=visit.user.personas.values("story"))
    latest = set(own.order_by("-sequence").values_list("body", flat=True)[:50])
    return sum(len(body) >= QUOTABLE and body in text for body in latest) > 1


class _Sync:
    def __init__(
        self, visit: Visit, chat: Chat, persona: Node, story: Node, directory: Directory
    ) -> None:
        self.visit, self.simulation, self.chat = visit, visit.simulation, chat
        self.turns = self.simulation.turns.filter(story=story)
        self.room = ChatRoom(chat, persona, directory)
        self.writer = ChatWriter(visit, story, self.room)
        self.marks = [line.mark for line in chat.lines]
        own = self.simulation.transcripts.filter(persona__user=visit.user)
        self.candidates = transcripts.having_any(own, set(self.marks))
        self.found, self.transcript = self._match(own.filter(pk__in=self.candidates))

    def run(self) -> Visibility:
        if (transcript := self.transcript) is None:
            persona = self.visit.user.personas.get(world=self.visit.world)
            transcript = Transcript(simulation=self.simulation, persona=persona)
        if transcript.scene is None:
            self.room.open()
        start, removed = self.found.first_new, self._removed
        if not self.found.only_adds:
            self._revise(self.found)
        if transcript.scene is None:
            transcript.scene = self.writer.new_scene()
            transcript.save()
        written = defaultdict(list)
        for position, turn in self.writer.append(transcript.scene, start, removed):
            written[position].append(turn)
        new = dict(enumerate(self.marks[start:], start))
        placed = self._placed | (transcripts.add_lines(transcript, new, written) if new else {})
        placed |= dict.fromkeys(removed, StoredLine(0, 0, "", [], is_whole=False))
        return Visibility(self.room, self.turns, placed, transcript.scene)

    def dry_run(self) -> Visibility | None:
        scene = self.transcript.scene if self.transcript else None
        if scene is None or not self.found.only_adds or self._removed:
            return None
        placed, drafts = self._placed, {}
        for number, (position, draft) in enumerate(self.room.drafts(self.found.first_new), start=1):
            placed.setdefault(position, StoredLine(0, 0, "", [])).turns.append(-number)
            drafts[-number] = draft
        if self.room.arrivals:  # Stored entries will lose a witness.
            return None
        return Visibility(self.room, self.turns, placed, scene, drafts)

    def _match(self, rows: QuerySet[Transcript]) -> tuple[Match, Transcript | None]:
        """Find the matching transcript, and fill the room with the cast of its scene."""
        chats = rows.select_related("scene").in_bulk()
        scenes = [chat.scene_id for chat in chats.values() if chat.scene_id]
        casts = Staging.cast.through.objects.filter(staging__scene__in=scenes)
        staged = set(casts.values_list("staging__scene", "node"))
        with_them = {None, *(scene for scene, node in staged if node == self.chat.addressed.pk)}
        theirs = {pk for pk, chat in chats.items() if chat.scene_id in with_them}
        found = match(self.marks, self.candidates, theirs, is_group=self.chat.is_group)
        transcript, nodes = chats.get(found.chat), self.room.directory.nodes
        if transcript and (scene := transcript.scene):
            self.room.known = {nodes[pk] for its, pk in staged if its == scene.pk and pk in nodes}
            self.room.cast = set(scene.cast.all())
        return found, transcript

    @cached_property
    def _placed(self) -> dict[int, StoredLine]:
        """Return the stored line for each position. The opening may come from another chat."""
        found = self.found
        others = (lines for chat, lines in self.candidates.items() if chat != found.chat)
        known = {line.mark: line for lines in others for line in lines if line.follows is None}
        opening = enumerate(self.marks[: min(found.placed, default=0)])
        return {n: known[mark] for n, mark in opening if mark in known} | found.placed

    @cached_property
    def _removed(self) -> set[int]:
        """Find the lines that the author removed, and that the match has not put in their place.

        A line that merely follows the stored chat has been said anew, whatever its words.
        """
        found, lines = self.found, [n for chat in self.candidates.values() for n in chat]
        displaced = (n for n in (*found.set_aside, *found.moved) if not n.is_rewound)
        gone = [line for line in lines if line.is_erased] + [n for n in displaced if not n.is_whole]
        marks = {line.mark for line in gone} - {line.mark for line in found.placed.values()}
        end = found.first_new if found.chat and found.only_adds else len(self.marks)
        return {n for n in range(end) if self.marks[n] in marks}

    def _revise(self, found: Match) -> None:
        found.moved = [line for line in found.moved if self._is_untouched(line)]
        leaving, returning = self._turns_of(found.set_aside), self._turns_of(found.brought_back)
        transcripts.switch_path(found)
        moved = self._turns_of(found.moved)
        entries.delete_entries(simulation=self.simulation, entries=moved, author=self.visit.user)
        set_aside(self.simulation, leaving, self.visit.user)
        restore_entries(self.simulation, returning)
        for position, line in sorted(found.edited.items()):
            # What replaces a deleted line has no entry to go into, like any line in mid-chat.
            if position not in self._removed and (line.turns or line.is_erased):
                found.placed[position] = self._edit(line, self.chat.lines[position])
        switched = (leaving | returning).select_related("speaker")
        messages = (self.room.read(turn.body, turn.speaker) for turn in switched)
        if any(each.entering or each.leaving or each.farewell >= FAREWELL for each in messages):
            if last := self._turns_of(found.path).last():
                self.room.cast = self.room.cast_after(last)
            else:
                self.room.open()

    def _is_untouched(self, line: StoredLine) -> bool:
        """Tell whether a moved line can be deleted and stored again without losing anything."""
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
