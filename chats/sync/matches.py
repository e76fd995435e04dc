"""Finds the stored chat that a client's window of history belongs to, by its lines alone.

A stored chat is a tree. Its live lines form one path, and each line that was set aside names the
line that it followed. The window is compared with every path, and the best fit wins.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from chats.sync.alignment import Pairs, aligned

USER, CHARACTER, NARRATOR = "u", "a", "s"  # A line's mark begins with one of these.
MOST_FLOATING = 2  # A client may put this many lines at the end of every request.
DEEPEST_FLOATING = 12  # It may keep a note up to this many messages before the end.
LEAST_SHARED = 4  # With this many shared lines, another opening is an edit and not a new chat.
MOST_PINNED = 4  # A client may keep this many lines at the start while it trims the middle.
REVISION_COST = 2  # Revising what is stored costs as much as two new lines.


class StoredLine(NamedTuple):
    id: int
    number: int
    mark: str
    turns: list[int]  # These are the numbers of its remaining entries.
    is_whole: bool = True  # The author has deleted and erased no part of it.
    follows: int | None = None  # Only a line that is set aside has this.
    is_erased: bool = False
    is_rewound: bool = False
    is_dormant: bool = False  # The chat page has set aside the entries of this live line.
    speaker: str = ""
    heard_by: Mapping[str, bool] = MappingProxyType({})


@dataclass
class Match:
    """How a window differs from its chat. Lines of the window are given by position."""

    chat: int | None = None
    live: list[StoredLine] = field(default_factory=list)  # This path was live before.
    path: list[StoredLine] = field(default_factory=list)  # This path will lead up to the new lines.
    placed: dict[int, StoredLine] = field(default_factory=dict)
    edited: dict[int, StoredLine] = field(default_factory=dict)
    moved: list[StoredLine] = field(default_factory=list)  # These go, as they have moved.

    @property
    def set_aside(self) -> list[StoredLine]:
        staying = {line.id for line in (*self.path, *self.moved)}
        return [line for line in self.live if line.id not in staying]

    @property
    def brought_back(self) -> list[StoredLine]:
        shown = {line.id for line in self.placed.values() if line.is_dormant}
        return [line for line in self.path if line.follows is not None or line.id in shown]

    @property
    def only_adds(self) -> bool:
        return not (self.edited or self.moved or self.set_aside or self.brought_back)

    @property
    def first_new(self) -> int:
        return max(self.placed, default=-1) + 1


def match(
    marks: Sequence[str],
    chats: Mapping[int, Sequence[StoredLine]],
    theirs: Container[int],
    *,
    is_group: bool,
    floating: Container[str] = (),
) -> Match:
    """Return the best match. `theirs` holds the chats that the addressed character has been in.

    `floating` has the marks of the instructions that the client moves along with the chat's end.
    """
    ranked, latest = [], max((lines[-1].id for lines in chats.values()), default=0)
    for chat, lines in chats.items():
        live = [line for line in lines if line.follows is None]
        for path in (live, *_branches(lines, set(marks))):
            stored = [line.mark for line in path]
            pairs = _with_refrain(aligned(marks, stored), marks, stored)
            sure = _without_chance(_without_replay(pairs, marks, path), marks, stored)
            is_same = _is_same_chat(marks, stored, sure, lines[-1].id == latest, chat in theirs)
            if not is_same or _starts_over(marks, path, sure):
                continue
            found = _differences(Match(chat, live), marks, path, sure, is_group=is_group)
            _find_moved(found, path, sure, pairs[len(sure) :], floating)
            if (path is live or found.brought_back) and not _opens_otherwise(found, marks):
                is_anothers = not (is_group or chat in theirs)
                cost = _cost(found, marks) + REVISION_COST * is_anothers
                ranked.append(((-cost, chat in theirs, lines[-1].id, path is live), found))
    return max(ranked, key=lambda each: each[0])[1] if ranked else Match()


def path_to(number: int, lines: Sequence[StoredLine]) -> list[StoredLine]:
    """Return the lines that lead up to one that is set aside, and that line."""
    aside = {line.number: line for line in lines if line.follows is not None}
    branch: list[StoredLine] = []
    while line := aside.pop(number, None):
        branch.insert(0, line)
        number = line.follows or 0
    return [line for line in lines if line.follows is None and line.number <= number] + branch


def _branches(lines: Sequence[StoredLine], shown: Container[str]) -> Iterator[list[StoredLine]]:
    """Yield the whole path to the end of each branch of which the window shows a line."""
    aside = {line.number: line for line in lines if line.follows is not None}
    for number in sorted(aside.keys() - {line.follows for line in aside.values()}):
        line = aside[number]
        while line.mark not in shown and line.follows in aside and line.follows < line.number:
            line = aside[line.follows]
        if line.mark in shown:
            yield path_to(number, lines)


def _with_refrain(pairs: Pairs, window: Sequence[str], stored: Sequence[str]) -> Pairs:
    """Pair a "Go on." right after the pinned opening with its latest copy, and not its first."""
    last = len(stored) - 1
    for count, (here, there) in enumerate(pairs[:MOST_PINNED]):
        is_refrain = window[here] == stored[last] and there < last
        is_all = all(window[later] == window[here] for later, _there in pairs[count:])
        if is_refrain and is_all and _first_question(window) < here < len(window) - 1:
            return [*pairs[:count], (here, last)]
    return pairs


def _starts_over(window: Sequence[str], path: Sequence[StoredLine], pairs: Pairs) -> bool:
    """Tell whether the user opens a new chat with the same words as a deleted one."""
    here, there = pairs[-1]
    is_opening = here == _first_question(window) == len(window) - 1
    is_first = there == _first_question([line.mark for line in path])
    return is_opening and is_first and not path[there].turns


def _without_replay(pairs: Pairs, window: Sequence[str], path: Sequence[StoredLine]) -> Pairs:
    """Unpair the last line if the client went back as far as a rewind and said it again."""
    if pairs and pairs[-1][0] == len(window) - 1 and window[-1][0] == USER:
        rest, before = path[pairs[-1][1] :], path[: pairs[-1][1]]
        is_rewound = all(line.is_rewound for line in rest)
        if len(rest) > 1 and is_rewound and before and not before[-1].is_rewound:
            return pairs[:-1]
    return pairs


def _without_chance(pairs: Pairs, window: Sequence[str], stored: Sequence[str]) -> Pairs:
    """Drop a last line or two that match although new lines come before them.

    Those could not be stored in mid-chat. It is a line that ends every request, or a coincidence.
    """
    for size in range(1, min(MOST_FLOATING + 1, len(pairs))):
        (here, there), (next_here, next_there) = pairs[-size - 1], pairs[-size]
        new = _speakers(window[here + 1 : next_here])
        missing = _speakers(stored[there + 1 : next_there])
        is_last, is_outnumbered = next_here + size == len(window), len(new) > size
        is_edit = new == missing and not is_outnumbered
        if new and not is_edit and (is_last or (is_outnumbered and not missing)):
            return pairs[:-size]
    return pairs


def _is_same_chat(
    window: Sequence[str], stored: Sequence[str], pairs: Pairs, is_latest: bool, is_theirs: bool
) -> bool:
    asked, opened = _first_question(window), _first_question(stored)
    spoken = [(here, there) for here, there in pairs if window[here][0] != NARRATOR]
    if not spoken or spoken[-1][1] < min(opened, len(stored) - 1):
        return False  # Many chats begin with the same greeting.
    here, there = pairs[-1]
    if min(here, there) + 1 - len(pairs) >= len(spoken):
        return False  # They differ in more than they share.
    if window[0][0] == CHARACTER and pairs[0][0] == 0 and pairs[0][1] > opened:
        return True  # The window has slid to a reply, and replies are seldom alike.
    is_opening = all(mark[0] != CHARACTER for mark in window[asked:])
    has_gone_on = any(mark[0] == USER for mark in stored[there + 1 :])
    if is_opening and (has_gone_on or not is_theirs):
        return False  # Many chats begin with the same first words too.
    # A lone "Yes." could be from any chat, unless it is where one begins or has stopped.
    is_at_an_end = spoken[0] in [(asked, opened), (asked, len(stored) - 1)]
    return len(spoken) > 1 or is_at_an_end or (is_latest and len(pairs) == len(stored))


def _differences(
    found: Match, marks: Sequence[str], path: Sequence[StoredLine], pairs: Pairs, *, is_group: bool
) -> Match:
    """Fill in the match. Lines missing before the last pair were trimmed, and stay on the path."""
    found.placed = {here: path[there] for here, there in pairs}
    # A window that begins later than the chat has only slid.
    start = [(-1, -1)] if pairs[0][0] == pairs[0][1] else []
    for (here, there), (next_here, next_there) in pairwise([*start, *pairs]):
        for roles in (USER + CHARACTER, NARRATOR):
            new = [n for n in range(here + 1, next_here) if marks[n][0] in roles]
            missing = [line for line in path[there + 1 : next_there] if line.mark[0] in roles]
            if [marks[n][0] for n in new] != [line.mark[0] for line in missing]:
                break  # Lines were trimmed here, so a new note has replaced none of them.
            found.edited |= zip(new, missing, strict=True)
    end = pairs[-1][1] + 1
    later = _speakers([line.mark for line in path[end:]])
    new_speakers = _speakers(marks[found.first_new :])
    takes_turns = not is_group or found.first_new <= MOST_PINNED
    # A reply cannot have replaced a question, but it can answer the last one.
    is_trimmed = takes_turns and later[:1] == later[-1:] == USER and new_speakers[:1] == CHARACTER
    found.path = list(path if is_trimmed else path[:end])
    return found


def _find_moved(
    found: Match, path: Sequence[StoredLine], pairs: Pairs, unsure: Pairs, floating: Container[str]
) -> None:
    """Find the stored lines that are now instructions, or that have moved behind new lines."""
    shown = {line.id for line in (*found.placed.values(), *found.edited.values())}
    moved = [line for line in found.live[-DEEPEST_FLOATING:] if line.mark in floating]
    if unsure and unsure[0][0] > found.first_new and unsure[0][1] == pairs[-1][1] + 1:
        moved += [path[there] for _here, there in unsure if path[there] not in moved]
    found.moved = [line for line in moved if line.id not in shown]
    found.path = [line for line in found.path if line not in found.moved]


def _opens_otherwise(found: Match, marks: Sequence[str]) -> bool:
    """Tell whether the window differs at or before the user's first line, and shares little."""
    opening = range(min(_first_question(marks) + 1, found.first_new))
    differs = any(n not in found.placed and marks[n][0] != NARRATOR for n in opening)
    shared = [line for line in found.placed.values() if line.mark[0] != NARRATOR]
    return differs and len(shared) < LEAST_SHARED and all(line.is_whole for line in shared)


def _cost(found: Match, marks: Sequence[str]) -> int:
    """Return how much has to be assumed for the window to belong to this chat."""
    unplaced = [marks[n] for n in range(found.first_new) if n not in found.placed]
    revisions = bool(_speakers(unplaced)) + bool(found.set_aside)
    return len(marks) - found.first_new + REVISION_COST * revisions


def _speakers(marks: Sequence[str]) -> str:
    """Return a letter for each spoken line, which says whose it is."""
    return "".join(mark[0] for mark in marks if mark[0] != NARRATOR)


def _first_question(marks: Sequence[str]) -> int:
    return next((n for n, mark in enumerate(marks) if mark[0] == USER), len(marks))
