"""Finds the lines whose speaker relies on something that only others know."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from analysis import Analysis
from analysis.overlap import PERSON, weight
from analysis.tags import has_tag
from memories.analyses import StoredText, analyses_of
from memories.constants import MemoryState
from memories.knowledge import as_of
from memories.models import MemoryAtom, Remembrance, Transition
from memories.recall.statement_index import statement_index_of, words_in
from stories.continuity import by_words
from stories.continuity.by_entailment import EntailmentCheck
from stories.continuity.by_words import EXPLAINED_SHARE, Suspicion
from stories.continuity.warnings import knowers_before
from stories.models import ContinuityCheck
from worlds.directory import Directory
from worlds.models import Turn
from worlds.moments import Moment

PRIVATE_TAGS = ("#secret", "#crime", "#betrayal", "#death", "#disaster", "#debt")

Kind = ContinuityCheck.Kind
ScenesOf = Callable[[UUID | None], set[int]]


class Finding(NamedTuple):
    kind: str
    atom: UUID


class KnowledgeCheck:
    def __init__(
        self, directory: Directory, by_model: Callable[[], EntailmentCheck | None]
    ) -> None:
        self.directory, self.by_model = directory, by_model
        self._scenes_of, self._held_by = cache(_scenes_of), cache(self._never_lost)
        self._count = directory.simulation.atoms.count()

    def findings(self, turns: Sequence[Turn]) -> Iterator[tuple[Turn, Finding]]:
        """Yield at most one for each line. A speaker who lacks nothing, as in a chat, has none."""
        spoken = (turn for turn in turns if turn.type == Turn.Type.DIALOG and turn.speaker)
        lines = [turn for turn in spoken if len(self._held_by(turn.speaker_id)) < self._count]
        for line, analysis in zip(lines, _analyses_of(lines, self.directory), strict=True):
            confirmed = map(self._confirmed, self._suspicions(line, analysis))
            if found := next(filter(None, confirmed), None):
                yield line, found

    def _suspicions(self, line: Turn, analysis: Analysis) -> list[Suspicion]:
        holds = partial(self._holds, line)
        model = self.by_model() if analysis.rules == "en" else None
        with statement_index_of(self.directory) as index:
            found = list(by_words.suspicions(line, analysis, index))
            leads = model.leads(line, analysis, index, holds) if model else []
        found = [each for each in found if not any(map(holds, each.explanations))]
        if model is None:
            return found
        # The model makes nothing of a lone word, which may be a password.
        relying = filter(None, (model.suspicion(line, lead) for lead in leads))
        return [*relying, *(each for each in found if len(each.terms) == 1)]

    def _holds(self, line: Turn, atom: UUID) -> bool:
        turn, time = self._held_by(line.speaker_id).get(atom, (line.sequence, 0))
        return turn < line.sequence and time <= line.story_time

    def _never_lost(self, character: UUID) -> dict[UUID, tuple[int, int]]:
        """Return the turn and the time of each memory that a character has had ever since."""
        lapses = Transition.objects.filter(
            remembrance=OuterRef("pk"), from_state=MemoryState.FORGOTTEN
        )
        rows = self.directory.simulation.remembrances.filter(
            ~Exists(lapses), character=character, wording=""
        )
        rows = rows.exclude(Q(state=MemoryState.FORGOTTEN) | Q(is_set_aside=True))
        return {row[0]: row[1:] for row in rows.values_list("atom", "sequence", "learned_at")}

    def _confirmed(self, suspicion: Suspicion) -> Finding | None:
        line = suspicion.turn
        # What was added by hand, or written as a flashback, counts from its own time on.
        before = Q(sequence__lt=line.sequence) | Q(turn=None) | Q(learned_at__lt=line.story_time)
        wanted = Remembrance.objects.filter(before, via_narrator=False).order_by("sequence")
        rows = as_of(wanted, Moment(time=line.story_time))
        others = (
            rows.filter(atom__in=suspicion.explanations.intersection(suspicion.sources))
            .exclude(state_then=MemoryState.FORGOTTEN)
            .exclude(character=line.speaker_id)
            .values_list("atom", "turn__scene", "tags", "importance", named=True)
        )
        private = (m.atom for m in others if _is_suspect(m, suspicion, self._scenes_of))
        if (source := next(private, None)) is None:
            return None
        own = rows.filter(atom__in=suspicion.explanations, character=line.speaker_id)
        own = own.select_related("atom")
        remembered = [m for m in own if m.state_then != MemoryState.FORGOTTEN]
        if any(m.atom_id == source and not m.wording for m in remembered):
            return None
        if _is_explained(suspicion, [m.full_text for m in remembered], self.directory):
            return None
        atom = MemoryAtom.objects.select_related("event").get(pk=source)
        if line.speaker in knowers_before([(line, atom)], self.directory)[0]:
            return None
        is_forgotten = any(m.atom_id == source for m in own)
        return Finding(Kind.FORGOTTEN if is_forgotten else Kind.UNKNOWN, source)


def _analyses_of(lines: Sequence[Turn], directory: Directory) -> list[Analysis]:
    """Return each line's analysis, which is stored with its memory unless nobody heard it."""
    atoms = MemoryAtom.objects.filter(event__turn__in=lines)
    rows = atoms.values_list("event__turn", "analysis", "analysis_version")
    stored = {row[0]: row[1:] for row in rows}
    texts = (StoredText(line.body, line.speaker_id, *stored.get(line.pk, ())) for line in lines)
    return analyses_of(texts, directory)


def _is_suspect(memory: Any, suspicion: Suspicion, scenes_of: ScenesOf) -> bool:
    """Return whether the match is obvious, the memory private, or missed in a shared scene."""
    if suspicion.is_obvious:
        return True
    if memory.importance < suspicion.least_importance:
        return False
    if len(suspicion.terms) == 1:
        return has_tag(memory.tags, PRIVATE_TAGS[0])
    if memory.turn__scene is None or any(has_tag(memory.tags, tag) for tag in PRIVATE_TAGS):
        return True
    return memory.turn__scene in scenes_of(suspicion.turn.speaker_id)


def _scenes_of(character_id: UUID | None) -> set[int]:
    witnessed = Turn.objects.filter(witnesses=character_id).order_by()
    return set(witnessed.values_list("scene", flat=True).distinct())


def _is_explained(suspicion: Suspicion, remembered: list[str], directory: Directory) -> bool:
    """Return whether the speaker's memories, beliefs or description explain the line."""
    speaker = suspicion.turn.speaker
    own_claims = directory.simulation.claims.filter(observer=speaker)
    own_claims = own_claims.exclude(source__event__sequence__gte=suspicion.turn.sequence)
    claims = own_claims.values_list("subject__title", "statement")
    texts = [*remembered, *map(" ".join, claims), speaker.description if speaker else ""]
    terms = frozenset(term for term in suspicion.terms if term[0] != PERSON)
    least = EXPLAINED_SHARE * max(weight(terms), 0.5)
    return any(weight(terms.intersection(words_in(text, directory))) >= least for text in texts)
