"""Collects the memories that convey a secret: its passages, and all that pass them on."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models.functions import Coalesce

from analysis.meaning.disclosure import Disclosure
from analysis.meaning.labels import Relation
from memories.models import MemoryAtom, PairVerdict, Statement, Telling
from stories.models import Secret, SecretPassage

Versions = dict[UUID, Disclosure]  # The keys are the ids of memories.

_TELLINGS = Telling.objects.annotate(told=Coalesce("source__atom", "source_atom"))


def versions_of(subjects: Sequence[Secret | MemoryAtom]) -> list[Versions]:
    """Return the versions of one simulation's subjects. Shared words make no memory a version."""
    found: dict[UUID, Versions] = defaultdict(dict)
    rejected: dict[UUID, set[UUID]] = defaultdict(set)
    passages = SecretPassage.objects.filter(
        secret__in=[s for s in subjects if isinstance(s, Secret)]
    )
    for secret, atom, kind, state in passages.values_list("secret", "atom", "kind", "state"):
        if state == SecretPassage.State.CONFIRMED:
            found[secret][atom] = Disclosure(kind)
        elif state == SecretPassage.State.REJECTED:
            rejected[secret].add(atom)
    found |= _restatements([each for each in subjects if isinstance(each, MemoryAtom)])
    _add_retellings(found, rejected)
    return [found[each.pk] for each in subjects]


def original_of(atom: MemoryAtom) -> MemoryAtom:
    """Follow retellings and lies back to the memory that they began with."""
    while telling := _TELLINGS.filter(turn__events=atom.event_id, told__isnull=False).first():
        atom = MemoryAtom.objects.select_related("event").get(pk=telling.told)
    return atom


def _restatements(memories: Collection[MemoryAtom]) -> dict[UUID, Versions]:
    """Return for each memory those that state all of its facts, and the lies about any."""
    facts, stating, denying = defaultdict(set), defaultdict(set), defaultdict(set)
    atoms = [memory.pk for memory in memories]
    # A fact keeps its id in a fork, and in a world that came from an archive.
    ours = Statement.objects.filter(simulation__in={memory.simulation_id for memory in memories})
    for atom, fact in ours.filter(atom__in=atoms, is_doubtful=False).values_list("atom", "fact"):
        facts[atom].add(fact)
    wanted = {fact for some in facts.values() for fact in some}
    for atom, fact in ours.filter(fact__in=wanted).values_list("atom", "fact"):
        stating[fact].add(atom)
    verdicts = PairVerdict.objects.filter(
        fact__in=wanted,
        statement__in=ours.filter(event__turn__telling__kind=Telling.Kind.LIE),
        relation__in=(Relation.CONFLICT, Relation.UPDATE),
    )
    for atom, fact in verdicts.values_list("statement__atom", "fact"):
        denying[fact].add(atom)
    found = {}
    for atom in atoms:
        against = {other for fact in facts[atom] for other in denying[fact]}
        alike = {
            atom,
            *(set.intersection(*map(stating.__getitem__, facts[atom])) if facts[atom] else ()),
        }
        found[atom] = dict.fromkeys(against, Disclosure.DENIES)
        found[atom] |= dict.fromkeys(alike, Disclosure.REVEALS)
    return found


def _add_retellings(every: dict[UUID, Versions], rejected: dict[UUID, set[UUID]]) -> None:
    """Add what passes a version on. It is of the same kind, unless it is a lie."""
    new = {pk for versions in every.values() for pk in versions}
    while new:
        tellings = _TELLINGS.filter(told__in=new, turn__events__isnull=False)
        rows = tellings.order_by("turn__sequence").values_list(
            "turn__events__atoms", "told", "kind"
        )
        new = set()
        for pk, source, kind in rows:
            for subject, versions in every.items():
                if source in versions and pk not in versions and pk not in rejected[subject]:
                    versions[pk] = (
                        Disclosure.DENIES if kind == Telling.Kind.LIE else versions[source]
                    )
                    new.add(pk)
