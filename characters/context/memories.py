"""Selects the memories that come to mind, and words each of them."""

from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

import numpy as np
from django.utils.translation import gettext as _

from analysis.text.phrases import listing, relative
from characters.context.items import ContextRequest, Item, Part
from core import embedder
from memories.aging import CAPS, SHORT_TERM_SECONDS
from memories.constants import Tier
from memories.knowledge import NEWEST_FIRST, known, load
from memories.models import Remembrance
from memories.reactions import TriggerCheck
from memories.recall.associations import later_news, latest_updates
from memories.recall.cache import index_of
from memories.recall.index import Index
from memories.recall.query import Mask
from memories.recall.results import fetch_cached
from memories.recall.search import finish_recall, start_recall
from worlds.calendar import DAY
from worlds.chapter_names import Chapter
from worlds.models import EventType

MATCHES = 20
DETAILED_MATCHES = 3
BACKGROUND = 5
NEWS = 6
LAST_LINES = 4  # These are offered, however little they matter.
TRIVIAL = 2  # Up to this importance, a memory is filler unless it matches well.
GOOD_MATCHES = 3
WRONGS = frozenset({"violence", "betrayal", "threat"})
MARKED_STANCES = (Remembrance.Stance.DOUBT, Remembrance.Stance.DENY, Remembrance.Stance.INFER)


