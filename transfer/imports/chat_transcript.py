"""Ties an imported chat log to a transcript, so that a client can go on with that chat."""

from collections.abc import Mapping, Sequence

from django.db.models import QuerySet

from chats.models import Persona, Transcript, TranscriptLine
from chats.presence import ChatLine
from chats.sync import transcripts
from chats.sync.history import guess_chat, own_transcripts
from chats.sync.matches import LEAST_SHARED
from transfer.imports.plan import Plan
from worlds.access import Visit
from worlds.models import Scene, Turn


class ChatTranscript:
    def __init__(self, visit: Visit, plan: Plan) -> None:
        self.visit = visit
        self.lines: dict[str, ChatLine] = {}  # The keys are those of the plan.
        for first, *_rest in plan.groups:
            self.lines[first.key] = ChatLine(
                first.entry.role, first.entry.whole or first.entry.body
            )
        marks, keys = [line.mark for line in self.lines.values()], list(self.lines)
        guess = guess_chat(own_transcripts(visit).exclude(scene=None), marks, None, is_group=True)
        is_known = sum(bool(line.turns) for line in guess.found.placed.values()) >= LEAST_SHARED
        self.transcript = guess.transcript if is_known else None
        placed = {n: line for n, line in guess.found.placed.items() if is_known and line.turns}
        self.stored = {keys[n] for n in placed}
        last = max(placed, default=-1)
        self.following = set(keys[last + 1 :])
        # Where the log parts from the stored chat, its lines are recorded as a branch of that.
        has_parted = is_known and (guess.found.set_aside or guess.found.brought_back)
        self.follows = placed[last].number if has_parted else None

    @property
    def scene(self) -> Scene | None:
        return self.transcript.scene if self.transcript else None

    def record(self, written: Mapping[str, Sequence[Turn]]) -> list[int]:
        """Add the lines that have just been written, by their keys, and return their ids."""
        keys = [key for key in written if key in self.following]
        if keys and self.transcript is None:
            visit, scene = self.visit, written[keys[0]][0].scene
            persona = Persona.objects.get_or_create(user=visit.user, world=visit.world)[0]
            self.transcript = visit.simulation.transcripts.get_or_create(
                persona=persona, scene=scene
            )[0]
        if not (keys and self.transcript):
            return []
        lines = {n: self.lines[key] for n, key in enumerate(keys)}
        turns = {n: written[key] for n, key in enumerate(keys)}
        added = list(transcripts.add_lines(self.transcript, lines, turns).values())
        for line in added if self.follows is not None else ():
            TranscriptLine.objects.filter(pk=line.id).update(follows=self.follows)
            self.follows = line.number
        return [line.id for line in added]


def forget(lines: QuerySet[TranscriptLine]) -> None:
    """Remove the lines of an import that is undone, so that a client may send them again."""
    chats = set(lines.values_list("transcript", flat=True))
    lines.filter(removal="").delete()
    empty = Transcript.objects.filter(pk__in=chats, lines=None)
    personas = list(empty.values_list("persona", flat=True))
    empty.delete()
    unused = dict.fromkeys(["character", "story", "assistant", "transcripts"])
    Persona.objects.filter(pk__in=personas, **unused).delete()
