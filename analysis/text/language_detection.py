"""Tells which language a text is in, with py3langid."""

import re
from functools import cache
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from analysis.text.language import CODES, HAN, Language, language

OTHER = "other"
SAMPLE = 400  # characters
CONFIDENT = 0.7  # The least share that one of the known languages must have among them.
FOREIGN = 0.001  # A text is in another language if they have less probability than this together.
UNLIKELY = 0.01  # Below this probability, a text is not in its world's language.
# The library tells these apart from the languages whose word lists serve them too.
VARIETIES = {"wuu": "zh", "yue": "zh", "pcm": "en"}

_HAN = re.compile(f"[{HAN}]")
_LETTER, _LATIN = re.compile(r"[^\W\d_]"), re.compile("[A-Za-zÀ-ɏ]")
_LOWER_CASE = re.compile(r"\b[a-zß-ÿ]{2,}\b")


class Detected(NamedTuple):
    code: str  # One of CODES, or OTHER.
    rules: Language  # For another language, these are the rules of the nearest that has any.


def identify(text: str, default: str) -> Detected:
    """Return a text's language, or the default if the text is too short to tell."""
    sample = text[:SAMPLE]
    if default == "zh" and not _HAN.search(sample):
        default = "en"
    shares = dict.fromkeys(CODES, 1e-30)
    for label, probability in _identifier().rank(sample):
        if (code := VARIETIES.get(label, label)) in shares:
            shares[code] += probability
    nearest, known = max(shares, key=shares.__getitem__), sum(shares.values())
    code = nearest if shares[nearest] >= CONFIDENT * known else default
    return Detected(OTHER if known < FOREIGN or code not in CODES else code, language(code))


def detect(text: str, default: str) -> Language:
    """Return the rules by which to read a text."""
    return identify(text, default).rules


def reading_language(text: str, usual: str) -> str:
    """Return the usual language, unless the text is clearly in another. This may be OTHER.

    Another language can mean another model, so names and slang must not be taken for one.
    """
    sample, code = text[:SAMPLE], usual
    is_latin = 2 * len(_LATIN.findall(sample)) >= len(letters := _LETTER.findall(sample))
    is_telling = len(_LOWER_CASE.findall(sample)) > 1 if is_latin else len(letters) > 3
    if is_telling:
        ranked = [(VARIETIES.get(label, label), p) for label, p in _identifier().rank(sample)]
        own, (likeliest, share) = sum(p for label, p in ranked if label == usual), ranked[0]
        code = likeliest if own < (3 * UNLIKELY if share > 0.5 else UNLIKELY) else usual
    return code if code in CODES else OTHER


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
