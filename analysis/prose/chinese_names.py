"""Finds the people of a Chinese text."""

import re
from collections import Counter

from analysis.text.language import HAN, lexicon
from analysis.text.words import tagged_chinese

MANNERS = "笑喜怒惊问答又大地乃遂叹就便才还也都"  # These stand between a name and its verb.
MOST_TRIED = 400


def people_in(text: str) -> dict[str, list[str]]:
    """Return each full name, with the given name by which the text also calls its bearer."""
    names = _names(text)
    surnames = tuple(lexicon("analysis.presence", "zh")["surnames"].split())
    found: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (-len(name), -text.count(name), name)):
        bearers = [full for full in found if full.endswith(name)]
        if not bearers:
            given = name[-2:] if len(name) > 2 and name.startswith(surnames) else ""
            is_used = given and text.count(given) > text.count(name) and not any(given in own for own in found.values())
            found[name] = [given] if is_used else []
        elif not any(name in own for own in found.values()):
            found[bearers[0]].append(name)
    return found


def _names(text: str) -> set[str]:
    """The tagger takes many a phrase for a name, so one must also speak or have a surname."""
    words = lexicon("analysis.presence", "zh")
    verbs, surnames = "|".join(words["saying"].split()), tuple(words["surnames"].split())
    tagged = Counter(word for word, tag in tagged_chinese(text) if tag.startswith("nr"))
    speaking = Counter(re.findall(rf"(?<![{HAN}])([{HAN}]{{2,3}}?)(?:{verbs})[：:，。]", text))
    repeated = (name for name, count in speaking.items() if count > 1)
    names = {name for name in repeated if not name.endswith(tuple(MANNERS))}
    for word, _count in tagged.most_common(MOST_TRIED):
        is_longer = word.startswith(surnames) and text.count(word[:2]) > 2 * text.count(word)
        name = word[:2] if is_longer and word[:2] not in surnames else word
        is_called = name.startswith(surnames) or name in speaking or f"“{name}" in text
        names |= {name} if len(name) > 1 and is_called and text.count(name) > 2 else set()
    # The tagger cuts a rare name in two, so a surname before a given name is looked for as well.
    for given in [name for name in names if len(name) == 2]:
        fuller = Counter(re.findall(rf"(?:{'|'.join(surnames)}){given}", text))
        names.update(name for name, count in fuller.most_common(1) if count > 1)
    nobody = re.compile(rf"[他她我你]|[一二三两众诸].?$|[军士人们]$|^(?:{words['times']})")
    names = {name for name in names if not nobody.search(name)}
    return {name for name in names if not any(_adds_a_word(name, other, text) for other in names)}


def _adds_a_word(name: str, other: str, text: str) -> bool:
    """Tell whether a name is only another one with a word after it, or the start of another."""
    if name == other:
        return False
    if name.startswith(other):
        return 2 * text.count(name) < text.count(other)
    return other.startswith(name) and 2 * text.count(other) >= text.count(name)
