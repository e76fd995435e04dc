"""Keeps the open conflicts in step with claims and memories. It never resolves one."""

import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from analysis import contradictions
from analysis.contradictions import Clash, Proposition, clash
from analysis.meaning.labels import Relation
from analysis.text.language_detection import detect
from analysis.text.words import digest
from claims.invariants import says_the_same, siblings_of, worded_like
from claims.models import Assertion, Claim, Conflict
from claims.stances import leaning
from core.batches import in_batches
from memories.analyses import StoredText, analyses_of
from memories.knowledge import Viewpoint, known
from memories.models import PairVerdict, Remembrance, Statement
from memories.statements import DISBELIEF
from worlds.directory import Directory
from worlds.models import EventType, Simulation

MAX_COMPARED = 5  # Each sentence of a new memory is compared with this many of the newest others.


def conflicts_of(claim: Claim) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(first_claim=claim) | Q(second_claim=claim))


def fingerprint_of(one: Claim, other: Claim) -> str:
    """Return the fingerprint of a conflict between two claims, which is the same in a fork."""
    return digest(sorted((claim.origin_id, claim.fingerprint) for claim in (one, other)))


def review_claim(claim: Claim, directory: Directory) -> None:
    """Open the conflicts that a claim is in now, and close those that it has left."""
    found = []
    siblings = siblings_of(claim).filter(active=True)
    for stale in [claim, *siblings.exclude(names_digest=directory.digest)]:
        stale.proposition_key = proposition_of(stale, directory).key
        Claim.objects.filter(pk=stale.pk).update(
            proposition_key=stale.proposition_key, names_digest=directory.digest
        )
    suspects = worded_like(claim) | Q(proposition_key=claim.proposition_key)
    for other in siblings.filter(suspects | Q(source__fact__in=_facts_against(claim))):
        why = claim.active and clash_of_claims(claim, other, directory)
        if why and not _is_shown_by_memories(claim, other):
            first, second = sorted([claim, other], key=lambda c: (c.created_at, c.pk))
            sides = {"first_claim": first, "second_claim": second}
            mark = fingerprint_of(first, second)
            found.append(_conflict(claim.observer_id, directory.simulation, why, mark, **sides))
    if claim.version == 1 and not found:  # A new claim has no conflicts to close.
        return
    mine, standing = conflicts_of(claim), Q(fingerprint__in=[c.fingerprint for c in found])
    mine.filter(~standing, choice="").delete()
    mine.filter(~standing).update(has_lapsed=True)
    mine.filter(standing).update(has_lapsed=False)
    _open(found)


def clash_of_claims(one: Claim, other: Claim, directory: Directory) -> Clash | None:
    if not (leaning(one.stance) and leaning(other.stance)):
        return None
    if says_the_same(one, other):
        return Clash.STANCE if leaning(one.stance) != leaning(other.stance) else None
    why = clash(proposition_of(one, directory), proposition_of(other, directory))
    fact = _fact_of(other)
    return why or (Clash.MEANING if fact and fact in _facts_against(one) else None)


def disputed_facts(simulation: Simulation, only: UUID | None = None) -> set[frozenset[UUID]]:
    """Return the pairs of facts that a model has judged to conflict, or `only` those of one."""
    rows = PairVerdict.objects.filter(statement__simulation=simulation, relation=Relation.CONFLICT)
    found = [rows.filter(fact=only), rows.filter(statement__fact=only)] if only else [rows]
    return {
        frozenset(pair) for some in found for pair in some.values_list("fact", "statement__fact")
    }


def _fact_of(claim: Claim) -> UUID | None:
    """Return the fact that a claim accepts, as long as it has the words that it formed with."""
    is_as_formed = claim.source and claim.statement == claim.source.text
    return (
        claim.source.fact if claim.source and is_as_formed and leaning(claim.stance) > 0 else None
    )


def _facts_against(claim: Claim) -> set[UUID]:
    if (fact := _fact_of(claim)) is None:
        return set()
    return {other for pair in disputed_facts(claim.simulation, fact) for other in pair} - {fact}


def _is_shown_by_memories(one: Claim, other: Claim) -> bool:
    """Tell whether the memories that two claims formed from have a conflict of their own."""
    if not (one.source and other.source):
        return False
    atoms = [one.source.atom_id, other.source.atom_id]
    theirs = Conflict.objects.filter(first_memory__atom__in=atoms, second_memory__atom__in=atoms)
    return theirs.filter(observer=one.observer_id).exists()


def proposition_of(claim: Claim, directory: Directory) -> Proposition:
    text = unicodedata.normalize("NFC", claim.statement)
    lang = detect(text, directory.simulation.world.language)
    names = contradictions.spans_of(directory.names.mentions(text))
    stated = contradictions.parse_belief(claim.subject_id.hex, text, names, lang)
    return stated if leaning(claim.stance) > 0 else stated.denied()


def close_memory_conflicts(remembrance_ids: Sequence[int]) -> None:
    if remembrance_ids:
        either = Q(first_memory__in=remembrance_ids) | Q(second_memory__in=remembrance_ids)
        Conflict.objects.filter(either, choice="").delete()


def review_memories(
    memories: Sequence[Remembrance], new: Container[int], directory: Directory
) -> None:
    """Open conflicts between new or reworded memories and what their holders already remember."""
    close_memory_conflicts([memory.pk for memory in memories if memory.pk not in new])
    reader = _MemoryComparer(directory, new)
    disputed = _disputed(list(_index(memories, reader)), directory)
    suspects = [(m, p) for m in memories for p in reader.stated_in(m) if p.key in disputed]
    _open([found for memory, stated in suspects if (found := reader.conflict_of(memory, stated))])


