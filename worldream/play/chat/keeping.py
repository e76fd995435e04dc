"""Brings a story into line with what a chat's client shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Left

from core.prepared import Prepared, Slot
from worldream.play import entries
from worldream.play.chat.hearing import Heard
from worldream.play.chat.matching import Match, Stored, match
from worldream.play.chat.personas import persona_of
from worldream.play.chat.room import MARK, Chat, Room, moves_anyone
from worldream.play.chat.writing import Writer
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Scene, Staging, Turn

QUOTABLE = 20  # characters


def keep(visit: Visit, chat: Chat) -> Heard:
    """Sending the same history again changes nothing."""
    persona, story = persona_of(visit)
    with transaction.atomic():
        visit.simulation.lock()
        return _Keeping(visit, chat, persona, story).run()


def keep_foreseen(visit: Visit, chat: Chat) -> None:
    """Unless a later request has overtaken it, whose lines this would take for deleted."""
    with transaction.atomic():
        visit.simulation.lock()
        keeping = _Keeping(visit, chat, *persona_of(visit))
        found, scene = keeping.match()
        if scene and found.only_adds:
            keeping.writer.append(scene, found.first_new)


def foresee(visit: Visit, chat: Chat) -> Heard | None:
    """What `keep` would answer, with nothing written. None unless it would only add lines."""
    return _Keeping(visit, chat, *persona_of(visit)).foresee()


def quotes_a_chat(visit: Visit, text: str) -> bool:
    """As a client's own request for a summary does."""
    own = visit.simulation.turns.filter(story__in=visit.user.personas.values("story"))
    latest = set(own.order_by("-sequence").values_list("body", flat=True)[:50])
    return sum(len(body) >= QUOTABLE and body in text for body in latest) > 1


