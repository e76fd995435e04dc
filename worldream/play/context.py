"""The block of text that tells a language model what a character has in mind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from django.db.models import Q
from django.utils.translation import gettext as _

from core.text.language import detect, language
from core.text.phrases import listing, relative
from core.text.sentences import one_line
from core.text.tokens import count_tokens
from memories.aging import CAPS, SHORT_TERM_SECONDS
from memories.knowledge import NEWEST_FIRST, Viewpoint, known, load
from memories.meaning import Situation
from memories.models import Remembrance
from memories.recall.ranker import recall
from memories.shelves import shelves_of
from memories.vocabulary import Tier
from worlds.directory import Directory
from worlds.models import EventType, Node

DEFAULT_TOKENS = 1500
MATCHES = 20
DETAILED_MATCHES = 3
MOST_STIRRED = 50
BACKGROUND = 5


class Part(StrEnum):
    RECENT = "recent"
    RELEVANT = "relevant"
    FORMATIVE = "formative"
    FADED = "faded"


@dataclass
class Item:
    """A memory that is considered for the context."""

    memory: Remembrance
    part: Part
    reasons: list[str] = field(default_factory=list)
    stirred_by: list[str] = field(default_factory=list)
    detailed: bool = False
    line: str = ""
    tokens: int = 0


@dataclass(frozen=True)
class Context:
    text: str
    tokens: int
    max_tokens: int
    included: list[Item]
    omitted: list[Item]  # for want of room


def build_context(
    viewpoint: Viewpoint,
    situation: str,
    *,
    involved: Sequence[Node] = (),
    max_tokens: int = DEFAULT_TOKENS,
    directory: Directory | None = None,
) -> Context:
    directory = directory or Directory(viewpoint.simulation)
    writer = _Writer(viewpoint, directory)
    items = _Selection(viewpoint, situation, involved, directory).in_order_of_need()
    # A tiny budget goes to memories, not to headings over nothing.
    frame = count_tokens(writer.compose([], full_frame=True))
    full_frame = 2 * frame <= max_tokens
    room = max_tokens - (frame if full_frame else 0)
    included: list[Item] = []
    omitted: list[Item] = []
    for item in items:
        heading = 0 if full_frame else writer.heading_cost(item.part, included)
        if writer.fit(item, room - heading):
            room -= heading + item.tokens
            included.append(item)
        else:
            omitted.append(item)
    text = writer.compose(included, full_frame=full_frame)
    return Context(text, count_tokens(text), max_tokens, included, omitted)


class _Selection:
    def __init__(
        self, viewpoint: Viewpoint, situation: str, involved: Sequence[Node], directory: Directory
    ) -> None:
        self.viewpoint, self.situation, self.directory = viewpoint, situation, directory
        self.involved = [node for node in involved if node != viewpoint.character]
        self.recent_since = viewpoint.now - SHORT_TERM_SECONDS
        self.items: dict[int, Item] = {}

    def in_order_of_need(self) -> list[Item]:
        """The sources take turns, so that a small budget holds the best of each."""
        sources = [
            list(self._stirred()),
            list(self._matches()),
            self._listed(Q(pinned_then=True), _("Pinned"), CAPS[Tier.LONG]),
            self._listed(Q(learned_at__gte=self.recent_since), _("Recent"), CAPS[Tier.SHORT]),
            self._listed(Q(tier_then=Tier.LONG), _("Formative"), MATCHES, "-emotional_weight"),
        ]
        ranked = [
            (rank, n, item) for n, items in enumerate(sources) for rank, item in enumerate(items)
        ]
        ordered = [item for *_order, item in sorted(ranked, key=lambda entry: entry[:2])]
        older = Q(learned_at__lt=self.recent_since) & ~Q(tier_then=Tier.LONG)
        ordered += self._listed(older, _("Among the weightiest of late"), BACKGROUND, "-importance")
        return list({item.memory.pk: item for item in ordered}.values())

    def _item(self, memory: Remembrance, *reasons: str) -> Item:
        if memory.tier == Tier.LONG:
            part = Part.FORMATIVE
        else:
            part = Part.RECENT if memory.learned_at >= self.recent_since else Part.RELEVANT
        item = self.items.setdefault(memory.pk, Item(memory, part))
        item.reasons += reasons
        return item

    def _listed(self, condition: Q, reason: str, limit: int, *order: str) -> list[Item]:
        rows = known(self.viewpoint).filter(condition).order_by(*order, *NEWEST_FIRST)[:limit]
        return [self._item(memory, reason) for memory in load(self.viewpoint, rows)]

    def _matches(self) -> Iterator[Item]:
        found = recall(
            self.viewpoint,
            self.situation,
            limit=MATCHES,
            present=self.involved,
            directory=self.directory,
        )
        for rank, match in enumerate(found):
            item = self._item(match.memory, *match.reasons)
            item.detailed = match.is_direct and rank < DETAILED_MATCHES
            yield item

    def _stirred(self) -> Iterator[Item]:
        text = self.directory.spell_out(self.situation)
        around = [*self.involved, *(m.thing for m in self.directory.names.mentions(text))]
        spoken = detect(text, self.viewpoint.simulation.world.language)
        situation = Situation(text, spoken, (node.handle for node in around))
        lasting = known(self.viewpoint).filter(tier_then=Tier.LONG)
        weightiest = lasting.order_by("-emotional_weight", *NEWEST_FIRST)
        fired = {
            pk: sum(map(situation.fires, triggers))
            for pk, triggers in weightiest.values_list("pk", "triggers")
        }
        ids = sorted(filter(fired.__getitem__, fired), key=lambda pk: -fired[pk])[:MOST_STIRRED]
        memories = load(self.viewpoint, lasting.filter(pk__in=ids))
        for memory in sorted(memories, key=lambda memory: ids.index(memory.pk)):
            if cues := [self.directory.spell_out(t) for t in memory.triggers if situation.fires(t)]:
                item = self._item(memory, _("Triggered by: %s") % ", ".join(cues))
                item.stirred_by = cues
                yield item


class _Writer:
    """Writes in the world's language. A memory is one line, so its text can never be a heading."""

    def __init__(self, viewpoint: Viewpoint, directory: Directory) -> None:
        self.viewpoint, self.directory = viewpoint, directory
        self.spoken = language(viewpoint.simulation.world.language)
        self.phrases: dict[str, str] = self.spoken.phrases["context"]
        self.gaps = list(self._gaps())

    def fit(self, item: Item, room: int) -> bool:
        """Give the item the fullest line that there is room for."""
        memory = item.memory
        wordings = [(memory.full_text, True)] if item.detailed else []
        for text, effects in [*wordings, (memory.content, True), (memory.content, False)]:
            item.line = self._line(item, text, with_effects=effects)
            item.tokens = count_tokens(item.line + "\n")
            if item.tokens <= room:
                return True
        return False

    def heading_cost(self, part: Part, included: list[Item]) -> int:
        is_open = any(item.part is part for item in included)
        return 0 if is_open else count_tokens(f"\n{self.phrases[part]}\n")

    def compose(self, items: list[Item], *, full_frame: bool) -> str:
        in_time = sorted(items, key=lambda i: (i.memory.learned_at, i.memory.sequence, i.memory.pk))
        title = self.phrases["title"].format(self.viewpoint.character.title)
        blocks = [f"=== {title} ==="] if full_frame else []
        for part in Part:
            lines = [item.line for item in in_time if item.part is part]
            if full_frame:
                lines = (self.gaps if part is Part.FADED else lines) or [self.phrases["nothing"]]
            if lines:
                blocks.append("\n".join([self.phrases[part], *lines]))
        return "\n\n".join(blocks)

    def _line(self, item: Item, text: str, *, with_effects: bool) -> str:
        memory, calendar = item.memory, self.viewpoint.simulation.world.calendar
        notes = [relative(calendar.span(memory.learned_at, self.viewpoint.now), self.spoken)]
        if memory.atom.place:
            notes.append(self.phrases["place"].format(memory.atom.place.title))
        if memory.told_by:
            notes.append(self.phrases["told_by"].format(memory.told_by.title))
        elif memory.event_type in (EventType.TOLD, EventType.DREAMED):
            notes.append(self.phrases[memory.event_type])
        line = f"- [{'; '.join(notes)}] {self.directory.spell_out(text)}"
        if item.stirred_by and with_effects:
            stirred = self.phrases["stirred"].format(listing(item.stirred_by, self.spoken))
            line += f" [{stirred} {memory.effects}]"
        return one_line(line)

    def _gaps(self) -> Iterator[str]:
        """How much is gone or blurred, without giving any of it away."""
        counts = {
            "forgotten": shelves_of(self.viewpoint).forgotten,
            "compressed": known(self.viewpoint)
            .exclude(tier_then=Tier.SHORT)
            .exclude(gist="")
            .count(),
        }
        return ("- " + self.phrases[key].format(count) for key, count in counts.items() if count)
