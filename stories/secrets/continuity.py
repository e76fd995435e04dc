"""Finds the lines whose speaker relies on something that only others know."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from analysis import Analysis
from analysis.overlap import ORDINARY, PERSON, THING, SentenceTerms, shared, weight
from analysis.tags import has_tag
from core.errors import Conflict, NotFound
from core.models import User
from memories.analyses import StoredText, analyses_of
from memories.constants import MemoryState
from memories.knowledge import as_of
from memories.models import MemoryAtom, Remembrance, Transition
from memories.recall.statement_index import StatementIndex, statement_index_of, words_in
from memories.services import shared_memories
from stories import entries
from stories.models import Dismissal
from worlds.directory import Directory
from worlds.models import Node, Turn
from worlds.moments import Moment

MAX_MEMORIES_PER_SENTENCE = 40
MAX_SUSPICIONS_PER_SENTENCE = 3
EXPLAINED_SHARE = 0.7  # A memory explains a line if it has this share of the suspect words.
OBVIOUS_TERMS = 3  # This many uncommon words make a match obvious. A name counts as one.
PRIVATE_TAGS = ("#secret", "#crime", "#betrayal", "#death", "#disaster", "#debt")
FAMILIAR_SHARE = 0.01  # A word that is in a larger share of all memories gives nothing away.

ScenesOf = Callable[[UUID | None], set[int]]


@dataclass(frozen=True)
class ContinuityWarning:
    turn: Turn
    atom: MemoryAtom  # The line relies on this memory.
    words: list[str]
    knowers: list[Node]
    is_forgotten: bool  # The speaker knew it once.


class Suspicion(NamedTuple):
    turn: Turn
    sources: list[UUID]
    terms: frozenset[str]
    explanations: set[UUID]  # Any of these memories would explain the line. Sources count too.
    is_obvious: bool  # The match is so close that the source need not be a secret.


def find_warnings(turns: Iterable[Turn], directory: Directory) -> list[ContinuityWarning]:
    """Return the continuity warnings for these entries, at most one for each."""
    spoken = (turn for turn in turns if turn.type == Turn.Type.DIALOG and not turn.is_set_aside)
    lines = [turn for turn in spoken if turn.speaker and not turn.speaker.is_narrator]
    if not lines or not _has_blind_spots(lines, directory):
        return []
    analysed = zip(lines, _analyses_of(lines, directory), strict=True)
    with statement_index_of(directory) as chronicle:
        suspicions = [s for line, found in analysed for s in _suspicions(line, found, chronicle)]
    waived = set(Dismissal.objects.filter(turn__in=lines).values_list("turn", "atom"))
    # A line gets a new warning if it is rewritten to rely on something else.
    dismissed = {s.turn.pk for s in suspicions if any((s.turn.pk, a) in waived for a in s.sources)}
    warnings: dict[UUID, ContinuityWarning] = {}
    scenes_of = cache(_scenes_of)
    for suspicion in _unexplained(suspicions, directory):
        line = suspicion.turn.pk
        is_open = line not in dismissed and line not in warnings
        if is_open and (warning := _confirmed(suspicion, directory, scenes_of)):
            warnings[line] = warning
    return list(warnings.values())


@transaction.atomic
def resolve(*, turn: Turn, memory_id: UUID, add_witness: bool, author: User | None = None) -> None:
    """Give the speaker the memory after all, which is a retcon, or dismiss the warning."""
    simulation = turn.simulation
    simulation.lock()
    atom = (
        simulation.atoms.filter(MemoryAtom.copies_of([memory_id])).select_related("event").first()
    )
    if atom is None or turn.speaker is None or not simulation.turns.filter(pk=turn.pk).exists():
        raise NotFound
    if not add_witness:
        Dismissal.objects.get_or_create(turn=turn, atom=atom)
    elif atom.remembrances.filter(character=turn.speaker).exists():
        detail = _("%s was there. If it is forgotten, restore it from their archive.")
        raise Conflict(detail % turn.speaker, code="already_witness")
    elif source := atom.event.turn:
        if source.witnesses.contains(turn.speaker):  # The author took the memory from them.
            source.witnesses.remove(turn.speaker)
        entries.set_witness(turn=source, character=turn.speaker, present=True, author=author)
    else:
        holding = atom.remembrances.filter(via_narrator=False)
        holders = [{"character": who} for who in (*(m.character for m in holding), turn.speaker)]
        shared_memories.reassign_memory(atom=atom, holders=holders, author=author)


def _has_blind_spots(lines: Sequence[Turn], directory: Directory) -> bool:
    """Return whether a speaker lacks any memory. If not, as in a chat, the check is skipped."""
    simulation, speakers = directory.simulation, {line.speaker_id for line in lines}
    theirs = simulation.remembrances.filter(character__in=speakers).exclude(
        state=MemoryState.FORGOTTEN
    )
    return theirs.count() < len(speakers) * simulation.atoms.count()


def _analyses_of(lines: Sequence[Turn], directory: Directory) -> list[Analysis]:
    """Return each line's analysis, which is stored with its memory unless nobody heard it."""
    atoms = MemoryAtom.objects.filter(event__turn__in=lines)
    rows = atoms.values_list("event__turn", "analysis", "analysis_version")
    stored = {row[0]: row[1:] for row in rows}
    texts = (StoredText(line.body, line.speaker_id, *stored.get(line.pk, ())) for line in lines)
    return analyses_of(texts, directory)


