"""Which memories come to mind, and how each is put."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from claims import beliefs
from core.text.phrases import listing, relative
from memories.aging import CAPS, SHORT_TERM_SECONDS
from memories.knowledge import NEWEST_FIRST, known, load
from memories.models import Remembrance
from memories.recall.associations import latest_word
from memories.recall.cache import index_of
from memories.recall.ranker import recall
from memories.vocabulary import Tier
from worldream.play.context.items import Item, Part, Request
from worlds.models import EventType

MATCHES = 20
DETAILED_MATCHES = 3
BACKGROUND = 5


class Recollecting:
    def __init__(self, request: Request) -> None:
        self.request, self.viewpoint = request, request.viewpoint
        self.phrases: dict[str, str] = request.spoken.phrases["context"]
        self.recent = (self.viewpoint.now - SHORT_TERM_SECONDS, self.viewpoint.now)
        self.items: dict[int, Item] = {}

    def sources(self) -> list[list[Item]]:
        """Each with its best first. A memory that several offer is one item."""
        return [
            list(self._stirred()),
            list(self._matches()),
            self._listed(Q(pinned_then=True), _("Pinned"), CAPS[Tier.LONG]),
            self._listed(
                Q(learned_at__range=self.recent, is_standing=False), _("Recent"), CAPS[Tier.SHORT]
            ),
            self._listed(Q(tier_then=Tier.LONG), _("Formative"), MATCHES, "-emotional_weight"),
        ]

    def linked(self, matches: Sequence[Item]) -> list[Item]:
        """What the author tied to these, directly or as evidence for the same belief."""
        ids = {match.id for match in matches}
        tied = {UUID(pk) for match in matches for pk in match.source.linked}
        for belief in beliefs.resting_on(beliefs.held(self.viewpoint), ids):
            tied.update(belief.memory_ids)
        return self._listed(Q(atom__in=tied - ids), _("Tied to a match"), BACKGROUND)

    def updates(self) -> dict[UUID, Item]:
        """For each memory on offer that a later one has overtaken, that later one."""
        with index_of(self.viewpoint, self.request.directory) as index:
            later = {pk: latest_word(index, pk) for pk in self.items}
        wanted = Q(pk__in=[pk for pk in later.values() if pk])
        self._listed(wanted, _("Updates another memory"), len(later))
        return {
            self.items[pk].id: self.items[new] for pk, new in later.items() if new in self.items
        }

    def background(self) -> list[Item]:
        """Stands in for the past when the situation calls none of it up."""
        if any(item.part is Part.RELEVANT for item in self.items.values()):
            return []
        others = ~Q(learned_at__range=self.recent) & ~Q(tier_then=Tier.LONG) & Q(is_standing=False)
        return self._listed(others, _("Among the weightiest of late"), BACKGROUND, "-importance")

    def _item(self, memory: Remembrance, *reasons: str) -> Item:
        if memory.pk not in self.items:
            is_recent = (
                self.recent[0] <= memory.learned_at <= self.recent[1] and not memory.is_standing
            )
            part = (
                Part.FORMATIVE
                if memory.tier == Tier.LONG
                else Part.RECENT
                if is_recent
                else Part.RELEVANT
            )
            order = (memory.learned_at, memory.sequence, memory.pk)
            item = self.items[memory.pk] = Item(memory.atom_id, part, memory, order)
            veil = self.request.reacting.veil(memory)
            item.is_veiled = veil is not None
            item.wordings = [self._line(item, veil or memory.content)]
        self.items[memory.pk].reasons += reasons
        return self.items[memory.pk]

    def _listed(self, condition: Q, reason: str, limit: int, *order: str) -> list[Item]:
        rows = known(self.viewpoint).filter(condition).exclude(turn__in=self.request.in_view)
        rows = rows.order_by(*order, *NEWEST_FIRST)[:limit]
        return [self._item(memory, reason) for memory in load(self.viewpoint, rows)]

    def _matches(self) -> Iterator[Item]:
        request = self.request
        present = [node for node in request.involved if node != self.viewpoint.character]
        found = recall(
            self.viewpoint,
            request.situation,
            limit=MATCHES + min(len(request.in_view), 2 * MATCHES),
            present=present,
            directory=request.directory,
        )
        unseen = [match for match in found if match.memory.turn_id not in request.in_view]
        for rank, match in enumerate(unseen[:MATCHES]):
            item = self._item(match.memory, *match.reasons)
            if match.is_direct and rank < DETAILED_MATCHES and not item.is_veiled:
                item.wordings.insert(0, self._line(item, match.memory.full_text))
            yield item

    def _stirred(self) -> Iterator[Item]:
        for reaction in self.request.reacting.reactions():
            item = self._item(reaction.memory, _("Triggered by: %s") % ", ".join(reaction.triggers))
            item.stirred_by, item.effects = reaction.triggers, reaction.effects
            item.wordings.insert(0, self._line(item, reaction.memory.content))
            yield item

    def _line(self, item: Item, text: str) -> str:
        if item.stirred_by:
            stirred = self.phrases["stirred"].format(listing(item.stirred_by, self.request.spoken))
            text = f"{text} [{stirred} {item.effects}]"
        notes = "; ".join(self._notes(item.source, with_place=not item.is_veiled))
        return f"[{notes}] {text}" if notes else text

    def _notes(self, memory: Remembrance, *, with_place: bool) -> Iterator[str]:
        calendar, now = self.viewpoint.simulation.world.calendar, self.viewpoint.now
        if memory.is_standing:
            faction = memory.told_by
            yield (
                self.phrases["within"].format(faction.title) if faction else self.phrases["common"]
            )
            return
        if memory.learned_at <= now:  # one dated past the clock has no age to give
            yield relative(calendar.span(memory.learned_at, now), self.request.spoken)
        if with_place and memory.place:
            yield self.phrases["place"].format(memory.place.title)
        if memory.told_by:
            yield self.phrases["told_by"].format(memory.told_by.title)
        elif memory.event_type in (EventType.TOLD, EventType.DREAMED):
            yield self.phrases[memory.event_type]
        # A mistake goes unmarked: the character does not know that it is one.
        if memory.stance in (
            Remembrance.Stance.DOUBT,
            Remembrance.Stance.DENY,
            Remembrance.Stance.INFER,
        ):
            yield self.phrases[memory.stance]
