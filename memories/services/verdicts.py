"""Compares each new statement with the few nearest about the same subject, once per pair."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Q

from analysis.meaning import pairs
from analysis.meaning.head import Encoder
from analysis.meaning.labels import ENDINGS, Relation
from analysis.meaning.pairs import Side
from analysis.meaning.statements import LEAST_IMPORTANCE
from core import embedder
from memories.models import PairVerdict, Statement
from worlds.directory import Directory
from worlds.models import Simulation

NEWEST = 1000  # A statement is compared with at most so many about each of its people.
NEWS = 0.5  # A doubtful statement updates another only if it is so likely to tell of a change.
DOUBT = 0.04  # A doubtful one counts as so much less alike.


class ModelMissing(Exception):
    """A model that is needed cannot be had for now."""


class _Found(NamedTuple):
    later: Statement
    earlier: Statement
    relation: Relation


class Judge:
    """Judges the statements of one batch in their order, and stores the verdicts afterwards."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation, self.nodes = simulation, Directory(simulation).nodes
        self._about: dict[UUID, list[Statement]] = {}
        self._found: list[_Found] = []

    def consider(self, statements: Sequence[Statement], language: str) -> None:
        """Give new statements their vectors and facts, and note how they bear on others."""
        if not statements:
            return
        if (encoder := embedder.reading_model(language, wait=True)) is None:
            raise ModelMissing
        self._embed(statements, encoder)
        judged = [(new, self._judge(new, encoder, language)) for new in statements]
        for new, found in judged:
            self._note(new, found)

    def store(self, new: Sequence[Statement]) -> None:
        """Store the verdicts. A statement also takes over those on earlier wordings of its fact."""
        ours, rows = Statement.objects.filter(simulation=self.simulation), []
        for later, earlier, relation in self._found:
            if later.pk and earlier.pk and later.fact != earlier.fact:
                alike = ours.filter(fact=later.fact).select_related("event").defer("embedding")
                rows += [
                    PairVerdict(statement=each, fact=earlier.fact, relation=relation)
                    for each in alike
                    if each.order > earlier.order
                ]
        facts = {each.fact for each in new}
        known = PairVerdict.objects.filter(statement__in=ours.filter(fact__in=facts))
        for fact, other, found in known.values_list("statement__fact", "fact", "relation"):
            heirs = (each for each in new if each.fact == fact)
            rows += [PairVerdict(statement=each, fact=other, relation=found) for each in heirs]
        PairVerdict.objects.bulk_create(rows, ignore_conflicts=True)

    def _judge(self, new: Statement, encoder: Encoder, language: str) -> list[_Found]:
        if new.event != new.atom.event or not (near := self._nearest(new, encoder)):
            return []  # A retelling has the fact and the verdicts of its original.
        twins = [_Found(new, old, Relation.SAME) for old in near if old.text == new.text]
        ordered = [
            sorted([old, new], key=lambda s: s.order) for old in near if old.text != new.text
        ]
        entailment = embedder.entailment_model(wait=True) if ordered and language == "en" else None
        if ordered and language == "en" and entailment is None:
            raise ModelMissing
        name = self.nodes[new.subject_id].title
        sides = [(_side(earlier, name), _side(later, name)) for earlier, later in ordered]
        verdicts = zip(ordered, pairs.judge(sides, encoder, entailment), strict=True)
        return twins + [_Found(later, earlier, relation) for (earlier, later), relation in verdicts]

    def _note(self, new: Statement, found: list[_Found]) -> None:
        """Keep the verdicts. A doubtful statement that ends or repeats a sure one is sure too."""
        is_repeat = False
        for later, earlier, relation in found:
            other = earlier if later is new else later
            is_news = later.change >= NEWS and later.importance >= LEAST_IMPORTANCE
            if (
                later.is_doubtful
                and not is_news
                and relation in (Relation.UPDATE, Relation.FOLLOWS)
            ):
                continue
            if relation is Relation.CONFLICT and not _may_conflict(earlier, later):
                continue
            if relation is Relation.SAME:
                if other.subject_id == new.subject_id and not is_repeat:
                    new.fact, is_repeat = other.fact, True
                    new.is_doubtful &= other.is_doubtful
            elif relation is Relation.CONFLICT or not (
                relation is Relation.APART or earlier.is_doubtful
            ):
                self._found.append(_Found(later, earlier, relation))
                if later is new and relation in ENDINGS:
                    new.is_doubtful = False
                    if relation is not Relation.UPDATE:  # To end a promise is to make no new one.
                        new.topic = relation.value
        for node in filter(None, (new.subject_id, new.mentioned_id)):
            self._known_about(node).insert(0, new)

    def _nearest(self, new: Statement, encoder: Encoder) -> list[Statement]:
        """Return the nearest wording of each of the nearest facts."""
        people = filter(None, (new.subject_id, new.mentioned_id))
        others = [old for node in people for old in self._known_about(node) if _may_bear(old, new)]
        self._embed([old for old in others if not old.embedder], encoder)
        if not (others := [old for old in others if old.embedder == new.embedder]):
            return []
        cosines = np.array(list(map(_vector, others))) @ _vector(new)
        likeness = pairs.likeness(cosines, [old.topic for old in others], new.topic)
        by_fact: dict[UUID, Statement] = {}
        change = max(new.change, *(old.change * (old.order > new.order) for old in others))
        most, least = pairs.reach(new.topic, change, is_doubtful=new.is_doubtful)
        likeness -= DOUBT * np.array([old.is_doubtful for old in others], np.float32)
        for n in np.argsort(-likeness, kind="stable"):
            if likeness[n] < least or len(by_fact) == most:
                break
            by_fact.setdefault(others[n].fact, others[n])
        return list(by_fact.values())

    def _known_about(self, node: UUID) -> list[Statement]:
        if node not in self._about:
            rows = self.simulation.statements.filter(Q(subject=node) | Q(mentioned=node))
            rows = rows.select_related("event", "atom")
            rows = rows.defer("event__text", "atom__summary", "atom__embedding", "atom__analysis")
            self._about[node] = list(rows.order_by("-pk")[:NEWEST])
        return self._about[node]

    def _embed(self, statements: Sequence[Statement], encoder: Encoder) -> None:
        """Give statements their vectors. Those that came from an archive have none."""
        texts = [pairs.anonymous(s.text, self.nodes[s.subject_id].title) for s in statements]
        for each, vector in zip(statements, pairs.vectors_of(texts, encoder), strict=True):
            each.embedding, each.embedder = embedder.to_bytes(vector), encoder.model.name
            if each.pk:
                row = Statement.objects.filter(pk=each.pk)
                row.update(embedding=each.embedding, embedder=each.embedder)


def _may_bear(old: Statement, new: Statement) -> bool:
    """Tell whether to compare two. What is said under an alias must not give its bearer away."""
    if old.atom_id == new.atom_id or old.by_alias != new.by_alias:
        return False
    return old.subject_id == new.subject_id or pairs.may_involve_two(old.topic, new.topic)


def _may_conflict(earlier: Statement, later: Statement) -> bool:
    """A doubtful statement is trusted to contradict only what its own speaker has said."""
    if not (earlier.is_doubtful or later.is_doubtful):
        return True
    return earlier.atom.speaker_id is not None and earlier.atom.speaker_id == later.atom.speaker_id


def _vector(statement: Statement) -> embedder.Vectors:
    return embedder.from_bytes(bytes(statement.embedding or b""))


def _side(statement: Statement, name: str) -> Side:
    text = pairs.anonymous(statement.text, name)
    return Side(
        text,
        statement.topic,
        statement.change,
        _vector(statement),
        statement.quote,
        statement.is_doubtful,
    )
