"""The words in an index, and which of them are parts of which."""

from collections.abc import Iterable, Iterator

MIN_PART = 4  # letters in one part of a compound
MIN_REMAINDER = 3
MAX_WORD_LENGTH = 40


class Vocabulary:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._compounding: set[str] = set()
        self._listed = "\n"  # the long words, one to a line: a text is searched faster than a list
        self._unlisted: list[str] = []

    def learn(self, terms: Iterable[str], is_compounding: bool) -> tuple[str, ...]:
        """Returns the same terms, as the one copy of each that all memories share."""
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
        """No memory has it any more."""
        del self._known[term]
        self._compounding.discard(term)
        if _is_long(term):
            self._listed, self._unlisted = "", []

    def relatives(self, term: str) -> Iterator[str]:
        """Compounds that hold this term, and the parts that it is a compound of."""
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
        listed = self._listed
        end = 0
        while (found := listed.find(term, end)) >= 0:
            end = listed.find("\n", found)
            yield listed[listed.rfind("\n", 0, found) + 1 : end]


def _is_long(term: str) -> bool:
    return len(term) > MIN_PART and term.isalpha()