def review_statements(statements: QuerySet[Statement], directory: Directory) -> None:
    """Open conflicts between memories whose statements clash, but are too doubtful for beliefs."""
    simulation, found = directory.simulation, []
    clashes = PairVerdict.objects.filter(statement__in=statements, relation=Relation.CONFLICT)
    for verdict in clashes.select_related("statement") if simulation.world.forms_beliefs else ():
        later = verdict.statement
        earlier = (
            simulation.statements.filter(fact=verdict.fact).order_by("is_doubtful", "pk").first()
        )
        if earlier is None or not (earlier.is_doubtful or later.is_doubtful):
            continue
        atoms = [earlier.atom_id, later.atom_id]
        rows = Remembrance.objects.filter(atom__in=atoms, wording="", reason="", is_set_aside=False)
        rows = rows.filter(via_narrator=False).exclude(character=later.subject_id)
        rows = rows.exclude(event_type=EventType.DREAMED).exclude(stance__in=DISBELIEF)
        held = {(m.atom_id, m.character_id): m for m in rows.select_related("atom")}
        for (atom, who), first in held.items():
            if atom == earlier.atom_id != later.atom_id and (
                second := held.get((later.atom_id, who))
            ):
                sides = {"first_memory": first, "second_memory": second}
                mark = digest(who, first.atom.origin_id, second.atom.origin_id)
                if not simulation.conflicts.filter(**sides).exists():
                    found.append(_conflict(who, simulation, Clash.MEANING, mark, **sides))
    _open(found)


def rebuild_assertions(directory: Directory) -> None:
    """Rebuild a simulation's assertions. Their keys hash node ids, which differ in a copy."""
    simulation = directory.simulation
    Assertion.objects.filter(atom__simulation=simulation).delete()
    for some in in_batches(list(simulation.remembrances.values_list("pk", flat=True))):
        rows = Remembrance.objects.filter(pk__in=some).select_related("atom")
        _index(list(rows), _MemoryComparer(directory))


def _index(memories: Sequence[Remembrance], reader: "_MemoryComparer") -> set[int]:
    """Store what the memories assert, and return the keys."""
    entries = {(m.atom_id, p.key, p.variant) for m in memories for p in reader.stated_in(m)}
    Assertion.objects.bulk_create(
        (Assertion(atom_id=atom, key=key, variant=variant) for atom, key, variant in entries),
        ignore_conflicts=True,
    )
    return {key for _atom, key, _variant in entries}


def _disputed(keys: list[int], directory: Directory) -> set[int]:
    """Return the keys that this simulation has in more than one variant. Most have one."""
    variants = defaultdict(set)
    here = Assertion.objects.filter(atom__simulation=directory.simulation)
    for key, variant in here.filter(key__in=keys).values_list("key", "variant").distinct():
        variants[key].add(variant)
    return {key for key, seen in variants.items() if len(seen) > 1}


class _MemoryComparer:
    def __init__(self, directory: Directory, new: Container[int] = ()) -> None:
        self.directory, self.new = directory, new
        self._read: dict[tuple[str, UUID | None], list[Proposition]] = {}

    def stated_in(self, memory: Remembrance) -> list[Proposition]:
        if memory.event_type == EventType.DREAMED or memory.via_narrator:
            return []
        said = (memory.text, memory.atom.speaker_id)
        if said not in self._read:
            [analysis] = analyses_of([StoredText.of(memory.atom, memory.text)], self.directory)
            self._read[said] = analysis.propositions
        return self._read[said]

    def conflict_of(self, memory: Remembrance, stated: Proposition) -> Conflict | None:
        """Return a conflict with the newest memory that says otherwise, confirmed by its text."""
        viewpoint = Viewpoint(self.directory.nodes[memory.character_id], self.directory.simulation)
        otherwise = Assertion.objects.filter(key=stated.key).exclude(variant=stated.variant)
        rivals = known(viewpoint).filter(atom__in=otherwise.values("atom")).exclude(pk=memory.pk)
        if memory.pk in self.new:  # Later memories of the same batch do their own comparing.
            rivals = rivals.filter(pk__lt=memory.pk)
        for rival in rivals.select_related("atom").order_by("-pk")[:MAX_COMPARED]:
            is_narration = all(m.turn_id and not m.atom.speaker_id for m in (memory, rival))
            if stated.is_gesture and is_narration:
                continue  # The narrator is telling of two occasions.
            for other in self.stated_in(rival):
                if why := clash(stated, other, over_time=True):
                    first, second = sorted([memory, rival], key=lambda m: (m.learned_at, m.pk))
                    origins = sorted(side.atom.origin_id for side in (memory, rival))
                    mark = digest(memory.character_id, origins, stated.key)
                    sides = {"first_memory": first, "second_memory": second}
                    return _conflict(memory.character_id, viewpoint.simulation, why, mark, **sides)
        return None


def _conflict(
    observer: UUID, simulation: Simulation, why: Clash, mark: str, **sides: Any
) -> Conflict:
    return Conflict(
        simulation=simulation, observer_id=observer, clash=why.value, fingerprint=mark, **sides
    )


def _open(found: Sequence[Conflict]) -> None:
    """Save the conflicts, except those that are open already or that the author has accepted."""
    standing = ["", Conflict.Choice.KEEP_BOTH, Conflict.Choice.DISMISS]
    for conflict in found:
        same = conflict.simulation.conflicts.filter(fingerprint=conflict.fingerprint)
        if not same.filter(choice__in=standing).exists():
            conflict.save()
