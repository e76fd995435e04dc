"""Fits what comes to mind into the budget, and writes it out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from uuid import UUID

from django.utils.translation import gettext as _

from analysis.repeats import WordSequence
from analysis.text.sentences import one_line
from analysis.text.tokens import count_tokens
from characters.context.beliefs import relevant_beliefs
from characters.context.facts import FactSelector
from characters.context.gaps import gaps
from characters.context.items import DEFAULT_TOKENS, ContextRequest, Item, Part
from characters.context.memories import DETAILED_MATCHES, MemorySelector
from characters.context.relationships import relevant_bonds
from characters.context.skills import relevant_skills
from characters.context.updates import link_updates
from claims.beliefs import Belief
from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.recall.ranking import OFTEN
from worlds.directory import Directory
from worlds.models import EventType, Node

MAX_COMPARED = 100  # An item is compared with so many of the latest, for its words.
ALWAYS_SHOWN = (Part.RECENT, Part.RELEVANT, Part.FORMATIVE, Part.FADED)  # These show even if empty.


@dataclass(frozen=True)
class Context:
    text: str
    tokens: int
    max_tokens: int
    included: list[Item]
    omitted: list[Item]  # These did not fit, or repeat another item.


def build_context(
    viewpoint: Viewpoint,
    situation: str,
    *,
    involved: Sequence[Node] = (),
    states: Sequence[str] | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    directory: Directory | None = None,
    in_view: frozenset[UUID] = frozenset(),
) -> Context:
    """Build the context for a character in a situation, within a token budget.

    `states` replace the character's current ones. Entries that are `in_view` are not repeated.
    """
    directory = directory or Directory(viewpoint.simulation)
    states = viewpoint.traits.states if states is None else states
    request = ContextRequest(viewpoint, situation, involved, directory, max_tokens, states, in_view)
    selector = MemorySelector(request)
    bonds, faded = relevant_bonds(request), gaps(request)
    stirred, matches, *others = selector.sources()
    best = matches[:DETAILED_MATCHES]
    facts, promises = FactSelector(request, selector.question, best, selector.company).select()
    # The sources take turns, so that a small budget holds the best of each. Facts are short.
    news = selector.news()
    sources = [stirred, facts[::2], matches, news[::3], news[1::3], news[2::3], facts[1::2]]
    sources += [promises, relevant_beliefs(request, best), relevant_skills(request, best)]
    sources += [[bond for bond in bonds if bond.is_wanted]]
    sources += [*others, selector.linked(best)]
    in_turn = [item for row in zip_longest(*sources) for item in row if item]
    # A fact that was told often goes before its memories, which then need not tell it again.
    settled = [fact for fact in facts if fact.is_wanted and _is_told_often(fact)]
    offered = [*stirred[:1], *settled, *in_turn, *bonds, *selector.background()]
    selector.link_restatements()
    link_updates(request, selector, [*facts, *promises])

    output = _ContextText(request, faded, max_tokens)
    omitted = [item for item in _updates_first(offered, set()) if not output.add(item)]
    return Context(text := output.text(), count_tokens(text), max_tokens, output.items, omitted)


def _is_told_often(item: Item) -> bool:
    return isinstance(item.source, Belief) and len(item.source.citations) >= OFTEN


def _updates_first(items: Sequence[Item], seen: set[UUID]) -> Iterator[Item]:
    for item in items:
        if item.id not in seen:
            seen.add(item.id)
            yield from _updates_first(item.updates, seen)
            yield item


class _ContextText:
    """Collects items within the budget. Each is one line, so user text cannot pose as a heading."""

    def __init__(self, request: ContextRequest, gaps: list[str], max_tokens: int) -> None:
        self.request, self.gaps = request, gaps
        self.phrases: dict[str, str] = request.lang.phrases["context"]
        self.items: list[Item] = []
        self.said: list[WordSequence] = []
        self.told: set[UUID] = set()  # These items are in the text, or said there by another.
        self.facts: set[tuple[UUID, bool]] = set()  # With True, no memory need tell it again.
        self.is_framed = True
        # A tiny budget goes to memories, not to headings over nothing.
        self.is_framed = 2 * count_tokens(self.text()) <= max_tokens
        self.room = max_tokens - count_tokens(self.text())
        self.headed = set(ALWAYS_SHOWN if self.is_framed else ())

    def add(self, item: Item) -> bool:
        """Add the item, in the fullest wording that there is room for."""
        if not all(update.id in self.told for update in item.updates):
            item.reasons.append(_("Outdated, and its update is left out"))
            return False
        if min(len(wording.split()) for wording in item.wordings) > self.room:
            return False
        saying = self._saying(item)
        if self._repeats_facts(item) or (
            saying and any(map(saying.repeats, self.said[-MAX_COMPARED:]))
        ):
            item.reasons.append(_("Repeats another memory"))
            self.told.add(item.id)
            return False
        heading = 0 if item.part in self.headed else count_tokens(f"\n\n{self.phrases[item.part]}")
        for wording in item.wordings:
            item.line = one_line(f"- {self.request.directory.spell_out(wording)}")
            item.tokens = count_tokens(item.line + "\n")
            if heading + item.tokens <= self.room:
                self.room -= heading + item.tokens
                self.items.append(item)
                self.headed.add(item.part)
                self.said += [saying] if saying else []
                self.told.add(item.id)
                is_settled = isinstance(item.source, Remembrance) or _is_told_often(item)
                self.facts.update((each.fact, is_settled) for each in item.statements)
                return True
        return False

    def _repeats_facts(self, item: Item) -> bool:
        """Tell whether a memory only states what another has, or what the facts have said."""
        if not (item.says_only_those and item.statements) or item.stirred_by or item.source.pinned:
            return False
        told_by = [True] if item.is_wanted else [True, False]
        return all(any((s.fact, way) in self.facts for way in told_by) for s in item.statements)

    def _saying(self, item: Item) -> WordSequence | None:
        """Return what the item says, to find repeats. Dreams and hearsay never count as repeats."""
        memory = item.source
        if not isinstance(memory, Remembrance) or item.is_veiled or item.stirred_by:
            return None
        is_seen = memory.event_type not in (EventType.TOLD, EventType.DREAMED)
        return WordSequence.of(memory.content, self.request.lang.code) if is_seen else None

    def text(self) -> str:
        title = self.phrases["title"].format(self.request.viewpoint.character.title)
        blocks = [f"=== {title} ==="] if self.is_framed else []
        for part in Part:
            here = sorted((item for item in self.items if item.part is part), key=lambda i: i.order)
            lines = [item.line for item in here]
            if self.is_framed and part in ALWAYS_SHOWN:
                lines = (self.gaps if part is Part.FADED else lines) or [self.phrases["nothing"]]
            if lines:
                blocks.append("\n".join([self.phrases[part], *lines]))
        return "\n\n".join(blocks)
