"""Names that an author types for states, facts and topics, made comparable across languages."""

from functools import cache

from analysis.text.language import CODES, lexicon, plain


def name_key(name: str) -> str:
    """The same for two spellings of a name. Punctuation counts: C is not C#."""
    return " ".join(plain(name).casefold().replace("_", " ").split())


def concept(name: str) -> str:
    """`betrunken` and `醉酒` are both `drunk`. A name of the author's own stands for itself."""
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
