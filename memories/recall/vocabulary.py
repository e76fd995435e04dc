"""The words in an index, and which of them are parts of which."""

from collections.abc import Iterable, Iterator

MIN_PART = 4  # A part of a compound has at least so many letters.
MIN_REMAINDER = 3
MAX_WORD_LENGTH = 40


class Vocabulary:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._compounding: set[str] = set()
        self._listed = "\n"  # The long words are lines of one text, which is faster to search.
        self._unlisted: list[str] = []

    def learn(self, terms: Iterable[str], is_compounding: bool) -> tuple[str, ...]:
        """Add the terms, and return the one copy of each string that all memories share."""
        shared = []
        for term in terms:
            if term not in self._known:
                self._known[term] = term
                if _is_long(term):
                    self._unlisted.append(term)
            shared.append(self._known[term])
        if is_compounding:
            self._compounding.update(shared)
        return tuple(shared)

    def forget(self, term: str) -> None:
        """Remove a term that no memory has any more."""
        del self._known[term]
        self._compounding.discard(term)
        if _is_long(term):
            self._listed, self._unlisted = "", []

    def relatives(self, term: str) -> Iterator[str]:
        """Yield the compounds that contain this term, and the parts that it is made of."""
        if len(term) < MIN_PART or not term.isalpha():
            return
        for other in self._words_containing(term):
            leads = len(term) > MIN_PART and other.startswith(term)
            if len(other) >= len(term) + MIN_REMAINDER and (leads or other in self._compounding):
                yield other
        for cut in range(MIN_REMAINDER, min(len(term), MAX_WORD_LENGTH) - MIN_REMAINDER + 1):
            for part in (term[:cut], term[cut:]):
                if len(part) >= MIN_PART and part in self._compounding:
                    yield part

    def _words_containing(self, term: str) -> Iterator[str]:
        if not self._listed:
            self._listed, self._unlisted = "\n", list(filter(_is_long, self._known))
        if self._unlisted:
            self._listed += "\n".join(self._unlisted) + "\n"
            self._unlisted = []
        listed, end = self._listed, 0
        while (found := listed.find(term, end)) >= 0:
            end = listed.find("\n", found)
            yield listed[listed.rfind("\n", 0, found) + 1 : end]


def _is_long(term: str) -> bool:
    return len(term) > MIN_PART and term.isalpha()