class _Keeping:
    def __init__(self, visit: Visit, chat: Chat, persona: Node, story: Node) -> None:
        self.simulation, self.author, self.chat = visit.simulation, visit.user, chat
        self.directory = visit.directory
        if persona.pk not in self.directory.nodes:
            self.directory = Directory(self.simulation)
        self.turns = self.simulation.turns.filter(story=story)
        self.room = Room(chat, persona, self.directory, set(), set())
        self.writer = Writer(visit, story, self.room)

    def run(self) -> Heard:
        found, scene = self.match()
        if scene is None:
            self.room.open()
        else:
            self._revise(found)
        if found.is_branch:
            self._restore_cast(found)
        scene = self.writer.new_scene() if scene is None or found.is_branch else scene
        placed = self._inherited(found) | found.placed | self._append(scene, found.first_new)
        return Heard(self.room, self.turns, placed, scene)

    def foresee(self) -> Heard | None:
        found, scene = self.match()
        if scene is None or not found.only_adds:
            return None
        placed, drafts = self._inherited(found) | found.placed, {}
        for number, (position, draft) in enumerate(self.room.drafts(found.first_new), start=1):
            placed.setdefault(position, Stored("", [])).turns.append(-number)
            drafts[-number] = draft
        return Heard(self.room, self.turns, placed, scene, drafts)

    def match(self) -> tuple[Match, Scene | None]:
        """It also fills the room as that scene has it."""
        casts = Staging.cast.through.objects.filter(staging__scene__in=self._candidates)
        staged = set(casts.values_list("staging__scene", "node"))
        theirs = {scene for scene, node in staged if node == self.chat.addressed.pk}
        found = match([line.mark for line in self.chat.lines], self._candidates, theirs)
        if found.scene is None:
            return found, None
        nodes = self.directory.nodes
        self.room.known = {nodes[node] for scene, node in staged if scene == found.scene}
        self.room.cast = {nodes[node] for (node,) in _cast(scene=found.scene)}
        return found, _scene(id=found.scene)[0]

    def _inherited(self, found: Match) -> dict[int, Stored]:
        """After a branch, the window begins with lines of the chat that it left."""
        chats, first = self._candidates, min(found.placed, default=0)
        earlier = {line.mark: line for s in sorted(chats) if s != found.scene for line in chats[s]}
        opening = enumerate(self.chat.lines[:first])
        return {n: earlier[line.mark] for n, line in opening if line.mark in earlier}

    @cached_property
    def _candidates(self) -> dict[int, list[Stored]]:
        """The chats that have any line of the window."""
        marks = {line.mark for line in self.chat.lines}
        hits = self.turns.alias(mark=Left("external_id", MARK)).filter(mark__in=marks)
        rows = self.turns.filter(scene__in=hits.values("scene")).order_by("sequence")
        chats = defaultdict(list)
        for (scene, line), parts in groupby(
            rows.values_list("scene", "external_id", "sequence"),
            lambda row: (row[0], row[1].rpartition(".")[0]),
        ):
            if line[MARK : MARK + 1] == ".":  # and not an entry that the author wrote there
                _scenes, ids, turns = zip(*parts, strict=True)
                is_whole = ids[0].endswith(f"/{len(turns)}")
                chats[scene].append(Stored(line[:MARK], list(turns), is_whole))
        return dict(chats)

    def _revise(self, found: Match) -> None:
        """Edits are retcons. If one changes who is there, all that follows is heard anew."""
        if not (found.edited or found.gone):
            return
        touched = self._turns_of([*found.edited.values(), *found.gone])
        old = {turn.sequence: turn for turn in touched.select_related("speaker")}
        doomed = self._taken_back(found, old)
        first_move = self._first_move(found, doomed, old)
        doomed += _keep_before(found, first_move)
        for position in sorted(found.edited.keys() & found.placed.keys()):
            self._reword(old[found.edited[position].turns[0]], position)
        rows = self._turns_of(doomed)
        entries.delete_entries(simulation=self.simulation, entries=rows, author=self.author)
        if first_move is not None:
            self._restore_cast(found)

    def _taken_back(self, found: Match, old: dict[int, Turn]) -> list[Stored]:
        """A line that is only hidden looks the same, and an exit must not lapse by that."""
        end = found.placed[max(found.placed)].turns[-1]
        return [
            line
            for line in found.gone
            if line.turns[0] >= end or not any(self._moves(old[n]) for n in line.turns)
        ]

    def _first_move(self, found: Match, deleted: list[Stored], old: dict[int, Turn]) -> int | None:
        """The earliest entry whose deletion or edit changes who is there."""
        moves = [n for line in deleted for n in line.turns if self._moves(old[n])]
        return min([*moves, *self._moving_edits(found, old)], default=None)

    def _moving_edits(self, found: Match, old: dict[int, Turn]) -> Iterator[int]:
        for position, stored in found.edited.items():
            first, text = old[stored.turns[0]], self.chat.lines[position].text
            did_move = len(stored.turns) > 1 or self._moves(first)
            if did_move or moves_anyone(text, first.speaker, self.directory):
                yield first.sequence

    def _moves(self, turn: Turn) -> bool:
        return moves_anyone(turn.body, turn.speaker, self.directory)

    def _reword(self, turn: Turn, position: int) -> None:
        line = self.chat.lines[position]
        speaker = line.speaker or turn.speaker
        entries.revise_entry(turn=turn, body=line.text, speaker=speaker, author=self.author)
        self.turns.filter(pk=turn.pk).update(external_id=line.external_ids(1)[0])

    def _restore_cast(self, found: Match) -> None:
        """To what it was after the last line that is kept."""
        if found.placed:
            last = found.placed[max(found.placed)].turns[-1]
            self.room.resume_after(self.turns.get(sequence=last))
        else:
            self.room.open()

    def _append(self, scene: Scene, start: int) -> dict[int, Stored]:
        placed: dict[int, Stored] = {}
        for position, turn in self.writer.append(scene, start):
            stored = placed.setdefault(position, Stored(self.chat.lines[position].mark, []))
            stored.turns.append(turn.sequence)
        return placed

    def _turns_of(self, lines: Iterable[Stored]) -> QuerySet[Turn]:
        return self.turns.filter(sequence__in=[n for line in lines for n in line.turns])


def _keep_before(found: Match, turn: int | None) -> list[Stored]:
    """Leaves placed the lines, edited or not, that end before a turn. Returns the others."""
    lines = sorted((found.placed | found.edited).items())
    found.placed = {n: line for n, line in lines if turn is None or line.turns[-1] < turn}
    return [line for n, line in lines if n not in found.placed]


@Prepared
def _scene() -> QuerySet[Scene]:
    return Scene.objects.filter(pk=Slot("id", BigIntegerField))


@Prepared
def _cast() -> QuerySet[Any, Any]:
    links = Scene.cast.through.objects.filter(scene=Slot("scene", BigIntegerField))
    return links.values_list("node")
