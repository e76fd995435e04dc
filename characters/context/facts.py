"""Selects the current facts about those who are present, and the promises that are still open."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from analysis.meaning.labels import OBLIGATIONS
from characters.context.beliefs import belief_line
from characters.context.items import ContextRequest, Item, Part
from characters.context.memories import DETAILED_MATCHES
from claims import beliefs
from claims.beliefs import Belief
from claims.stances import Stance
from core import embedder
from memories import statements
from memories.models import Statement
from memories.reactions import traumas
from memories.recall.query import Question

MAX_FACTS, MAX_PROMISES = 24, 6
NEWEST = 3000  # Only so many beliefs are weighed.
# A fact that is less important, or was less surely read, has to bear on the situation.
WORTH_KNOWING, WELL_READ = 5, 0.8


class _Candidate(NamedTuple):
    pk: UUID
    subject: UUID
    topic: str
    mentioned: UUID | None
    importance: int
    confidence: float
    text: str
    atom: UUID
    turn: UUID
    embedding: bytes | None
    embedder: str


_COLUMNS = ("topic", "mentioned", "importance", "confidence", "text", "atom", "atom__event__turn")


class FactSelector:
    def __init__(
        self,
        request: ContextRequest,
        question: Question,
        matches: Sequence[Item],
        company: set[UUID],
    ) -> None:
        """`company` stands in for those present, if the request names nobody."""
        self.request, self.question = request, question
        self.matched = {match.id for match in matches}
        own = request.viewpoint.character.pk
        named = {node.pk for node in request.around if node.is_character} - {own}
        self.present = {node.pk for node in request.around} | (set() if named else company)

    def select(self) -> tuple[list[Item], list[Item]]:
        """Return the facts and the promises, the best first."""
        weighed = sorted(self._weighed(), key=lambda each: -each[0])
        chosen: dict[UUID, list[str]] = {}
        for is_promise, limit in ((False, MAX_FACTS), (True, MAX_PROMISES)):
            ours = [each for each in weighed if (each[1].topic in OBLIGATIONS) == is_promise]
            chosen |= {fact.pk: why for _score, fact, why in ours[: self.request.share(limit)]}
        rows = beliefs.held(self.request.viewpoint).filter(pk__in=chosen)
        loaded = {belief.claim.pk: belief for belief in beliefs.load(rows)} if chosen else {}
        items = [
            self._item(loaded[pk], chosen[pk], n) for n, pk in enumerate(chosen) if pk in loaded
        ]
        items = [item for item in items if not self._is_veiled(item.source)]
        # What is in dispute is not known, so it comes last unless it is what was asked about.
        items.sort(key=lambda item: item.source.in_conflict and not self._is_asked(item))
        for item in items[:DETAILED_MATCHES]:
            item.is_wanted = _("Bears on the situation") in item.reasons
        promises = [*self._own_promises(), *(i for i in items if i.part is Part.PROMISES)]
        return [item for item in items if item.part is Part.FACTS], promises

    def _weighed(self) -> Iterator[tuple[float, _Candidate, list[str]]]:
        if not self.request.has_beliefs:
            return
        rows = beliefs.held(self.request.viewpoint, source__isnull=False).order_by("-source")
        columns = (f"source__{name}" for name in (*_COLUMNS, "embedding", "embedder"))
        found = [_Candidate(*row) for row in rows.values_list("pk", "subject", *columns)[:NEWEST]]
        labels = (each.label for each in self.question.keywords if each.label == each.label.lower())
        words = [label for label in labels if len(label) > (3 if label.isascii() else 1)]
        for age, (fact, cosine) in enumerate(zip(found, self._cosines(found), strict=True)):
            shared = sum(map(fact.text.lower().__contains__, words))
            is_about = not self.present.isdisjoint([fact.subject, fact.mentioned])
            is_akin = cosine >= self.question.akin_from or shared
            is_due = fact.importance >= WORTH_KNOWING and fact.confidence >= WELL_READ
            reasons = {
                _("About someone or something present"): is_about and is_due,
                _("Bears on the situation"): is_akin,
                _("Rests on a memory that came to mind"): fact.atom in self.matched,
                _("Still open"): fact.topic in OBLIGATIONS,
            }
            if any(reasons.values()) and fact.turn not in self.request.in_view:
                bearing = (
                    8 * max(0, cosine - 0.15) + 0.7 * min(shared, 2) + (fact.atom in self.matched)
                )
                score = (
                    bearing
                    + is_about
                    + 0.3 * min(fact.importance, 8) * fact.confidence
                    + 0.5 / (1 + age / 20)
                )
                yield score, fact, [reason for reason, applies in reasons.items() if applies]

    def _cosines(self, found: Sequence[_Candidate]) -> list[float]:
        engine = embedder.current(self.request.directory.language)
        if not found or engine is None or (vector := self.question.vector()) is None:
            return [0.0] * len(found)
        comparable = (each.embedding if each.embedder == engine.name else None for each in found)
        return [float(embedder.from_bytes(bytes(e)) @ vector) if e else 0.0 for e in comparable]

    def _item(self, belief: Belief, reasons: list[str], rank: int) -> Item:
        claim: Any = belief.claim
        part = Part.PROMISES if claim.source.topic in OBLIGATIONS else Part.FACTS
        is_plain = claim.stance == Stance.BELIEVES and not (belief.in_conflict or belief.is_torn)
        line = claim.statement if is_plain else belief_line(belief, self.request)
        # Under an alias, its place among the subject's facts would tell who it is about.
        order = (claim.source.by_alias, claim.subject.title, rank)
        return Item(
            claim.pk, part, belief, order, reasons, wordings=[line], statements=[claim.source]
        )

    def _is_asked(self, item: Item) -> bool:
        return any(each.atom_id in self.matched for each in item.statements)

    def _is_veiled(self, belief: Belief) -> bool:
        return bool(belief.citations) and all(map(self.request.reacting.veil, belief.memories_for))

    def _own_promises(self) -> Iterator[Item]:
        viewpoint = self.request.viewpoint
        own = Statement.objects.filter(simulation=viewpoint.simulation, subject=viewpoint.character)
        if not (
            viewpoint.simulation.world.forms_beliefs and own.filter(topic__in=OBLIGATIONS).exists()
        ):
            return
        known = statements.heard(viewpoint)
        if viewpoint.traits.trauma_filter:
            known = known.exclude(atom__in=traumas(viewpoint).values("atom"))
        still_open = [each for each, end in statements.own_obligations(viewpoint, known) if not end]
        still_open.sort(key=lambda each: each.mentioned_id not in self.present)
        for n, each in enumerate(still_open[: self.request.share(MAX_PROMISES)]):
            if each.event.turn_id not in self.request.in_view:
                order, why = (False, "", n), [_("Still open")]
                yield Item(
                    each.fact,
                    Part.PROMISES,
                    each,
                    order,
                    why,
                    wordings=[each.text],
                    statements=[each],
                )