def _suspicions(line: Turn, analysis: Analysis, chronicle: StatementIndex) -> Iterator[Suspicion]:
    records = chronicle.records
    familiar = max(3, int(FAMILIAR_SHARE * len(records)))

    @cache
    def is_distinctive(term: str) -> bool:
        earlier = (pk for pk in chronicle.postings[term] if records[pk].sequence < line.sequence)
        return term[0] not in (PERSON, ORDINARY) and not any(islice(earlier, familiar, None))

    for said in analysis.sentences:
        if not any(map(is_distinctive, said.terms & chronicle.postings.keys())):
            continue
        near = chronicle.near(said.terms, least=min(2, len(said.terms)))
        sources_by_terms: dict[frozenset[str], list[UUID]] = {}
        before = [pk for pk in near if records[pk].sequence < line.sequence]
        for pk in before[:MAX_MEMORIES_PER_SENTENCE]:
            common = max((_shared_terms(said, s) for s in records[pk].sentences), key=len)
            if any(map(is_distinctive, common)):
                sources_by_terms.setdefault(common, []).append(pk)
        for common, sources in islice(sources_by_terms.items(), MAX_SUSPICIONS_PER_SENTENCE):
            least = EXPLAINED_SHARE * weight(common)
            explanations = {pk for pk in near if weight(common & records[pk].terms) >= least}
            is_obvious = _is_obvious(said, common, sum(map(is_distinctive, common)))
            yield Suspicion(line, sources, common, explanations, is_obvious)


def _is_obvious(said: SentenceTerms, common: frozenset[str], distinctive: int) -> bool:
    is_named = any(term[0] in (PERSON, THING) for term in common if term != said.speaker)
    share = weight(common) / weight(said.terms)
    has_many = distinctive + is_named >= OBVIOUS_TERMS
    return (has_many and share >= 1 / 3) or (distinctive > 1 and share >= 0.9)


def _shared_terms(said: SentenceTerms, earlier: SentenceTerms) -> frozenset[str]:
    """Return the terms in common. One uncommon word alone counts, as it may be a password."""
    is_one_word = weight(said.terms) == len(said.terms) == 1 and not said.asks
    return said.terms & earlier.terms if is_one_word else shared(said, earlier)


def _unexplained(suspicions: Sequence[Suspicion], directory: Directory) -> Iterator[Suspicion]:
    """Drop the suspicions that a memory the speaker never lost explains, using one query."""
    lapses = Transition.objects.filter(remembrance=OuterRef("pk"), from_state=MemoryState.FORGOTTEN)
    rows = directory.simulation.remembrances.filter(
        ~Exists(lapses), character__in={s.turn.speaker_id for s in suspicions}, wording=""
    ).exclude(Q(state=MemoryState.FORGOTTEN) | Q(is_set_aside=True))
    heard: dict[object, dict[UUID, list[int]]] = defaultdict(dict)
    explanations = rows.filter(atom__in={pk for s in suspicions for pk in s.explanations})
    for who, atom, *when in explanations.values_list("character", "atom", "sequence", "learned_at"):
        heard[who][atom] = when
    for suspicion in suspicions:
        line = suspicion.turn
        times = filter(None, map(heard[line.speaker_id].get, suspicion.explanations))
        if not any(turn < line.sequence and time <= line.story_time for turn, time in times):
            yield suspicion


def _confirmed(
    suspicion: Suspicion, directory: Directory, scenes_of: ScenesOf
) -> ContinuityWarning | None:
    line = suspicion.turn
    # What was added by hand, or written as a flashback, counts from its own time on.
    before = Q(sequence__lt=line.sequence) | Q(turn=None) | Q(learned_at__lt=line.story_time)
    wanted = Remembrance.objects.filter(before, via_narrator=False).order_by("sequence")
    rows = as_of(wanted, Moment(time=line.story_time))
    others = list(
        rows.filter(atom__in=suspicion.explanations.intersection(suspicion.sources))
        .exclude(state_then=MemoryState.FORGOTTEN)
        .exclude(character=line.speaker_id)
        .values_list("atom", "character", "turn__scene", "tags", named=True)
    )
    private = (m.atom for m in others if _is_suspect(m, suspicion, scenes_of))
    if (source := next(private, None)) is None:
        return None
    own = rows.filter(atom__in=suspicion.explanations, character=line.speaker_id)
    own = own.select_related("atom")
    remembered = [m.full_text for m in own if m.state_then != MemoryState.FORGOTTEN]
    if _is_explained(suspicion, remembered, directory):
        return None
    words = [w for term, w in words_in(line.body, directory).items() if term in suspicion.terms]
    knowers = sorted({directory.nodes[m.character] for m in others}, key=lambda node: node.title)
    is_forgotten = any(m.atom_id == source for m in own)
    return ContinuityWarning(line, MemoryAtom.objects.get(pk=source), words, knowers, is_forgotten)


def _is_suspect(memory: Any, suspicion: Suspicion, scenes_of: ScenesOf) -> bool:
    """Return whether the match is obvious, the memory private, or missed in a shared scene."""
    if suspicion.is_obvious:
        return True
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
    claims = own_claims.values_list("subject__title", "statement")
    texts = [*remembered, *map(" ".join, claims), speaker.description if speaker else ""]
    terms = frozenset(term for term in suspicion.terms if term[0] != PERSON)
    least = EXPLAINED_SHARE * weight(terms)
    return any(weight(terms.intersection(words_in(text, directory))) >= least for text in texts)
