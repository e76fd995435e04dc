"""Reduces a text to its gist by leaving gaps in it. It never adds a word."""

import re
from collections.abc import Callable, Iterator, Sequence

from analysis.compression import split_units, weights_of
from analysis.meaning.rating import Rating
from analysis.text.language import Language, WordList, plain

GAP = "…"
Span = tuple[int, int]

_FIGURE = re.compile(r"(?<![\w@#-])\d+(?:[.,:/-]\d+)*(?:st|nd|rd|th)?(?![\w-])")
_CHINESE_FIGURE = re.compile(
    r"\d+(?:[.:]\d+)*|(?:星期|礼拜|周)[一二三四五六日天]"
    r"|第?[二两三四五六七八九十百千万][零一二两三四五六七八九十百千万]{0,20}"
    r"(?=[个枚把年月日天次人名位匹只条支块里步岁点件张艘两斤箱桶])"
)
_WHEREABOUTS = {
    "en": re.compile(
        r"\b(?:(?:believ|trust|interest|confid|laugh|look|star|glanc|shout|smil|aim)\w* \w+ \w+"
        r"|(?:in|at|inside|under|beneath|behind|beside|near) "
        r"((?:the|an?|his|her|their|my|your|our)(?: [\w'’-]+){1,3}?)(?=[.,;:!?]|$| and\b))"
    ),
    "de": re.compile(
        r"\b(?:(?:in|unter|hinter|neben) (?=de[mnr] |eine[mr]? )|(?:im|am|beim) )"
        r"((?:[a-zäöüß]+ ){0,3}[A-ZÄÖÜ][\w-]+)"
    ),
    "zh": re.compile(r"(?<![现正实存])在([^，。！？；、在]{1,16}[里下旁后前][面边]?)"),
}
_RUN_OF_GAPS = re.compile(f"{GAP}(?:[ ,-]*{GAP})+")


def blur(
    text: str, lang: Language, names_in: Callable[[str], Sequence[Span]], rating: Rating
) -> str:
    """Keep the weightier half of the sentences, without their figures, dates, looks and places.

    `names_in` finds the people and things that a sentence is about. They stay.
    """
    units = split_units(text)
    weights = weights_of(units, lang, [len(names_in(unit)) for unit in units], rating)
    ranked = sorted(units, key=dict(zip(units, weights, strict=True)).__getitem__, reverse=True)
    kept = set(ranked[: max(1, len(units) // 2)])
    # Without the sentence that denies it, a rumour would be remembered as a fact.
    kept.update(unit for unit in units if _denies(plain(unit), lang))
    gap = GAP + lang.phrases["space"]
    parts = (_with_gaps(unit, lang, names_in(unit)) if unit in kept else gap for unit in units)
    return _RUN_OF_GAPS.sub(GAP, "".join(parts)).strip()


def _denies(wording: str, lang: Language) -> bool:
    wording = lang.idioms.blank_out(wording)
    return lang.negations.occurs_in(wording) or lang.retractions.occurs_in(wording)


def _with_gaps(sentence: str, lang: Language, names: Sequence[Span]) -> str:
    parts, position = [], 0
    for start, end in sorted(_details(sentence, lang)):
        if not any(first < end and start < last for first, last in names):
            parts += [sentence[position:start], GAP]
            position = max(position, end)
    blurred = "".join([*parts, sentence[position:]])
    return blurred.replace(f"{GAP}.", GAP) if re.search(r"\w", blurred) else sentence


def _details(sentence: str, lang: Language) -> Iterator[Span]:
    for found in _WHEREABOUTS[lang.code].finditer(sentence):
        if found[1] and not lang.negations.occurs_in(found[1].lower()):
            yield found.span(1)
    figure = _CHINESE_FIGURE if lang.code == "zh" else _FIGURE
    yield from (found.span() for found in figure.finditer(sentence))
    yield from _listed(sentence, lang.times)
    # "Mr. Brown" is not a colour, and the German "gab acht" is not a number.
    looks = _listed(sentence, lang.looks)
    yield from (span for span in looks if not (span[0] and sentence[span[0]].isupper()))
    if lang.code != "zh":  # Chinese numerals are part of many ordinary words.
        counts = _listed(sentence, lang.numbers)
        yield from (s for s in counts if lang.code != "de" or sentence[s[1] : s[1] + 1] == " ")


def _listed(sentence: str, words: WordList) -> Iterator[Span]:
    lowered = "".join(letter.lower()[0] for letter in sentence)  # This keeps the length.
    # "No one" and "long ago" hold no detail.
    return (found.span() for found in words.find(lowered) if found[0] not in ("one", "ago"))
