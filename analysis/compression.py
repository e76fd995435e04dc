"""Shortens a memory by leaving out whole sentences. It never rewrites one, so it cannot invent."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator

from analysis.meaning.rating import Rating
from analysis.text.language import Language, plain
from analysis.text.particulars import has_number
from analysis.text.sentences import open_quote, sentences
from analysis.text.tokens import count_tokens
from analysis.text.words import WORD, tagged_chinese

SHORT_ENOUGH = 50  # tokens
GIST, CORE = 0.5, 0.25  # These are the shares kept in medium-term and long-term memory.
DEED = 0.5

_INFLECTED = re.compile(r".{3,}(?:ly|ing|ed|[^aeiouy]s|lich|ig|isch|ung|keit|heit)")
_CHINESE_NAME_TAGS = ("nr", "ns", "nt", "nz")


def compress(
    text: str,
    lang: Language,
    share: float,
    known_names: Callable[[str], Iterable[Hashable]],
    rating: Rating,
) -> str:
    """Keep every name, number and negation, and then the weightiest sentences up to the share."""
    size = count_tokens(text)
    if size <= SHORT_ENOUGH or len(units := split_units(text)) < 2:
        return text
    lower_case = {word for word in WORD.findall(text) if word.islower()}
    names = [{*known_names(unit), *likely_names(unit, lang, lower_case)} for unit in units]
    weights = weights_of(units, lang, list(map(len, names)), rating)
    ranked = sorted(range(len(units)), key=lambda n: -weights[n])

    kept = {ranked[0], *(n for n, unit in enumerate(units) if _states_a_fact(unit, lang))}
    named = {name for n in kept for name in names[n]}
    for n in ranked:
        if not names[n] <= named:
            kept.add(n)
            named |= names[n]
    # The weightiest sentence is often kept for its names, and then the next deed must not be lost.
    kept.update(
        [n for n in ranked if n not in kept and weights[n] >= DEED * weights[ranked[0]]][:1]
    )
    room = share * size - sum(count_tokens(units[n]) for n in kept)
    for n in ranked:
        if n not in kept and (room := room - count_tokens(units[n])) >= 0:
            kept.add(n)
    return "".join(units[n] for n in sorted(kept)).strip()


def weights_of(units: list[str], lang: Language, names: list[int], rating: Rating) -> list[float]:
    """Score the units of a rated text, with so many names each. Deeds outrank the scenery."""
    stakes, weights = rating.by_sentence("".join(units)), []
    for unit, named in zip(units, names, strict=True):
        actors = min(2, named + len(list(lang.actors.find(plain(unit)))))
        turns = bool(actors) and lang.turns.occurs_in(plain(unit))
        weights.append(
            actors + 1.5 * turns + max(stakes.get(each.strip(), 0) for each in sentences(unit))
        )
    return weights


def split_units(text: str) -> list[str]:
    """Split a text into sentences, but keep a quotation whole so that it keeps its speaker."""
    pieces = sentences(text)
    units: list[str] = []
    quote = ""
    for piece in pieces:
        if quote:
            units[-1] += piece
        else:
            units.append(piece)
        quote = open_quote(piece, quote)
    return pieces if quote else units  # A mark that never closes is not a quotation.


def _states_a_fact(sentence: str, lang: Language) -> bool:
    wording = lang.idioms.blank_out(plain(sentence))
    return has_number(wording, lang) or lang.negations.occurs_in(wording)


def likely_names(unit: str, lang: Language, lower_case: set[str]) -> Iterator[str]:
    """Yield the words that look like names. A wrong guess only makes compression keep more."""
    yield from re.findall(r"@[-\w]+", unit)
    if lang.code == "zh":
        tagged = tagged_chinese(unit)
        words = (word for word, tag in tagged if tag.startswith(_CHINESE_NAME_TAGS) or tag == "eng")
        yield from (word for word in words if word not in lang.common_words)
        return
    for sentence in sentences(unit):
        words_here = [re.sub("['’]s$", "", word) for word in WORD.findall(sentence)]
        for position, word in enumerate(words_here):
            if word[0].isupper() and _is_name(word, words_here[:position], lang, lower_case):
                yield word


def _is_name(word: str, before: list[str], lang: Language, lower_case: set[str]) -> bool:
    lowered = plain(word)
    if lowered in lang.stopwords:
        return False
    if before and lang.code == "en":
        return True
    if lowered in lang.common_words or lowered in lower_case:
        return False
    if not before:
        return not _INFLECTED.fullmatch(lowered)
    # German capitalises every noun, but only a name goes without an article.
    for earlier in reversed(before[-3:]):
        if plain(earlier) in lang.determiners:
            return False
        if earlier[0].isupper() or plain(earlier) in lang.stopwords:
            break
    return True
