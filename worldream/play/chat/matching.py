"""Places a client's window of history in the chats that are stored, by its lines alone."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

USER, CHARACTER, NARRATOR = "u", "a", "s"  # how a line's mark begins
MOST_TAKEN_BACK = 8  # lines. More than that are missing because they were hidden, or left behind
MOST_FLOATING = 2  # lines that a client puts at the end of every request

Pairs = list[tuple[int, int]]  # a line's position in the window, and in the stored chat


class Stored(NamedTuple):
    mark: str
    turns: list[int]
    is_whole: bool = True  # the author has deleted no part of it


@dataclass
class Match:
    """Lines of the window are given by position."""

    scene: int | None = None
    is_branch: bool = False  # it leaves a stored chat at an earlier line, and that chat stays
    placed: dict[int, Stored] = field(default_factory=dict)
    edited: dict[int, Stored] = field(default_factory=dict)
    gone: list[Stored] = field(default_factory=list)

    @property
    def only_adds(self) -> bool:
        return not (self.edited or self.gone or self.is_branch)

    @property
    def first_new(self) -> int:
        return max(self.placed, default=-1) + 1


def match(
    marks: Sequence[str], chats: Mapping[int, Sequence[Stored]], theirs: Container[int]
) -> Match:
    """`theirs` are the chats that the character who is to answer has been in."""
    ranked, latest = [], max((lines[-1].turns[-1] for lines in chats.values()), default=0)
    for scene, lines in chats.items():
        stored, last_turn = [line.mark for line in lines], lines[-1].turns[-1]
        pairs = _without_floating(_aligned(marks, stored), marks, len(stored))
        if _is_same_chat(marks, stored, pairs, last_turn == latest, scene in theirs):
            reach = max((n for n, _there in pairs if marks[n][0] == USER), default=-1)
            ranked.append((reach, scene in theirs, last_turn, scene, pairs))
    if not ranked:
        return Match()
    *_rank, scene, pairs = max(ranked)
    return _differences(scene, marks, chats[scene], pairs)


def _is_same_chat(
    window: Sequence[str], stored: Sequence[str], pairs: Pairs, is_latest: bool, is_theirs: bool
) -> bool:
    asked, opened = _first_question(window), _first_question(stored)
    spoken = [(here, there) for here, there in pairs if window[here][0] != NARRATOR]
    if not spoken or spoken[-1][1] < min(opened, len(stored) - 1):
        return False  # many chats begin with the same greeting
    here, there = pairs[-1]
    if min(here, there) + 1 - len(pairs) >= len(spoken):
        return False  # they differ in more than they share
    if window[0][0] == CHARACTER and pairs[0][0] == 0 and pairs[0][1] > opened:
        return True  # it has slid to a reply, and replies are seldom alike
    is_opening = all(mark[0] != CHARACTER for mark in window[asked:])
    has_gone_on = any(mark[0] == USER for mark in stored[there + 1 :])
    if is_opening and (has_gone_on or not is_theirs):
        return False  # many begin with the same first words too
    # A lone "Yes." could be from any chat, unless it is where one begins or has stopped.
    is_at_an_end = spoken[0] in [(asked, opened), (asked, len(stored) - 1)]
    return len(spoken) > 1 or is_at_an_end or (is_latest and len(pairs) == len(stored))


def _first_question(marks: Sequence[str]) -> int:
    return next((n for n, mark in enumerate(marks) if mark[0] == USER), len(marks))


def _without_floating(pairs: Pairs, window: Sequence[str], count: int) -> Pairs:
    """New lines cannot be stored before one that always comes last, so it is stored anew."""
    for size in range(1, min(MOST_FLOATING + 1, len(pairs))):
        (here, there), (next_here, next_there) = pairs[-size - 1], pairs[-size]
        new = sum(mark[0] != NARRATOR for mark in window[here + 1 : next_here])
        is_last = (next_here + size, next_there + size) == (len(window), count)
        if is_last and new > next_there - there - 1:
            return pairs[:-size]
    return pairs


def _differences(scene: int, marks: Sequence[str], lines: Sequence[Stored], pairs: Pairs) -> Match:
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


def _aligned(window: Sequence[str], stored: Sequence[str]) -> Pairs:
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
