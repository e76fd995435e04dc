"""Tells which language a text is in, with py3langid."""

import re
from functools import cache
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from analysis.text.language import CODES, HAN, Language, language, plain

OTHER = "other"
SAMPLE = 400  # characters
CONFIDENT = 0.7  # The least share that one of the known languages must have among them.
FOREIGN = 0.001  # A text is in another language if they have less probability than this together.
# The library tells these apart from the languages whose word lists serve them too.
VARIETIES = {"wuu": "zh", "yue": "zh", "pcm": "en"}

_HAN = re.compile(f"[{HAN}]")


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
    code = nearest if shares[nearest] >= CONFIDENT * known else _by_theme(sample) or default
    return Detected(OTHER if known < FOREIGN else code, language(code))


def detect(text: str, default: str) -> Language:
    """Return the rules by which to read a text."""
    return identify(text, default).rules


def _by_theme(text: str) -> str | None:
    """Guess the language from theme words, so that a death in a two-word text is still noticed."""
    wording = plain(text)
    themes = {code: language(code).themes.values() for code in ("en", "de")}
    codes = [code for code in themes if any(words.occurs_in(wording) for words in themes[code])]
    return codes[0] if len(codes) == 1 else None


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
