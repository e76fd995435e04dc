"""Places a client's window of history in the chats that are stored, by its lines alone."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

USER, CHARACTER, NARRATOR = "u", "a", "s"  # how a line's mark begins
MOST_TAKEN_BACK = 8  # lines. More than that are missing because they were hidden, or left behind
DISTINCTIVE = 60  # characters, from which a line is not said twice by chance


class Stored(NamedTuple):
    mark: str
    turns: list[int]


@dataclass
class Match:
    """Lines of the window are given by position."""

    scene: int | None = None
    is_branch: bool = False  # it leaves a stored chat at an earlier line, and that chat stays
    placed: dict[int, Stored] = field(default_factory=dict)
    edited: dict[int, Stored] = field(default_factory=dict)
    gone: list[Stored] = field(default_factory=list)

    @property
    def first_new(self) -> int:
        return max(self.placed, default=-1) + 1


def match(
    marks: Sequence[str],
    lengths: Sequence[int],
    chats: Mapping[int, Sequence[Stored]],
    theirs: Container[int],
) -> Match:
    """`theirs` are the chats that the character who is to answer has been in."""
    asked = next((n for n, mark in enumerate(marks) if mark[0] == USER), len(marks))
    is_opening = all(mark[0] != CHARACTER for mark in marks[asked:])
    ranked, latest = [], max((lines[-1].turns[-1] for lines in chats.values()), default=0)
    for scene, lines in chats.items():
        pairs = _aligned(marks, [line.mark for line in lines])
        is_just_begun = len(pairs) == len(lines) and lines[-1].turns[-1] == latest
        sure = [n for n, _there in pairs] if is_just_begun else _sure(pairs, lengths, asked, lines)
        if not sure or sure[-1] < asked:
            continue  # many chats begin with the same greeting
        has_gone_on = any(line.mark[0] == USER for line in lines[pairs[-1][1] + 1 :])
        if is_opening and (has_gone_on or scene not in theirs):
            continue  # and with the same first words
        reach = max((n for n in sure if marks[n][0] == USER), default=-1)
        ranked.append((reach, scene in theirs, lines[-1].turns[-1], scene, pairs))
    if not ranked:
        return Match()
    *_rank, scene, pairs = max(ranked)
    return _differences(scene, marks, chats[scene], pairs)


def _sure(
    pairs: Sequence[tuple[int, int]], lengths: Sequence[int], asked: int, lines: Sequence[Stored]
) -> list[int]:
    """A lone "Yes." could be from any chat, unless it is where one begins or has stopped."""
    together = set(pairs)
    ends = (next((n for n, line in enumerate(lines) if line.mark[0] == USER), 0), len(lines) - 1)
    return [
        here
        for here, there in pairs
        if not together.isdisjoint({(here - 1, there - 1), (here + 1, there + 1)})
        or lengths[here] >= DISTINCTIVE
        or (here == asked and there in ends)
    ]


def _differences(
    scene: int, marks: Sequence[str], lines: Sequence[Stored], pairs: list[tuple[int, int]]
) -> Match:
    found = Match(scene, placed={here: lines[there] for here, there in pairs})
    tail = lines[pairs[-1][1] + 1 :]
    if tail and max(len(tail), len(marks) - found.first_new) > MOST_TAKEN_BACK:
        found.is_branch = True
        return found
    # A window that begins later than the chat has only slid.
    start = [(-1, -1)] if pairs[0][0] == pairs[0][1] else []
    for (here, there), (next_here, next_there) in pairwise([*start, *pairs]):
        if len(missing := lines[there + 1 : next_there]) > MOST_TAKEN_BACK:
            continue
        fresh = list(range(here + 1, next_here))
        for line in missing:
            if (edit := next((n for n in fresh if marks[n][0] == line.mark[0]), None)) is not None:
                found.edited[edit], fresh = line, [n for n in fresh if n > edit]
            elif there >= 0:
                found.gone.append(line)
    found.gone += tail
    return found


def _aligned(window: Sequence[str], stored: Sequence[str]) -> list[tuple[int, int]]:
    """As difflib would, except that of two equal runs the one that was stored later wins."""
    places, wanted = defaultdict(list), set(window)
    for there, mark in enumerate(stored):
        if mark in wanted:
            places[mark].append(there)
    pairs, waiting = [], [(range(len(window)), range(len(stored)))]
    while waiting:
        mine, others = waiting.pop()
        best, runs = (0, 0, 0), dict[int, int]()
        for here in mine:
            near = places[window[here]][-len(window) - MOST_TAKEN_BACK :]
            runs = {there: runs.get(there - 1, 0) + 1 for there in near if there in others}
            best = max([best, *((size, there, -here) for there, size in runs.items())])
        if size := best[0]:
            here, there = -best[2], best[1]
            pairs += [(here - n, there - n) for n in range(size)]
            waiting += [
                (range(mine.start, here - size + 1), range(others.start, there - size + 1)),
                (range(here + 1, mine.stop), range(there + 1, others.stop)),
            ]
    return sorted(pairs)
