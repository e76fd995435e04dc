"""Compares a named chat with what is stored. Its client knows all of it, so nothing is guessed."""

from collections.abc import Sequence
from itertools import pairwise

from chats.sync.alignment import Pairs, aligned
from chats.sync.matches import Match, StoredLine

Signed = tuple[str, str]  # These are a line's mark and its speaker's slug.


def shared_start(lines: Sequence[Signed], live: Sequence[StoredLine]) -> int:
    """Return how many lines the two have in common before they first differ."""
    differing = (n for n, pair in enumerate(zip(lines, live, strict=False)) if not _is_same(*pair))
    return next(differing, min(len(lines), len(live)))


def differences(chat: int | None, lines: Sequence[Signed], stored: Sequence[StoredLine]) -> Match:
    """Return the edits, deletions and swipes that lead from the stored lines to these.

    No entry can be added in mid-chat. So after an inserted line, the rest is stored anew.
    """
    live = [line for line in stored if line.follows is None]
    aside = [line for line in stored if line.follows is not None][::-1]
    found = Match(chat, live)
    for (here, there), (next_here, next_there) in pairwise([(-1, -1), *_pairs(lines, live)]):
        missing, following = live[there + 1 : next_there], live[next_there]
        if not _bridge(found, lines[here + 1 : next_here], missing, aside, following.number):
            break
        _place(found, following)
    while len(found.path) < len(lines) and (
        back := _swiped_back(found, lines[len(found.path)], aside)
    ):
        _place(found, back)
    return found


def _pairs(lines: Sequence[Signed], live: Sequence[StoredLine]) -> Pairs:
    start = shared_start(lines, live)
    rest = aligned([mark for mark, _who in lines[start:]], [line.mark for line in live[start:]])
    later = ((start + here, start + there) for here, there in rest)
    return [
        *((n, n) for n in range(start)),
        *(p for p in later if _is_same(lines[p[0]], live[p[1]])),
    ]


def _bridge(
    found: Match,
    new: Sequence[Signed],
    missing: Sequence[StoredLine],
    aside: Sequence[StoredLine],
    before: int,
) -> bool:
    """Find a place for each new line between two known ones, and tell whether all have one."""
    unused = iter(missing)
    for mark, speaker in new:
        back = _swiped_back(found, (mark, speaker), aside)
        if back and back.number < before and not missing:
            _place(found, back)
            continue
        fitting = (n for n in unused if n.mark[0] == mark[0] and n.speaker in ("", speaker))
        if (old := next(fitting, None)) is None or not (old.turns or old.is_erased):
            return False
        found.edited[len(found.path)] = old
        _place(found, old)
    return True


def _swiped_back(found: Match, line: Signed, aside: Sequence[StoredLine]) -> StoredLine | None:
    """Return the line with these words that was set aside at this place, if there is one."""
    after = found.path[-1].number if found.path else 0
    return next((each for each in aside if each.follows == after and _is_same(line, each)), None)


def _place(found: Match, line: StoredLine) -> None:
    found.placed[len(found.path)] = line
    found.path.append(line)


def _is_same(line: Signed, stored: StoredLine) -> bool:
    return line[0] == stored.mark and stored.speaker in ("", line[1])
