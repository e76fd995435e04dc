"""Finds the lines that a client's window and a stored chat have in common."""

from collections import defaultdict
from collections.abc import Sequence

Pairs = list[tuple[int, int]]  # Each is a line's position in the window and in the stored chat.


def aligned(window: Sequence[str], stored: Sequence[str]) -> Pairs:
    """Pair equal lines as difflib would, except that of two equal runs the later one wins."""
    places, wanted = defaultdict(list), set(window)
    for there, mark in enumerate(stored):
        if mark in wanted:
            places[mark].append(there)
    # A line that recurs very often is looked for only near the chat's start and end.
    reach = len(window) + 8
    near = {mark: sorted({*all_[:2], *all_[-reach:]}) for mark, all_ in places.items()}
    pairs, waiting = [], [(range(len(window)), range(len(stored)))]
    while waiting:
        mine, others = waiting.pop()
        best, runs = (0, 0, 0), dict[int, int]()
        for here in mine:
            found = (there for there in near.get(window[here], ()) if there in others)
            runs = {there: runs.get(there - 1, 0) + 1 for there in found}
            best = max([best, *((size, there, -here) for there, size in runs.items())])
        if size := best[0]:
            here, there = -best[2], best[1]
            pairs += [(here - n, there - n) for n in range(size)]
            waiting += [
                (range(mine.start, here - size + 1), range(others.start, there - size + 1)),
                (range(here + 1, mine.stop), range(there + 1, others.stop)),
            ]
    return sorted(pairs)