class MemorySelector:
    def __init__(self, request: ContextRequest) -> None:
        self.request, self.viewpoint = request, request.viewpoint
        self.phrases: dict[str, str] = request.lang.phrases["context"]
        self.recent = (self.viewpoint.now - SHORT_TERM_SECONDS, self.viewpoint.now)
        self.items: dict[int, Item] = {}
        present = [node for node in request.involved if node != self.viewpoint.character]
        self._asking = TriggerCheck(self.viewpoint, request.situation, present, request.directory)
        self.question = start_recall(self._asking)
        self.company: set[UUID] = set()  # These have spoken last.
        self._ages: dict[int, str] = {}

    def sources(self) -> list[list[Item]]:
        """Return one list of items per source, best first. Lists share the item for a memory."""
        called_up = [list(self._triggered()), list(self._matches())]
        with index_of(self.viewpoint, self.request.directory) as index:
            unseen, is_recent = self._unseen(index), self._is_recent(index)
            pinned = index.newest(unseen & index["is_pinned"], CAPS[Tier.LONG])
            last = np.isin(index["id"], index.newest(~index["is_standing"], LAST_LINES))
            self.company = {
                pk for pk, n in index.speakers.items() if pk and n in index["speaker"][last]
            }
            is_telling = last | (index["importance"] > TRIVIAL)
            recent = index.newest(
                unseen & is_recent & is_telling, self.request.share(CAPS[Tier.SHORT])
            )
            long_term, most = unseen & index["is_long_term"], self.request.share(MATCHES)
            formative = index.newest(long_term, most, by="emotional_weight")
            lists = {_("Pinned"): pinned, _("Recent"): recent, _("Formative"): formative}
            return called_up + [self._listed(index, ids, why) for why, ids in lists.items()]

    def linked(self, matches: Sequence[Item]) -> list[Item]:
        """Return memories that the author linked to the matches, or that back the same belief."""
        ids = {match.id for match in matches}
        tied = {UUID(pk) for match in matches for pk in match.source.linked}
        for belief in self.request.resting_on(matches):
            tied.update(belief.memory_ids)
        if not tied - ids:
            return []
        rows = known(self.viewpoint).filter(atom__in=tied - ids)
        rows = rows.exclude(turn__in=self.request.in_view).order_by(*NEWEST_FIRST)[:BACKGROUND]
        return [self._item(memory, _("Tied to a match")) for memory in load(self.viewpoint, rows)]

    def news(self) -> list[Item]:
        """Return what may have changed the fact that the situation asks for."""
        engine = embedder.current(self.request.directory.language)
        if not engine or self.question.asks_past or (vector := self.question.vector()) is None:
            return []
        with index_of(self.viewpoint, self.request.directory) as index:
            unseen, likely = self._unseen(index), later_news(index, vector, engine.name, NEWS)
            ids = [pk for pk in likely if unseen[index.slot_of(pk)]]
            return self._listed(index, ids, _("May be news of a match"))

    def link_restatements(self) -> None:
        """Tie each selected memory to a later one that tells of a change in much the same words."""
        with index_of(self.viewpoint, self.request.directory) as index:
            if not (later := latest_updates(index, self.items)):
                return
            wanted = self._unseen(index) & np.isin(index["id"], list(later.values()))
            self._listed(index, index.newest(wanted, len(later)), _("Updates another memory"))
        for pk, new in later.items():
            self.items[pk].updates += [self.items[new]] if new in self.items else []

    def of_atoms(self, atoms: Collection[UUID], reason: str) -> dict[UUID, Item]:
        """Return an item for each of these memories that the character still has."""
        ids = list(known(self.viewpoint).filter(atom__in=atoms).values_list("pk", flat=True))
        with index_of(self.viewpoint, self.request.directory) as index:
            ids = [pk for pk in ids if index.slot_of(pk) is not None]
            return {item.id: item for item in self._listed(index, ids, reason)}

    def background(self) -> list[Item]:
        """Return weighty older memories, if none was called up or the budget is a large one."""
        is_called_up = any(item.part is Part.RELEVANT for item in self.items.values())
        count = self.request.share(MATCHES) - MATCHES + (0 if is_called_up else BACKGROUND)
        if not count:
            return []
        with index_of(self.viewpoint, self.request.directory) as index:
            others = ~(self._is_recent(index) | index["is_long_term"] | index["is_standing"])
            others &= self._unseen(index) & (index["importance"] > TRIVIAL)
            ids = index.newest(others, count, by="importance")
            return self._listed(index, ids, _("Among the weightiest of late"))

    def _unseen(self, index: Index) -> Mask:
        return ~index.is_from(self.request.in_view)

    def _is_recent(self, index: Index) -> Mask:
        (start, end), times = self.recent, index["learned_at"]
        return np.asarray((start <= times) & (times <= end) & ~index["is_standing"])

    def _item(self, memory: Remembrance, *reasons: str) -> Item:
        if memory.pk not in self.items:
            order = (memory.learned_at, memory.sequence, memory.pk)
            item = self.items[memory.pk] = Item(memory.atom_id, self._part(memory), memory, order)
            veil = self.request.reacting.veil(memory)
            item.is_veiled = veil is not None
            item.wordings = [self._line(item, veil or memory.content)]
        self.items[memory.pk].reasons += [
            r for r in reasons if r not in self.items[memory.pk].reasons
        ]
        return self.items[memory.pk]

    def _part(self, memory: Remembrance) -> Part:
        if memory.tier == Tier.LONG:
            return Part.FORMATIVE
        start, end = self.recent
        is_recent = start <= memory.learned_at <= end and not memory.is_standing
        if is_recent and (chapter := self._chapter(memory)):
            is_recent = self.viewpoint.chapters.is_recent(chapter, self.viewpoint.moment.turn)
        return Part.RECENT if is_recent else Part.RELEVANT

    def _chapter(self, memory: Remembrance) -> Chapter | None:
        return self.viewpoint.chapters.at(memory.sequence, memory.learned_at)

    def _listed(self, index: Index, ids: Sequence[int], reason: str) -> list[Item]:
        missing = [pk for pk in ids if pk not in self.items]
        found = fetch_cached(self.viewpoint, index, missing, self.request.directory)
        found |= {pk: item.source for pk, item in self.items.items()}
        return [self._item(found[pk], reason) for pk in ids if pk in found]

    def _matches(self) -> Iterator[Item]:
        limit, in_view = self.request.share(MATCHES), self.request.in_view
        for rank, match in enumerate(finish_recall(self.question, self._asking, limit, in_view)):
            if match.memory.importance <= TRIVIAL and rank >= GOOD_MATCHES and not match.is_close:
                continue
            item = self._item(match.memory, *match.reasons)
            item.is_wanted = rank == 0 or (rank < DETAILED_MATCHES and match.is_close)
            if match.is_direct and rank < DETAILED_MATCHES and not item.is_veiled:
                item.wordings.insert(0, self._line(item, match.memory.full_text))
            yield item

    def _triggered(self) -> Iterator[Item]:
        for reaction in self.request.reacting.reactions():
            speaker = self.request.directory.nodes.get(reaction.memory.atom.speaker_id)  # type: ignore[arg-type]
            is_culprit = reaction.memory.is_trauma and not WRONGS.isdisjoint(
                reaction.memory.rating.themes
            )
            if speaker and reaction.triggers == [speaker.title] and not is_culprit:
                continue  # A companion who is always there would stir all that they ever told.
            item = self._item(reaction.memory, _("Triggered by: %s") % ", ".join(reaction.triggers))
            item.stirred_by, item.effects = reaction.triggers, reaction.effects
            item.wordings.insert(0, self._line(item, reaction.memory.content))
            yield item

    def _line(self, item: Item, text: str) -> str:
        if item.stirred_by:
            stirred = self.phrases["stirred"].format(listing(item.stirred_by, self.request.lang))
            text = f"{text} [{f'{stirred} {item.effects}'.strip()}]"
        notes = "; ".join(self._notes(item.source, with_place=not item.is_veiled))
        return f"[{notes}] {text}" if notes else text

    def _notes(self, memory: Remembrance, *, with_place: bool) -> Iterator[str]:
        if memory.is_standing:
            if memory.told_by:
                yield self.phrases["within"].format(memory.told_by.title)
            elif memory.event_type == EventType.TOLD:  # Other lore, as from a card, is theirs.
                yield self.phrases["common"]
            return
        yield from self._when(memory)
        if with_place and memory.place:
            yield self.phrases["place"].format(memory.place.title)
        if memory.told_by:
            yield self.phrases["told_by"].format(memory.told_by.title)
        elif memory.event_type in (EventType.TOLD, EventType.DREAMED):
            yield self.phrases[memory.event_type]
        # A mistake goes unmarked: the character does not know that it is one.
        if memory.stance in MARKED_STANCES:
            yield self.phrases[memory.stance]

    def _when(self, memory: Remembrance) -> Iterator[str]:
        calendar, now = self.viewpoint.simulation.world.calendar, self.viewpoint.now
        if chapter := self._chapter(memory):
            yield chapter.during(self.request.lang.code)
        # A memory that is dated after the clock has no age. Beside a chapter, only days count.
        if now - memory.learned_at >= (DAY if chapter else 0):
            if (time := memory.learned_at) not in self._ages:
                self._ages[time] = relative(calendar.span(time, now), self.request.lang)
            yield self._ages[time]
