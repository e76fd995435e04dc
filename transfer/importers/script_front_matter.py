"""Finds what stands before a play: its title, its contents and the list of its cast."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from transfer.importers.script_cues import Cue, Form
from transfer.importers.script_directions import is_move, is_personal
from transfer.importers.script_headings import act_key
from transfer.importers.script_tokens import Kind, Page, Token

LONGEST_CAST = 300  # lines
_CAST = re.compile(
    r"(?i)(?:the )?(?:dramatis person(?:ae|æ)|(?:(?:list|cast) of )?(?:characters|persons)|cast)"
    r"(?: (?:of|in) the (?:play|drama)| represented)?|personen|(?:登场|剧中)?人物表?"
)


def cast_lines(page: Page, cues: Mapping[int, Cue], headings: Collection[int]) -> Iterator[int]:
    """Yield the numbers of the lines that list the cast under a heading that says so."""
    end, speakers = 0, {cue.name.lower() for cue in cues.values()}
    for number, line in enumerate(page.lines):
        is_title = number >= end and page.opens(number) and _CAST.fullmatch(line.strip("#*_.:： "))
        if is_title:
            end = _end_of_cast(page, number + 1, cues, headings, speakers)
            yield from range(number, end)


def _end_of_cast(
    page: Page, start: int, cues: Mapping[int, Cue], headings: Collection[int], speakers: set[str]
) -> int:
    """Find the end of the list, which is above the first cue of a part that it has named."""
    listed: list[set[str]] = []
    end = start
    for number in filter(page.line, range(start, start + LONGEST_CAST)):
        line, cue = page.lines[number], cues.get(number)
        if number in headings or line[0] in "[(（_" or is_move(line):
            break
        words = set(re.findall(r"\w+", (cue.name if cue else re.split("[,(]", line)[0]).lower()))
        if cue and (any(words <= entry for entry in listed) or _is_spoken(page, number, cue)):
            break
        is_short = not line.endswith((".", "。")) and len(words) <= 4
        is_named = re.match(r"[A-Z]{2}", line) or line.split(",")[0].lower() in speakers
        if cue or is_short or is_named or not page.opens(number):
            end = number + 1
        listed.append(words)
    return end


def _is_spoken(page: Page, number: int, cue: Cue) -> bool:
    return is_personal(page.line(number + 1) if cue.form is Form.ALONE else cue.text)


def start_of_play(tokens: Sequence[Token]) -> int:
    """Return the place of the first token that belongs to the play itself."""
    headings = [n for n, token in enumerate(tokens) if token.kind in (Kind.ACT, Kind.SCENE)]
    if headings and not is_performed(tokens[: headings[0]]):
        first, again = tokens[headings[0]], headings[0]
        if first.kind is Kind.ACT:  # A table of contents names the first act too.
            same = (n for n in headings[1:] if act_key(tokens[n].text) == act_key(first.text))
            again = next((n for n in same if tokens[n].kind is Kind.ACT), again)
        return headings[0] if is_performed(tokens[:again]) else again
    start = next((n for n, token in enumerate(tokens) if token.kind is Kind.CUE), 0)
    while start > 1 and tokens[start - 1].kind is Kind.DIRECTION:  # What sets the stage stays.
        start -= 1
    is_title = start == 1 and not (is_move(tokens[0].text) or _is_sentence(tokens[0]))
    return start if start > 1 or is_title else 0


def is_performed(tokens: Sequence[Token]) -> bool:
    """Tell whether someone speaks twice or after an entrance, as nobody in a cast list does."""
    spoken = Counter(token.text for token in tokens if token.kind is Kind.CUE)
    return max(spoken.values(), default=0) > 1 or any(
        a.kind is Kind.DIRECTION and is_move(a.text) and b.kind is Kind.CUE
        for a, b in pairwise(tokens)
    )


def _is_sentence(token: Token) -> bool:
    text = token.text
    is_closed = text.endswith((".", "]", ")", "。", "）"))
    return token.kind is Kind.DIRECTION and is_closed and not (text.isupper() or text.istitle())
