"""Finds the dead who speak, and those who use what they have handed on. It reads only English."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from uuid import UUID

from django.db.models import Q

from analysis.meaning import states
from analysis.meaning.labels import WHEREABOUTS
from memories.attribution import words_of
from memories.models import MemoryAtom, Statement
from stories.continuity.by_entailment import EntailmentCheck
from stories.continuity.knowledge import Finding, Kind
from worlds.directory import Directory
from worlds.models import EventType, Node, Turn

UNREAL = (EventType.DREAMED, EventType.TOLD)
MAX_PASSINGS = 5  # So many of the latest statements about a thing are read.
MAX_DEATHS = 30  # So many of the latest deaths around a character are read.


class StateCheck:
    def __init__(
        self, directory: Directory, by_model: Callable[[], EntailmentCheck | None]
    ) -> None:
        self.directory, self.by_model = directory, by_model
        self._deaths_of = cache(self._deaths)

    def findings(self, turns: Sequence[Turn]) -> Iterator[tuple[Turn, Finding]]:
        for turn in (turn for turn in turns if turn.event_type not in UNREAL):
            if death := self._death_before(turn):
                yield turn, Finding(Kind.DEAD, death)
            elif parting := self._parting_before(turn):
                yield turn, Finding(Kind.HANDED_ON, parting)

    def _death_before(self, line: Turn) -> UUID | None:
        """Return the speaker's death, if this is their first line since. A flashback is none."""
        if line.type != Turn.Type.DIALOG or line.speaker is None:
            return None
        spoken = self.directory.simulation.turns.filter(speaker=line.speaker, type=Turn.Type.DIALOG)
        for atom in self._deaths_of(line.speaker):
            event = atom.event
            if event.sequence < line.sequence and event.story_time <= line.story_time:
                between = spoken.filter(sequence__gt=event.sequence, sequence__lt=line.sequence)
                since = between.filter(story_time__gte=event.story_time, set_aside_at=None)
                return None if since.exclude(event_type__in=UNREAL).exists() else atom.pk
        return None

    def _deaths(self, character: Node) -> list[MemoryAtom]:
        """Return the narration of their death, the latest first. A mere report may be false."""
        rows = character.involving_atoms.filter(
            Q(rating__themes__icontains="death") | Q(rating__themes__icontains="violence"),
            simulation=self.directory.simulation,
            event__turn__type=Turn.Type.NARRATION,
            event__turn__set_aside_at=None,
        ).exclude(event__turn__event_type__in=UNREAL)
        atoms = list(
            rows.select_related("event", "speaker").order_by("-event__sequence")[:MAX_DEATHS]
        )
        if not atoms or (model := self.by_model()) is None:
            return []
        told = ((atom, model.utterance(words_of(atom), atom.speaker_id)) for atom in atoms)
        return [a for a, said in told if states.dies(character.title, said, model.judge.entailment)]

    def _parting_before(self, turn: Turn) -> UUID | None:
        """Return where the only person in an entry last gave away a thing that they now use."""
        named = self.directory.names.things_in(turn.body)
        people = {node for node in named if node.is_character}
        if len(people) > 1 or (user := next(iter(people), turn.speaker)) is None:
            return None
        partings = (self._parting(turn, user, node) for node in named if node.is_object)
        return next(filter(None, partings), None)

    def _parting(self, turn: Turn, user: Node, thing: Node) -> UUID | None:
        passings = Statement.objects.filter(
            simulation=self.directory.simulation,
            subject=thing,
            topic__in=WHEREABOUTS,
            event__sequence__lt=turn.sequence,
            event__story_time__lte=turn.story_time,
            event__turn__set_aside_at=None,
        ).exclude(event__turn__event_type=EventType.DREAMED)
        latest = list(passings.order_by("-event__story_time", "-event__sequence")[:MAX_PASSINGS])
        if not latest or (model := self.by_model()) is None:
            return None
        names, entailment = (user.title, thing.title), model.judge.entailment
        if not states.handles(*names, model.utterance(turn.body, turn.speaker_id), entailment):
            return None
        for each in latest:
            if states.gives_away(*names, said := model.utterance(each.text, None), entailment):
                return each.atom_id
            if states.handles(*names, said, entailment) or states.gets(*names, said, entailment):
                return None  # They have had it since.
        return None
