"""Reads and writes the record of which lines a chat client has sent."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from django.db.models import Max, QuerySet

from chats.models import Transcript, TranscriptLine
from chats.presence import ChatLine
from chats.sync.matches import Match, StoredLine
from worlds.models import Simulation, Turn

Removal = TranscriptLine.Removal
PARTS = TranscriptLine.turns.through


def having_any(
    transcripts: QuerySet[Transcript], marks: Collection[str]
) -> dict[int, list[StoredLine]]:
    """Return all lines of the chats that have any of these lines."""
    hits = TranscriptLine.objects.filter(transcript__in=transcripts, mark__in=marks)
    return lines_of(hits.values("transcript"))


def lines_of(transcripts: Iterable[Any]) -> dict[int, list[StoredLine]]:
    rows = TranscriptLine.objects.filter(transcript__in=transcripts).values_list(
        *("transcript", "pk", "number", "mark", "parts", "follows", "removal"),
        *("speaker", "heard_by", "turns__sequence", "turns__set_aside_at"),
    )
    chats = defaultdict(list)
    for line, joined in groupby(rows.order_by("transcript", "number"), lambda row: row[:9]):
        chat, pk, number, mark, parts, follows, removal, speaker, heard_by = line
        aside = {sequence: since for *_line, sequence, since in joined if sequence is not None}
        stored = StoredLine(
            *(pk, number, mark, sorted(aside)),
            is_whole=len(aside) == parts and not removal,
            follows=follows,
            is_erased=removal == Removal.ERASED,
            is_rewound=removal == Removal.REWOUND,
            is_dormant=any(aside.values()),
            speaker=speaker,
            heard_by=heard_by if isinstance(heard_by, dict) else {},
        )
        chats[chat].append(stored)
    return dict(chats)


def note_removal(turns: Iterable[Any], removal: str) -> None:
    """Record why these entries are about to go. An erasure outranks a rewind."""
    lines = TranscriptLine.objects.filter(turns__in=turns)
    lines.exclude(removal=Removal.ERASED).update(removal=removal)


def add_lines(
    transcript: Transcript, new: Mapping[int, ChatLine], turns: Mapping[int, Sequence[Turn]]
) -> dict[int, StoredLine]:
    """Store new lines, given by position in the window. One with no entries counts as removed."""
    last = transcript.lines.aggregate(last=Max("number", default=0))["last"]
    rows = TranscriptLine.objects.bulk_create(
        TranscriptLine(
            transcript=transcript,
            number=number,
            mark=line.mark,
            parts=len(turns[n]) or 1,
            speaker=line.speaker.slug if line.speaker else "",
        )
        for number, (n, line) in enumerate(new.items(), start=last + 1)
    )
    lines = dict(zip(new, rows, strict=True))
    PARTS.objects.bulk_create(
        PARTS(transcriptline_id=line.pk, turn_id=turn.pk)
        for n, line in lines.items()
        for turn in turns[n]
    )
    return {
        n: StoredLine(row.pk, row.number, row.mark, [t.sequence for t in turns[n]], bool(turns[n]))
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
    TranscriptLine.objects.filter(pk__in=[line.id for line in found.moved]).delete()


def lines_after(simulation: Simulation, turn: int) -> QuerySet[TranscriptLine]:
    """Return the lines that a fork at this turn has never seen. What was erased stays erased."""
    later = simulation.turns.filter(sequence__gt=turn, memory_erased=False)
    parts = PARTS.objects.filter(turn__in=later)
    return TranscriptLine.objects.filter(pk__in=parts.values("transcriptline"))
