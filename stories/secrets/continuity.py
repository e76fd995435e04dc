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
from analysis.statements import ORDINARY, PERSON, THING, Statement, shared, weight
from analysis.tags import has_tag
from core.errors import Conflict, NotFound
from core.models import User
from memories.analyses import StoredText, analyses_of
from memories.constants import State
from memories.knowledge import stood
from memories.models import MemoryAtom, Remembrance, Transition
from memories.recall.statement_index import Chronicle, chronicle_of, words_in
from memories.services import shared_memories
from stories import entries
from stories.models import Dismissal
from worlds.directory import Directory
from worlds.models import Node, Turn
from worlds.moments import Moment

NEAREST = 40  # memories that each sentence is held against
SUSPECTED = 3  # sets of words that are followed up, for each sentence
EXPLAINED = 0.7  # the share of the words in common that one memory of the speaker's must have
PLAIN = 3  # uncommon words, or two and a name
GUARDED = ("#secret", "#crime", "#betrayal", "#death", "#disaster", "#debt")
FAMILIAR = 0.01  # the share of all memories with a word, beyond which it gives nothing away

Scenes = Callable[[UUID | None], set[int]]  # those in which a character witnessed anything


@dataclass(frozen=True)
class Slip:
    turn: Turn
    atom: MemoryAtom  # what the line relies on
    words: list[str]
    knowers: list[Node]
    is_forgotten: bool  # the speaker knew it once


class Suspicion(NamedTuple):
    turn: Turn
    sources: list[UUID]
    terms: frozenset[str]
    alibis: set[UUID]  # other memories that would explain the line, and the sources
    is_plain: bool  # so much in common that the source need be no secret


def slips_in(turns: Iterable[Turn], directory: Directory) -> list[Slip]:
    """At most one for each line."""
    spoken = (turn for turn in turns if turn.type == Turn.Type.DIALOG and not turn.is_set_aside)
    lines = [turn for turn in spoken if turn.speaker and not turn.speaker.is_narrator]
    if not lines or not _has_blind_spots(lines, directory):
        return []
    analysed = zip(lines, _analyses_of(lines, directory), strict=True)
    with chronicle_of(directory) as chronicle:
        suspicions = [
            s for line, analysis in analysed for s in _suspicions(line, analysis, chronicle)
        ]
    waived = set(Dismissal.objects.filter(turn__in=lines).values_list("turn", "atom"))
    # A line that is rewritten to rely on something else is warned of again.
    dismissed = {s.turn.pk for s in suspicions if any((s.turn.pk, a) in waived for a in s.sources)}
    slips: dict[UUID, Slip] = {}
    scenes_of = cache(_scenes_of)
    for suspicion in _unexplained(suspicions, directory):
        line = suspicion.turn.pk
        if (
            line not in dismissed
            and line not in slips
            and (slip := _confirmed(suspicion, directory, scenes_of))
        ):
            slips[line] = slip
    return list(slips.values())


@transaction.atomic
def settle(*, turn: Turn, memory_id: UUID, add_witness: bool, author: User | None = None) -> None:
    """Have the speaker know it after all, which is a retcon, or let the line be."""
    simulation = turn.simulation
    simulation.lock()
    atom = simulation.atoms.filter(MemoryAtom.kin_of([memory_id])).select_related("event").first()
    if atom is None or turn.speaker is None or not simulation.turns.filter(pk=turn.pk).exists():
        raise NotFound
    if not add_witness:
        Dismissal.objects.get_or_create(turn=turn, atom=atom)
    elif atom.remembrances.filter(character=turn.speaker).exists():
        detail = _("%s was there. If it is forgotten, restore it from their archive.")
        raise Conflict(detail % turn.speaker, code="already_witness")
    elif source := atom.event.turn:
        if source.witnesses.contains(turn.speaker):  # the author took the memory from them
            source.witnesses.remove(turn.speaker)
        entries.set_witness(turn=source, character=turn.speaker, present=True, author=author)
    else:
        holding = atom.remembrances.filter(via_narrator=False)
        holders = [{"character": who} for who in (*(m.character for m in holding), turn.speaker)]
        shared_memories.reassign_memory(atom=atom, holders=holders, author=author)


def _has_blind_spots(lines: Sequence[Turn], directory: Directory) -> bool:
    """Where every speaker remembers everything, as in a chat, nothing has to be read."""
    simulation, speakers = directory.simulation, {line.speaker_id for line in lines}
    theirs = simulation.remembrances.filter(character__in=speakers).exclude(state=State.FORGOTTEN)
    return theirs.count() < len(speakers) * simulation.atoms.count()


def _analyses_of(lines: Sequence[Turn], directory: Directory) -> list[Analysis]:
    """A line's analysis is stored with its memory, unless nobody heard it."""
    atoms = MemoryAtom.objects.filter(event__turn__in=lines)
    stored = {
        row[0]: row[1:] for row in atoms.values_list("event__turn", "analysis", "analysis_version")
    }
    texts = (StoredText(line.body, line.speaker_id, *stored.get(line.pk, ())) for line in lines)
    return analyses_of(texts, directory)


