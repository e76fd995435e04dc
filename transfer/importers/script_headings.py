"""Finds the headings of a play's acts and scenes, and the lines that close them."""

import re

from analysis.text.sentences import sentences
from transfer.importers.script_tokens import LONGEST_HEADING, Kind, Page, Token

LONGEST_PLACE = 80  # characters
_NTH = "first|second|third|fourth|fifth"
_COUNT = rf"(?:[IVXLC]+|\d+|(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|{_NTH}))\b"
_ORDINAL = r"(?:(?:erste|zweite|dritte|\w{3,14}te)[rs]?|\d+\.)"
FRAME = re.compile(r"(?:prologue|epilogue|induction)\.?$", re.IGNORECASE)
_ACT = re.compile(
    rf"(?:act|akt|aufzug) {_COUNT}|(?:{_ORDINAL}|{_NTH}) (?:akt|aufzug|act)\b|第.{{1,4}}幕"
    rf"|{FRAME.pattern}",
    re.IGNORECASE,
)
_SCENE = re.compile(
    rf"(?:scene|szene) {_COUNT}|{_ORDINAL} (?:s[zc]ene|auftritt|bild)\b|第.{{1,4}}[场景]"
    r"|场景 ?[\d一二三四五六七八九十]",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(?:(?:the |another |last |final |new |neue )?s[cz]ene|schauplatz|verwandlung|[场布]?景|地点)"
    r"[*_]{0,2}(?: ?[.:：—–][-—– *_]*| ?--+ ?| - |$)"
    r"|(?:the )?scene (?:changes|shifts|continues)\b",
    re.IGNORECASE,
)
_FIRST = re.compile(r"(?i)\b(?:i|1|one|first|erste[rs]?)\b|第[一1]幕")
_CLOSING = re.compile(
    r"(?i)(?:(?:the|slow|quick|der) )?(?:curtain|act[ -]drop|vorhang)(?: falls| fällt)?"
    r"|(?:the )?end(?: of (?:the )?(?:\w+ )?(?:act|scene|play)(?: \w+)?)?"
    r"|ende(?: des \w+ (?:akt|aufzug)e?s)?|finis|tableau|black ?out|inter(?:mission|val)"
    r"|幕落|落幕|幕|全?剧终"
)


def heading_at(page: Page, number: int) -> list[Token]:
    """Return the tokens of a line that is a heading, and none for any other line."""
    line = page.lines[number].strip("#*_ ")
    if setting := _setting(page, number):
        return setting
    if len(line) > LONGEST_HEADING:
        return []
    if (act := _ACT.match(line)) and (line[0].isupper() or not line.isascii()):
        rest = line[act.end() :].strip(" .,:-—")
        if _SCENE.match(rest):
            return [Token(Kind.ACT, act[0]), Token(Kind.SCENE, rest)]
        if not rest or line.isupper() or line[act.end() :].lstrip()[0] in ".:-–—":
            return [Token(Kind.ACT, line.rstrip("."))]
    return [Token(Kind.SCENE, line)] if _SCENE.match(line) and not line[0].islower() else []


def is_closing(page: Page, number: int) -> bool:
    """Tell whether a line only says that the curtain falls or that an act is over."""
    line = page.lines[number]
    is_set_off = line.isupper() or (page.opens(number) and not page.line(number + 1))
    return is_set_off and _CLOSING.fullmatch(line.strip("#*_[]()（）—-.。 ")) is not None


def act_key(heading: str) -> str:
    """Return the same key for "ACT I. A cellar" in the contents and "FIRST ACT" in the play."""
    act = _ACT.match(heading)
    name = act[0] if act else heading
    return "1" if _FIRST.search(name) else name.lower().rstrip(".")


def _setting(page: Page, number: int) -> list[Token]:
    """Split a setting into the sentence that names the scene and a direction."""
    line = page.lines[number].strip("#*_ ")
    if line.startswith(("[", "(", "（", "【")):
        line = line[1:].strip("])）】_ ")
    if not (mark := _SETTING.match(line)) or line[0].islower():
        return []
    is_set_off = page.opens(number) or mark[0].isupper() or not line.isascii()
    if not (is_set_off or re.match(r"\w+ ?[:.] ?\S", line)):  # A speech may begin a line so.
        return []
    place = next(iter(sentences(line[mark.end() :])), "")
    end = mark.end() + (len(place) if len(place) <= LONGEST_PLACE else 0)
    name, rest = re.sub("[*_]", "", line[:end]).strip(" :：。—–-"), line[end:].strip()
    return [Token(Kind.SETTING, name), *([Token(Kind.DIRECTION, rest)] if rest else [])]
