"""Which memories have something in common."""

from collections import defaultdict

from core.text.words import UNSPACED_RUN
from memories.recall.index import Index

LINKS = 3


def associations(index: Index, remembrance_id: int, names: set[str]) -> list[int]:
    """The few memories that share the most uncommon words with this one, by id.

    `names` are those of its terms that only name someone or something.
    """
    if (slot := index.slot_of(remembrance_id)) is None:
        return []
    uncommon = min(50, max(4, index.size // 20))
    shared: dict[int, list[str]] = defaultdict(list)
    for term in index.terms[slot]:
        is_lone_character = len(term) == 1 and UNSPACED_RUN.match(term)
        if index.count(term) <= uncommon and not is_lone_character:
            for other in index.postings(term)[0].tolist():
                shared[other].append(term)
    # One word in common is chance, and so are any number of names.
    akin = [
        (-sum(map(index.rarity, found)), other)
        for other, found in shared.items()
        if other != slot and len(found) > 1 and not names.issuperset(found)
    ]
    return [int(index["id"][other]) for _score, other in sorted(akin)[:LINKS]]
