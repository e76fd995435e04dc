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
        words = set(WORD.findall(plain(self.whole).replace("'s", "")))
        names = proper_names(prose, detect(prose, self.lang.code))
        return (
            bool(prose)
            and set(self.known_in(prose)) <= set(self.known_in(self.whole))
            and all(plain(name) in words for name in names)
            and set(_FIGURE.findall(prose)) <= set(_FIGURE.findall(self.whole))
            and all(map(self.has_quote, _QUOTED.findall(prose)))
        )

    def supports_text(
        self, prose: str, share: float = OWN_WORDS, *, states_facts: bool = True
    ) -> bool:
        """Tell whether at least `share` of the prose, names aside, is in the source's words."""
        used, own = self._terms(prose), self._terms(self.text)
        is_own = self.admits(prose) and bool(used) and len(used & own) >= share * len(used)
        return is_own and not (states_facts and self._departs_from(prose))

    def _departs_from(self, prose: str) -> bool:
        """Tell whether a sentence opens with an unknown name or negates its closest source."""
        theirs = [(self._terms(sentence), sentence) for sentence in sentences(self.text)]
        for sentence in sentences(prose):
            used, opening = self._terms(sentence), " ".join(WORD.findall(sentence)[:1])
            names = likely_names(opening, self.lang, set()) if self.lang.code == "en" else ()
            nearest = max(theirs, key=lambda pair: len(pair[0] & used))[1]
            is_denied = (bool(_denials(each, self.lang)) for each in (sentence, nearest))
            if len(set(is_denied)) > 1 or any(plain(n) not in plain(self.whole) for n in names):
                return True
        return False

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
            and self.supports_text(gist, states_facts=False)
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
