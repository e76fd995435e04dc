"""Decides whether a text is a screenplay, a stage play or neither."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from analysis.text.language import lexicon
from transfer.importers.screenplays import ENDINGS, Screenplay, without_notes
from transfer.importers.script_cues import Form
from transfer.importers.script_directions import is_bracketed, is_move
from transfer.importers.script_headings import FRAME
from transfer.importers.script_lines import StageScript
from transfer.importers.script_tokens import LONGEST_HEADING, LONGEST_USUAL_SPEECH, Kind

FEWEST_SPEECHES = 4
CUED = 0.6  # From this share of cued paragraphs, a text with no acts or entrances is a play.
NARRATED = 0.4  # From this share of speeches with reported dialogue, they are chapters.


class Script(NamedTuple):
    layout: Screenplay | StageScript
    prose: str  # This is the text to read if it is no play.
    unprinted: int = 0  # This counts the notes that the layout lacks.
    is_fountain: bool = False

    @property
    def cues(self) -> Counter[str]:
        return self.layout.cues


def script_in(text: str, ending: str = "") -> Script:
    """Lay a text out as a script. Outside Fountain, "[[…]]" within a line may be a wiki link."""
    printed, count = without_notes(text)
    screenplay, is_fountain = Screenplay(printed), ending in ENDINGS
    if screenplay.is_evident or (is_fountain and screenplay.cues):
        return Script(screenplay, printed, count, is_fountain=True)
    if is_fountain:
        return Script(StageScript(printed), printed, count, is_fountain=True)
    printed, count = without_notes(text, within_lines=False)
    return Script(StageScript(printed), text, count)


def is_play(script: Script) -> bool:
    layout = script.layout
    if isinstance(layout, Screenplay):
        return True
    if len(layout.cues) < 2 or _narrated_share(layout) >= NARRATED:
        return False
    # In a novel whose chapters are headed by names, each "speech" would run for pages.
    speech = sum(map(len, layout.page.lines[_start(layout) :])) / layout.cues.total()
    repeated = sum(count for count in layout.cues.values() if count > 1)
    if repeated < min(FEWEST_SPEECHES, max(2, len(layout.page.lines) // 4)):
        is_directed = _is_staged(layout) or _has_direction(layout)
        return is_directed and speech <= LONGEST_USUAL_SPEECH and _cued_share(layout) >= CUED
    if _is_staged(layout):
        return speech <= LONGEST_USUAL_SPEECH
    return speech <= LONGEST_USUAL_SPEECH / 5 and _cued_share(layout) >= CUED


def _start(script: StageScript) -> int:
    """Return the line of the first act, so that a long preface counts as nobody's speech."""
    acts = (n for n, heading in script.headings.items() if heading[0].kind is Kind.ACT)
    return min(next(acts, 0), *script.cue_lines)


def _is_staged(script: StageScript) -> bool:
    """Look for acts or entrances. A novel has a prologue too, and may begin a line with "Exit"."""
    if any(not FRAME.match(heading[0].text) for heading in script.headings.values()):
        return True
    names = tuple(cue.split()[-1].lower() for cue in script.cues)
    moves = (re.findall(r"\w+", line.lower()) for line in script.page.lines if _only_moves(line))
    return any(len(words) < 3 or any(w.startswith(names) for w in words) for words in moves)


def _only_moves(line: str) -> bool:
    is_short = len(line) <= LONGEST_HEADING and is_move(line)
    return is_short and re.search(r"(?i)\b(?:enter|exit|exeunt|manen?t)\b", line) is not None


def _has_direction(script: StageScript) -> bool:
    """Tell whether a line in brackets names one of the speakers."""
    directed = " ".join(filter(is_bracketed, script.page.lines)).lower()
    return any(name.lower() in directed for name in script.cues)


def _narrated_share(script: StageScript) -> float:
    """Return the share of speeches that quote someone and say who spoke, as chapters do."""
    lines = script.page.lines
    speeches = [" ".join(lines[a:b]) for a, b in pairwise([*script.cue_lines, len(lines)])]
    return sum(bool(_reported().search(speech)) for speech in speeches) / len(speeches)


def _cued_share(script: StageScript) -> float:
    """Return the share of paragraphs that are a heading or a direction, or begin with a cue."""
    page = script.page
    filled = [n for n, line in enumerate(page.lines) if line and n not in script.notes]
    opening = [n for n in filled if page.opens(n)]
    inline = sum(cue.form is Form.INLINE for cue in script.cue_lines.values())
    is_by_line = 8 * len(opening) <= len(filled) and 2 * inline > len(script.cue_lines)
    starts = filled if is_by_line else opening
    marked = script.cue_lines.keys() | script.headings.keys()
    count = sum(
        n in marked or page.lines[n][0] in "[(（_" or is_move(page.lines[n]) for n in starts
    )
    return count / max(1, len(starts))


@cache
def _reported() -> re.Pattern[str]:
    spaced = "|".join(
        v for code in ("en", "de") for v in lexicon("analysis.presence", code)["saying"].split()
    )
    chinese = "|".join(lexicon("analysis.presence", "zh")["saying"].split())
    return re.compile(
        rf"""[,.!?]["”“«»’'],? (?:\w+ ){{0,2}}(?:{spaced})\b|["“«»], (?:{spaced})\b"""
        rf"""|\b(?:{spaced})[,:] ["“„«»‘]|(?:{chinese})[：，][“「]"""
    )
