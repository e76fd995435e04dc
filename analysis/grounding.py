"""Checks what a language model wrote against the text that it was given."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from analysis.compression import likely_names
from analysis.significance import TriggerMatcher
from analysis.text.language import Language, plain
from analysis.text.language_detection import detect
from analysis.text.sentences import sentences
from analysis.text.tokens import count_tokens
from analysis.text.words import UNSPACED_RUN, WORD, normal_form, proper_names, terms

OWN_WORDS = 0.6  # This share of a summary's words must come from the source.
_FIGURE = re.compile(r"-?\d+(?:[.,:]\d+)*")
_QUOTED = re.compile(r'[“„"「«]([^“”„"「」«»]{2,})[”“"」»]')


class SourceText:
    """The text given to a model. `known_in` finds nodes, and `also` lists other allowed names."""

    def __init__(
        self,
        text: str,
        code: str,
        known_in: Callable[[str], Iterable[Hashable]] = lambda text: (),
        also: Iterable[str] = (),
    ) -> None:
        self.text, self.lang, self.known_in = text, detect(text, code), known_in
        self.whole = "\n".join([text, *also])

    def has_quote(self, quote: str) -> bool:
        wanted = normal_form(quote)
        if UNSPACED_RUN.search(wanted):
            return len(wanted) > 1 and wanted in self._normal
        return len(wanted) > 2 and f" {wanted} " in f" {self._normal} "

    def has_cue(self, cue: str) -> bool:
        is_telling = bool(terms(cue, self.lang)) and not cue.startswith("@")
        return is_telling and TriggerMatcher(self.text, self.lang, ()).fires(cue)

    def admits(self, prose: str) -> bool:
        """Tell whether the prose adds no name, figure or quote that the source lacks."""
        return self._adds_no_particulars(prose) and all(map(self.has_quote, _QUOTED.findall(prose)))

    def has_no_stranger(self, prose: str) -> bool:
        """Tell whether it admits the prose, and no sentence opens with an unknown name."""
        openings = (" ".join(WORD.findall(sentence)[:1]) for sentence in sentences(prose))
        names = (name for each in openings for name in likely_names(each, self.lang, set()))
        is_known = self.lang.code != "en" or all(plain(n) in plain(self.whole) for n in names)
        return is_known and self.admits(prose)

    def _adds_no_particulars(self, prose: str) -> bool:
        words = set(WORD.findall(plain(self.whole).replace("'s", "")))
        names = proper_names(prose, detect(prose, self.lang.code))
        return (
            bool(prose)
            and set(self.known_in(prose)) <= set(self.known_in(self.whole))
            and all(plain(name) in words for name in names)
            and set(_FIGURE.findall(prose)) <= set(_FIGURE.findall(self.whole))
        )

    def supports_text(
        self, prose: str, share: float = OWN_WORDS, *, states_facts: bool = True
    ) -> bool:
        """Tell whether at least `share` of the prose, names aside, is in the source's words."""
        is_own = self.admits(prose) and self._has_own_words(prose, share)
        return is_own and not (states_facts and self._departs_from(prose))

    def _has_own_words(self, prose: str, share: float) -> bool:
        used = self._terms(prose)
        return bool(used) and len(used & self._terms(self.text)) >= share * len(used)

    def _departs_from(self, prose: str) -> bool:
        """Tell whether a sentence opens with an unknown name or negates its closest source."""
        theirs = [(self._terms(sentence), sentence) for sentence in sentences(self.text)]
        for sentence in sentences(prose):
            used = self._terms(sentence)
            nearest = max(theirs, key=lambda pair: len(pair[0] & used))[1]
            is_denied = (bool(_denials(each, self.lang)) for each in (sentence, nearest))
            if len(set(is_denied)) > 1:
                return True
        return not self.has_no_stranger(prose)

    def _terms(self, text: str) -> set[str]:
        return set(terms(text, self.lang)) - self._names

    @cached_property
    def _names(self) -> set[str]:
        return set(terms(self.whole.removeprefix(self.text), self.lang))

    def is_summarised_by(self, gist: str) -> bool:
        """Tell whether the gist is shorter and keeps the names, numbers and negations."""
        lower_case = {word for word in WORD.findall(self.text) if word.islower()}
        names = likely_names(self.text, self.lang, lower_case)
        return (
            count_tokens(gist) < count_tokens(self.text)
            and self._adds_no_particulars(gist)  # It shortens speech too, so its quotes may differ.
            and self._has_own_words(gist, OWN_WORDS / 2)
            and set(self.known_in(self.text)) <= set(self.known_in(gist))
            and all(plain(name) in plain(gist) for name in names)
            and _numbers(gist, self.lang) == _numbers(self.text, self.lang)
            and _denials(gist, self.lang) == _denials(self.text, self.lang)
        )

    @cached_property
    def _normal(self) -> str:
        return normal_form(self.text)


def _numbers(text: str, lang: Language) -> set[str]:
    wording = lang.idioms.blank_out(plain(text))
    return {*_FIGURE.findall(wording), *(hit[0] for hit in lang.numbers.find(wording))}


def _denials(text: str, lang: Language) -> int:
    wordings = (lang.idioms.blank_out(plain(sentence)) for sentence in sentences(text))
    return sum(1 for wording in wordings for _hit in lang.negations.find(wording))
