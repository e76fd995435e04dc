"""Describes what a character has forgotten or distorted, without giving any of it away."""

from collections import Counter
from collections.abc import Iterator

from analysis.text.concepts import concept
from analysis.text.phrases import listing
from analysis.text.sentences import one_line
from characters.context.items import ContextRequest
from memories.constants import MemoryState
from memories.knowledge import forgotten_count, has_had_conditions, known
from memories.reactions import traumas
from memories.recall.cache import index_of
from memories.traits import CONDITIONS, Trait

MAX_CONDITIONS = 4


def gaps(request: ContextRequest) -> list[str]:
    lines = [*_by_time(request), *_by_traits(request), *_by_conditions(request)]
    return [one_line(f"- {line}") for line in lines]


def _by_time(request: ContextRequest) -> Iterator[str]:
    with index_of(request.viewpoint, request.directory) as index:
        compressed = int((index["is_compressed"] & index["is_held"]).sum())
    counts = {"forgotten": forgotten_count(request.viewpoint), "compressed": compressed}
    phrases = request.lang.phrases["context"]
    return (phrases[key].format(count) for key, count in counts.items() if count)


def _by_traits(request: ContextRequest) -> Iterator[str]:
    traits, phrases = request.viewpoint.traits, request.lang.phrases
    if traits.memory_quality != "average":
        yield phrases["traits"][traits.memory_quality]
    if traits.trauma_filter and traumas(request.viewpoint).exists():
        yield phrases["traits"][Trait.TRAUMA_FILTER]
    if traits.selective_memory:
        # A topic in the author's own words, such as "the affair", could be the secret itself.
        unnamed = phrases["traits"]["other_topics"]
        topics = (phrases["themes"].get(concept(t), unnamed) for t in traits.selective_memory)
        named = listing(list(dict.fromkeys(topics)), request.lang)
        yield phrases["traits"][Trait.SELECTIVE].format(named)


def _by_conditions(request: ContextRequest) -> Iterator[str]:
    if request.viewpoint.for_player or not has_had_conditions(request.viewpoint):
        return
    marked = known(request.viewpoint, with_forgotten=True).exclude(marks=[])
    counts = Counter(
        (mark["trait"], mark["cause"])
        for marks, state in marked.order_by("pk").values_list("marks", "state_then")
        for mark in marks
        # A blackout counts while the memory is gone, and a distortion while it is there.
        if mark["trait"] in CONDITIONS
        and (mark["trait"] == Trait.BLACKOUT) == (state == MemoryState.FORGOTTEN)
    )
    for (trait, state), count in counts.most_common(MAX_CONDITIONS):
        yield request.lang.phrases["traits"][trait].format(count=count, state=state)
