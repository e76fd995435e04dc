"""Which of a character's memories answer a question, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from memories.knowledge import Viewpoint, known, load
from memories.models import Remembrance
from memories.reactions import Reacting
from memories.recall import signals
from memories.recall.cache import index_of
from memories.recall.index import Index
from memories.recall.questions import Question, understand
from worlds.directory import Directory
from worlds.models import Node

AKIN = 0.3  # the cosine from which a memory counts as a match without sharing a word

# In standard deviations of relevance. The last three only nudge: they never make a match.
SPEAKER, MONTH, SCENE = 2.0, 2.5, 0.4
SUBSTANCE, IMPORTANCE, RECENCY = 1.0, 0.4, 0.2


@dataclass(frozen=True)
class Recollection:
    memory: Remembrance
    score: float
    reasons: list[str]
    is_direct: bool  # it matches by itself, not through its neighbours
    veil: str | None = None  # what a trauma filter lets through

    @property
    def is_veiled(self) -> bool:
        return self.veil is not None

    @property
    def content(self) -> str:
        return self.veil or self.memory.full_text


def recall(
    viewpoint: Viewpoint,
    query: str,
    *,
    limit: int = 10,
    present: Sequence[Node] = (),
    directory: Directory | None = None,
) -> list[Recollection]:
    index = index_of(viewpoint)
    if not index.size:
        return []
    directory = directory or Directory(viewpoint.simulation)
    question = understand(query, index, directory, present)
    reacting = Reacting(viewpoint, query, present, directory)
    ranking = _Ranking(index, question, viewpoint.now)
    best = {index.documents[position].id: position for position in ranking.best(limit)}
    memories = {m.pk: m for m in load(viewpoint, known(viewpoint).filter(pk__in=best))}
    return [
        Recollection(
            memories[pk],
            round(float(ranking.scores[n]), 4),
            [_("Shut out by the trauma filter")] if veil else ranking.reasons(n),
            bool(ranking.direct[n]),
            veil,
        )
        for pk, n in best.items()
        if pk in memories
        for veil in [reacting.veil(memories[pk])]
    ]


class _Ranking:
    def __init__(self, index: Index, question: Question, now: int) -> None:
        self.index, self.question = index, question
        keywords = index.blank()
        self.matched: list[tuple[str, set[int]]] = []
        for keyword in question.keywords:
            match = signals.keyword_match(index, keyword)
            self.matched.append((keyword.label, set(np.flatnonzero(match).tolist())))
            keywords += match
        relevance = signals.standardised(keywords, least_spread=0.1)
        self.akin = np.zeros(index.size, dtype=bool)
        if question.vector is not None:
            cosines = signals.similarity(index, question.vector)
            self.akin = cosines >= AKIN
            relevance += signals.standardised(cosines, least_spread=0.08)
        self.dated = signals.in_months(index, question.months)
        self.said = signals.spoken_by(index, [person.pk for person in question.people])
        self.direct = (keywords > 0) | self.akin | (self.dated > 0)
        # Only in an exchange does a line lean on the ones around it for its meaning.
        spoken = signals.spoken_by(index, index.lines_of) > 0
        near_any = signals.from_neighbours(index, self.direct.astype(np.float32)) > 0
        near_speech = signals.from_neighbours(index, (self.direct & spoken).astype(np.float32)) > 0
        self.beside_match = (near_any & spoken) | near_speech
        self.scores = (
            relevance
            + signals.from_neighbours(index, relevance)
            + SCENE * signals.best_in_scene(index, relevance)
            + SPEAKER * self.said
            + MONTH * self.dated
            + SUBSTANCE * signals.substance(index)
            + IMPORTANCE * signals.importance(index)
            + RECENCY * signals.recency(index, now)
        )

    def best(self, limit: int) -> list[int]:
        candidates = np.flatnonzero(self.direct | self.beside_match)[::-1]  # the newer wins a tie
        return list(candidates[np.argsort(-self.scores[candidates], kind="stable")[:limit]])

    def reasons(self, position: int) -> list[str]:
        labels = {label.lower(): label for label, found in self.matched if position in found}
        words = [label for key, label in labels.items() if not _within_another(key, labels)]
        speaker = self.index.documents[position].speaker
        speakers = [person.title for person in self.question.people if person.pk == speaker]
        reasons = [
            (words, _("Matches: %s") % ", ".join(words[:8])),
            (self.akin[position], _("Close in meaning")),
            (speakers, _("Said by %s") % "".join(speakers)),
            (self.dated[position], _("From the month asked about")),
            (self.beside_match[position], _("Next to a match in its scene")),
            (self.index.importances[position] >= 7, _("Important")),
        ]
        return [reason for applies, reason in reasons if applies]


def _within_another(label: str, labels: dict[str, str]) -> bool:
    return any(label != other and label in other for other in labels)
