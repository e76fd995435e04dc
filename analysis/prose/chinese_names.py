"""Finds the people of a Chinese text: the names that open a sentence in which someone speaks."""

import re
from collections import Counter
from functools import cache

from analysis.text.language import HAN, lexicon
from analysis.text.words import tagged_chinese

MOST_TRIED = 600
BOUND = 0.6  # A character that follows a name this often is part of it.
_FUNCTION_WORD = re.compile(
    "[的了着在也就又不是说道问曰答对笑他她我你这那一二三两众诸们便才还都把被和与很没地乃遂]"
)


def people_in(text: str) -> dict[str, list[str]]:
    """Return each full name, with the shorter names by which the text also calls its bearer."""
    found: dict[str, list[str]] = {}
    names = {_fullest(name, text) for name in _subjects(text)}
    for name in sorted(names, key=lambda name: (-len(name), -text.count(name), name)):
        if not any(full.endswith(name) for full in found):
            given = name[-2:] if len(name) > 2 and name.startswith(_surnames()) else ""
            is_free = all(given not in own for own in found.values())
            found[name] = (
                [given] if given and is_free and text.count(given) > text.count(name) else []
            )
    return found


@cache
def _surnames() -> tuple[str, ...]:
    return tuple(lexicon("analysis.presence", "zh")["surnames"].split())


def _subjects(text: str) -> set[str]:
    words = lexicon("analysis.presence", "zh")
    verbs = "|".join(words["saying"].split())
    speaking = re.findall(
        rf"(?<![{HAN}])(?=[^。！？“”\n]{{0,40}}?(?:{verbs})[{HAN}]{{0,3}}[：:，。])([{HAN}]{{2,4}})",
        text,
    )
    counts = Counter(run[:size] for run in speaking for size in (2, 3, 4) if len(run) >= size)
    tagged = Counter(word for word, tag in tagged_chinese(text) if tag.startswith("nr"))
    for name, count in tagged.items():  # Others must have a surname, and open some clause.
        if (
            count > 1
            and len(name) > 1
            and name.startswith(_surnames())
            and re.search(f"(?<![{HAN}]){name}", text)
        ):
            counts.update({name, name[:2]})
    names = {
        name
        for name, _count in counts.most_common(MOST_TRIED)
        if not (
            _FUNCTION_WORD.search(name)
            or name[1:] == "军"  # 曹军 is an army.
            or name.endswith("大")
            or re.match(words["times"], name)
        )
        and _is_whole(name, text)
        and _sounds_like_name(name, text)
    }
    longer = Counter[str]()
    for name in names:
        longer[name[:2]] += text.count(name) * (len(name) > 2)
    # Two characters are either the start of longer names, or a name with a word after it.
    starts = {name for name in names if 2 * longer[name] >= text.count(name)}
    return {name for name in names - starts if name[:2] not in names - starts - {name}}


def _is_whole(name: str, text: str) -> bool:
    """A whole name is followed by various characters, or by one that is no part of any name."""
    following = Counter(re.findall(rf"{name}(.?)", text))
    [(usual, count)] = following.most_common(1)
    is_bound = count >= BOUND * following.total() and re.match(f"[{HAN}]", usual)
    return following.total() > 1 and not (is_bound and not _FUNCTION_WORD.match(usual))


def _sounds_like_name(name: str, text: str) -> bool:
    tags = [tag for _word, tag in tagged_chinese(name)]
    if _fullest(name, text) != name or (len(tags) == 1 and tags[0].startswith("nr")):
        return True
    is_phrase = len(tags) == 1 or len(name) > 3 or 4 * text.count(name) < text.count(name[:2])
    return not is_phrase and name.startswith((*_surnames(), "小", "老", "阿"))


def _fullest(name: str, text: str) -> str:
    """Return a given name with its surname, if a sentence opens with both."""
    if len(name) > 2 or name.startswith(_surnames()):
        return name
    fuller = Counter(re.findall(rf"(?<![{HAN}])(?:{'|'.join(_surnames())}){name}", text))
    return next(
        (full for full, _count in fuller.most_common(1) if not _FUNCTION_WORD.search(full)), name
    )
