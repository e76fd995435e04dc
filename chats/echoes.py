"""Strips a context that was pasted into a chat, as it would make memories of memories."""

import re
from functools import cache

from analysis.text.language import CODES, language, lexicon
from characters.context.builder import ALWAYS_SHOWN
from characters.context.items import Part


def without_echoes(text: str) -> str:
    telltale, heading = _patterns()
    if not telltale.search(text):
        return text
    return re.sub(r"</?mind>", "", heading.sub("", text.replace("\r\n", "\n"))).strip()


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return one pattern that detects a context, and one that matches each of its sections."""
    titles, usual, others = [], [], []
    for code in CODES:
        own = language(code).phrases["context"]
        bond = lexicon("relations", code)["phrases"]["prompt"]
        titles += [f"=== {own['title']} ===", f"=== {bond['title']} ==="]
        usual += [own[part] for part in ALWAYS_SHOWN]
        others += [own[part] for part in Part]
        others += [text for text in bond.values() if str(text).endswith((":", "："))]

    def any_of(phrases: list[str]) -> str:
        return "|".join(re.sub(r"\\{\w*\\}", ".{1,200}?", re.escape(each)) for each in phrases)

    block = rf"(?:{any_of(titles)})|^(?:{any_of(others)})$(?:\n.+)*"
    return re.compile(any_of(titles + usual)), re.compile(block, re.MULTILINE)
