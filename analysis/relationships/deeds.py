"""What narration shows one character doing to another."""

import re
from functools import cache

from analysis.text.language import Language, WordList, lexicon, plain

_OUTCOMES = {
    ("kind", True): "was_kind",
    ("harsh", True): "was_harsh",
    ("kind", False): "helped",
    ("harsh", False): "harmed",
}


def deed_between(
    sentence: str, own: tuple[int, int], other: tuple[int, int], spoken: Language
) -> str:
    """The cue for a sentence that names both, at these spans, or nothing."""
    first, second = sorted([own, other])
    between, after = plain(sentence[first[1] : second[0]]), plain(sentence[second[1] :])
    # German, and Chinese with 被 or 把, put the verb after both.
    reach = between + " " + re.split(r"[,;，；]", after)[0] * (spoken.code != "en")
    reach = spoken.idioms.blank_out(reach)
    lists = _lists(spoken.code)
    if spoken.negations.occurs_in(reach) or spoken.hedges.occurs_in(reach):
        return ""
    if lists["together"].occurs_in(between) and len(between.split()) == 1 and len(between) < 6:
        return ""  # both of them did it, to someone else
    is_passive = any(not between[hit.end() :].strip() for hit in lists["by"].find(between))
    is_doer = (first == own) != is_passive
    manner = next((name for name in ("harsh", "kind") if lists[name].occurs_in(reach)), "")
    return _OUTCOMES.get((manner, is_doer), "")


@cache
def _lists(code: str) -> dict[str, WordList]:
    return {name: WordList(words) for name, words in lexicon(__package__, code)["deeds"].items()}
