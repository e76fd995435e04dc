"""Makes the names of states, facts and topics comparable across languages."""

from functools import cache

from analysis.text.language import CODES, lexicon, plain


def name_key(name: str) -> str:
    """Return a key that ignores case and spacing. Punctuation counts: C is not C#."""
    return " ".join(plain(name).casefold().replace("_", " ").split())


def concept(name: str) -> str:
    """Translate a known name, so that `betrunken` and `醉酒` are both `drunk`. Keep any other."""
    key = name_key(name)
    return _concepts().get(key, key)


@cache
def _concepts() -> dict[str, str]:
    return {
        name_key(word): meaning
        for code in CODES
        for meaning, words in lexicon("analysis.text", code)["concepts"].items()
        for word in words.split()
    }