def _suspicions(line: Turn, analysis: Analysis, chronicle: Chronicle) -> Iterator[Suspicion]:
    records = chronicle.records
    familiar = max(3, int(FAMILIAR * len(records)))

    @cache
    def is_telling(term: str) -> bool:
        earlier = (pk for pk in chronicle.postings[term] if records[pk].sequence < line.sequence)
        return term[0] not in (PERSON, ORDINARY) and not any(islice(earlier, familiar, None))

    for said in analysis.statements:
        if not any(map(is_telling, said.terms & chronicle.postings.keys())):
            continue
        near = chronicle.near(said.terms, least=min(2, len(said.terms)))
        taken_up: dict[frozenset[str], list[UUID]] = {}
        for pk in [pk for pk in near if records[pk].sequence < line.sequence][:NEAREST]:
            common = max((_taken_up(said, s) for s in records[pk].statements), key=len)
            if any(map(is_telling, common)):
                taken_up.setdefault(common, []).append(pk)
        for common, sources in islice(taken_up.items(), SUSPECTED):
            least = EXPLAINED * weight(common)
            alibis = {pk for pk in near if weight(common & records[pk].terms) >= least}
            is_plain = _is_plain(said, common, sum(map(is_telling, common)))
            yield Suspicion(line, sources, common, alibis, is_plain)


def _is_plain(said: Statement, common: frozenset[str], telling: int) -> bool:
    is_named = any(term[0] in (PERSON, THING) for term in common if term != said.speaker)
    share = weight(common) / weight(said.terms)
    return (telling + is_named >= PLAIN and share >= 1 / 3) or (telling > 1 and share >= 0.9)


def _taken_up(said: Statement, earlier: Statement) -> frozenset[str]:
    """A password is one word, so a sentence of one uncommon word is suspect by itself."""
    is_one_word = weight(said.terms) == len(said.terms) == 1 and not said.asks
    return said.terms & earlier.terms if is_one_word else shared(said, earlier)


def _unexplained(suspicions: Sequence[Suspicion], directory: Directory) -> Iterator[Suspicion]:
    """Most lines take up what their speaker has heard and never lost, which one query shows."""
    lapses = Transition.objects.filter(remembrance=OuterRef("pk"), from_state=State.FORGOTTEN)
    rows = directory.simulation.remembrances.filter(
        ~Exists(lapses), character__in={s.turn.speaker_id for s in suspicions}, wording=""
    ).exclude(Q(state=State.FORGOTTEN) | Q(is_set_aside=True))
    heard: dict[object, dict[UUID, list[int]]] = defaultdict(dict)
    alibis = rows.filter(atom__in={pk for s in suspicions for pk in s.alibis})
    for who, atom, *when in alibis.values_list("character", "atom", "sequence", "learned_at"):
        heard[who][atom] = when
    for suspicion in suspicions:
        line = suspicion.turn
        times = filter(None, map(heard[line.speaker_id].get, suspicion.alibis))
        if not any(turn < line.sequence and time <= line.story_time for turn, time in times):
            yield suspicion


def _confirmed(suspicion: Suspicion, directory: Directory, scenes_of: Scenes) -> Slip | None:
    line = suspicion.turn
    # What was added by hand, or written as a flashback, counts from its own time on.
    before = Q(sequence__lt=line.sequence) | Q(turn=None) | Q(learned_at__lt=line.story_time)
    wanted = Remembrance.objects.filter(before, via_narrator=False).order_by("sequence")
    rows = stood(wanted, Moment(time=line.story_time))
    others = list(
        rows.filter(atom__in=suspicion.alibis.intersection(suspicion.sources))
        .exclude(state_then=State.FORGOTTEN)
        .exclude(character=line.speaker_id)
        .values_list("atom", "character", "turn__scene", "tags", named=True)
    )
    private = (m.atom for m in others if suspicion.is_plain or _is_private(m, suspicion, scenes_of))
    source = next(private, None)
    if source is None:
        return None
    own = rows.filter(atom__in=suspicion.alibis, character=line.speaker_id).select_related("atom")
    remembered = [m.full_text for m in own if m.state_then != State.FORGOTTEN]
    if _is_explained(suspicion, remembered, directory):
        return None
    words = words_in(line.body, directory)
    return Slip(
        line,
        MemoryAtom.objects.get(pk=source),
        [word for term, word in words.items() if term in suspicion.terms],
        sorted({directory.nodes[m.character] for m in others}, key=lambda node: node.title),
        any(m.atom_id == source for m in own),
    )


def _is_private(hold: Any, suspicion: Suspicion, scenes_of: Scenes) -> bool:
    """By what it is about, or because the speaker was in its scene and yet did not hear it."""
    if len(suspicion.terms) == 1:
        return has_tag(hold.tags, GUARDED[0])
    if hold.turn__scene is None or any(has_tag(hold.tags, tag) for tag in GUARDED):
        return True
    return hold.turn__scene in scenes_of(suspicion.turn.speaker_id)


def _scenes_of(character_id: UUID | None) -> set[int]:
    witnessed = Turn.objects.filter(witnesses=character_id).order_by()
    return set(witnessed.values_list("scene", flat=True).distinct())


def _is_explained(suspicion: Suspicion, remembered: list[str], directory: Directory) -> bool:
    """By a memory, a belief, or what the author wrote of the speaker."""
    speaker = suspicion.turn.speaker
    claims = directory.simulation.claims.filter(observer=speaker).values_list(
        "subject__title", "statement"
    )
    texts = [*remembered, *map(" ".join, claims), speaker.description if speaker else ""]
    terms = frozenset(term for term in suspicion.terms if term[0] != PERSON)
    least = EXPLAINED * weight(terms)
    return any(weight(terms.intersection(words_in(text, directory))) >= least for text in texts)
