"""Brings back the lines of a chat whose replacements a rewind has removed."""

from django.db.models import Max

from chats.models import TranscriptLine
from chats.sync import transcripts
from chats.sync.matches import Match, path_to
from stories.set_aside import restore_entries
from worlds.models import Simulation, Turn


def restore_branches(simulation: Simulation) -> None:
    """Bring back each chat's newest line, as it was live when written. The caller locks."""
    scenes = simulation.scenes.filter(turns__set_aside_at__isnull=False).values("pk")
    ends = simulation.turns.filter(scene__in=scenes).order_by().values("scene")
    newest = simulation.turns.filter(sequence__in=ends.annotate(n=Max("sequence")).values("n"))
    for turn in newest.exclude(set_aside_at=None):
        if line := TranscriptLine.objects.filter(turns=turn).exclude(follows=None).first():
            _restore_path(simulation, line)
        else:
            _restore_reply(simulation, turn)


def _restore_reply(simulation: Simulation, last: Turn) -> None:
    """Bring back a version of a reply on the chat page, unless an earlier one is live."""
    earlier = last.scene.turns.reverse()
    live = earlier.filter(set_aside_at=None).first()
    if live is None or live.speaker_id != last.speaker_id:
        restore_entries(simulation, earlier.filter(set_aside_at=last.set_aside_at))


def _restore_path(simulation: Simulation, line: TranscriptLine) -> None:
    lines = transcripts.lines_of([line.transcript_id])[line.transcript_id]
    live = [each for each in lines if each.follows is None]
    found = Match(line.transcript_id, live, path_to(line.number, lines))
    if not any(each.turns for each in found.set_aside):
        transcripts.switch_path(found)
        numbers = [number for each in found.brought_back for number in each.turns]
        restore_entries(simulation, simulation.turns.filter(sequence__in=numbers))
