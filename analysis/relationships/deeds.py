"""Finds what narration shows one character doing to another."""

import re

from analysis.text.language import Language, plain, word_lists

_OUTCOMES = {
    ("kind", True): "was_kind",
    ("harsh", True): "was_harsh",
    ("kind", False): "helped",
    ("harsh", False): "harmed",
}


def deed_between(
    sentence: str, own: tuple[int, int], other: tuple[int, int], lang: Language
) -> str:
    """Return the cue for a sentence that names both characters at these spans, or ""."""
    first, second = sorted([own, other])
    between, after = plain(sentence[first[1] : second[0]]), plain(sentence[second[1] :])
    # German, and Chinese with 被 or 把, put the verb after both.
    reach = between + " " + re.split(r"[,;，；]", after)[0] * (lang.code != "en")
    reach = lang.idioms.blank_out(reach)
    lists = word_lists(__package__, lang.code, "deeds")
    if lang.negations.occurs_in(reach) or lang.hedges.occurs_in(reach):
        return ""
    if lists["together"].occurs_in(between) and len(between.split()) == 1 and len(between) < 6:
        return ""  # Both of them did it, to someone else.
    is_passive = any(not between[hit.end() :].strip() for hit in lists["by"].find(between))
    is_doer = (first == own) != is_passive
    manner = next((name for name in ("harsh", "kind") if lists[name].occurs_in(reach)), "")
    return _OUTCOMES.get((manner, is_doer), "")
