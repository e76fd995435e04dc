"""Reads and writes the record of which lines a chat client has sent."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from django.db.models import Max, QuerySet

from worldream.models import Transcript, TranscriptLine
from worldream.play.chat.matching import Match, Stored
from worlds.models import Simulation, Turn

PARTS = TranscriptLine.turns.through


def having_any(
    transcripts: QuerySet[Transcript], marks: Collection[str]
) -> dict[int, list[Stored]]:
    """Return all lines of the chats that have any of these lines."""
    hits = TranscriptLine.objects.filter(transcript__in=transcripts, mark__in=marks)
    rows = TranscriptLine.objects.filter(transcript__in=hits.values("transcript")).values_list(
        *("transcript", "pk", "number", "mark", "parts", "follows"),
        *("turns__sequence", "turns__memory_erased"),
    )
    chats = defaultdict(list)
    for line, joined in groupby(rows.order_by("transcript", "number"), lambda row: row[:6]):
        chat, pk, number, mark, parts, follows = line
        erased = {sequence: flag for *_line, sequence, flag in joined if sequence is not None}
        is_whole = len(erased) == parts and not any(erased.values())
        chats[chat].append(Stored(pk, number, mark, sorted(erased), is_whole, follows))
    return dict(chats)


def add_lines(
    transcript: Transcript, marks: Mapping[int, str], turns: Mapping[int, Sequence[Turn]]
) -> dict[int, Stored]:
    """Both are by position in the window. A line with no entries counts as removed."""
    last = transcript.lines.aggregate(last=Max("number", default=0))["last"]
    rows = TranscriptLine.objects.bulk_create(
        TranscriptLine(transcript=transcript, number=number, mark=mark, parts=len(turns[n]) or 1)
        for number, (n, mark) in enumerate(marks.items(), start=last + 1)
    )
    lines = dict(zip(marks, rows, strict=True))
    PARTS.objects.bulk_create(
        PARTS(transcriptline_id=line.pk, turn_id=turn.pk)
        for n, line in lines.items()
        for turn in turns[n]
    )
    return {
        n: Stored(row.pk, row.number, row.mark, [t.sequence for t in turns[n]], bool(turns[n]))
        for n, row in lines.items()
    }


def switch_path(found: Match) -> None:
    """Record which lines are live now. Each that is set aside names the one that it followed."""
    leaving, before = {line.id for line in found.set_aside}, 0
    changed = [TranscriptLine(pk=line.id, follows=None) for line in found.brought_back]
    for line in (line for line in found.live if line not in found.moved):
        changed += [TranscriptLine(pk=line.id, follows=before)] if line.id in leaving else []
        before = line.number
    TranscriptLine.objects.bulk_update(changed, ["follows"])
    _rows(found.moved).delete()


def change_mark(line: Stored, mark: str) -> None:
    _rows([line]).update(mark=mark)


def lines_after(simulation: Simulation, turn: int) -> QuerySet[TranscriptLine]:
    """Return the lines that a fork at this turn has never seen. What was erased stays erased."""
    later = PARTS.objects.filter(
        turn__simulation=simulation, turn__sequence__gt=turn, turn__memory_erased=False
    )
    return TranscriptLine.objects.filter(pk__in=later.values("transcriptline"))


def _rows(lines: Iterable[Stored]) -> QuerySet[TranscriptLine]:
    return TranscriptLine.objects.filter(pk__in=[line.id for line in lines])
