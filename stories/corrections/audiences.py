"""Tells the entries of a scene that all could hear from those that were for a few."""

from collections.abc import Hashable, Sequence, Set

USUAL_SHARE = 5  # The usual audience is the largest that at least one entry in this many has.


def private_entries(audiences: Sequence[Set[Hashable]]) -> list[bool]:
    """Return for each entry, given by its witnesses, whether it is kept from a newcomer.

    A long letter or confidence can outnumber the rest of its scene. So an entry is also private
    if one person has it to themselves, or if it leaves out people who hear both before and after.
    """
    if not audiences:
        return []
    sizes = sorted(map(len, audiences), reverse=True)
    usual = max(sizes[(len(sizes) - 1) // USUAL_SHARE], min(sizes[0], 2))
    before, after = _follows_a_wider_one(audiences), _follows_a_wider_one(audiences[::-1])[::-1]
    return [len(each) < usual or (before[n] and after[n]) for n, each in enumerate(audiences)]


def _follows_a_wider_one(audiences: Sequence[Set[Hashable]]) -> list[bool]:
    seen: set[frozenset[Hashable]] = set()
    found = []
    for audience in map(frozenset, audiences):
        found.append(any(audience < earlier for earlier in seen))
        seen.add(audience)
    return found
