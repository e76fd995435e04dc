"""Decides which entries of a scene belong to a character who is split off from another."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import Flag, auto

_QUOTED = re.compile(r'[“„"「『«»][^”“"」』«»]*(?:[”“"」』«»]|$)|‘.*?(?:’(?!\w)|$)', re.DOTALL)


class Named(Flag):
    """Which of the two characters a text names."""

    NEITHER = 0
    OLD = auto()
    NEW = auto()


def narration_in(text: str, *, is_dialog: bool) -> str:
    """Return what is outside quotation marks. Dialog without any is all speech."""
    told, quotations = _QUOTED.subn(" … ", text)
    return "" if is_dialog and not quotations else told


def owners(narrated: Sequence[Named], spoken: Sequence[Named]) -> list[Named]:
    """Return whose each entry is. Anything but one of the two characters means it is unclear.

    The nearest narration decides, because people also speak of those who are not there. Without
    any, the names that others say decide only if they agree throughout the scene.
    """
    if naming := [number for number, named in enumerate(narrated) if named]:
        return [_nearest(narrated, naming, number) for number in range(len(narrated))]
    said = Named.NEITHER
    for named in spoken:
        said |= named
    return [said] * len(spoken)


def _nearest(narrated: Sequence[Named], naming: list[int], number: int) -> Named:
    position = bisect_left(naming, number)
    around = naming[max(0, position - 1) : position + 1]
    distance = min(abs(other - number) for other in around)
    nearest = [narrated[other] for other in around if abs(other - number) == distance]
    return nearest[0] | nearest[-1]
