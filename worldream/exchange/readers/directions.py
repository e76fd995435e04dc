"""What a stage direction says of who comes, who goes and who can hear."""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import NamedTuple

from core.text.language import UNSPACED, plain
from core.text.sentences import sentences

_LEAVES = re.compile(
    r"\b(?:exit|exits|exeunt|dies|withdraws?|retires?|(?:borne|led|carried|taken) (?:off|out|away)"
    r"|(?:go(?:es)?|walks?|runs?|storms?|rush(?:es)?|hurr(?:y|ies)|steps?|slips?)"
    r" (?:out|off|away|outside|upstairs|into)"
    r"|leaves?(?= *(?:$|[^\w ])| (?:the room|with|by|through|and|\w+ly)\b)"
    r"|ab(?= *(?:$|[^\w ])| mit)|stirbt|geh(?:t|en) hinaus)\b|[下死][。.]?$|退场"
)
_ENTERS = re.compile(
    r"\b(?:(?:re-?)?enters?|appears?(?! to)|arrives?|returns?(?! (?:to|it|the)\b)"
    r"|(?:comes?|walks?|steps?|bursts?) (?:back|in)"
    r"|(?:tritt|treten) (?:\w+ ){0,4}(?:auf|ein|herein)|komm(?:t|en)|auftritt)\b|上[。.]?$|上场"
)
_ALL_BUT = re.compile(
    r"\b(?:all (?:but|except|save)|omnes (?:but|except)|manet|manent|bis auf|außer)\b"
)
_MANY = re.compile(r"\b(?:exeunt|they|all|both|omnes|alle|beide)\b|[同齐众]下")
_OTHERS = re.compile(r"& ?c\b|\betc\b|\b(?:others|the rest|train|attendants|gefolge)\b")
_ASIDE = re.compile(
    r"\b(?:aside|apart|whispers?|whispering|sotto voce|to (?:him|her|them)sel(?:f|ves)"
    r"|v\.? ?o\b|voice[- ]over|für sich|beiseite?|flüstert|flüsternd|leise zu)|旁白|独白|耳语"
)
_ALOUD = re.compile(r"^(?:aloud|laut|to|zu[mr]?)\b|^对")
_OFFSTAGE = re.compile(r"^(?:within|offstage|off|without|o\.? ?s\.?|draußen)$")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


class Act(Enum):
    ENTER = auto()
    LEAVE = auto()
    STAY = auto()  # and all others leave
    NOTHING = auto()


class Move(NamedTuple):
    act: Act
    who: list[str]
    is_many: bool = False
    has_others: bool = False  # more go than it names


class Roles:
    """Finds the parts in a direction, also by their kind: Senators are the First and the Second."""

    def __init__(self, names: Collection[str]) -> None:
        self.words = {name: _WORD.findall(plain(name)) for name in names}

    def named_in(self, text: str) -> list[str]:
        rest, found = f" {' '.join(_WORD.findall(plain(text)))} ", {}
        for name, words in sorted(self.words.items(), key=lambda pair: -len(pair[1])):
            if words and (at := rest.find(whole := f" {' '.join(words)} ")) >= 0:
                if not rest.startswith("s ", at + len(whole)):  # only something of theirs is meant
                    found[name] = at
                rest = rest.replace(whole, " " + "-" * (len(whole) - 2) + " ")
        for word in re.finditer(r"[^\W\d]{3,}", rest):
            one = re.sub("men$", "man", word[0]).removesuffix("s")
            bearers = [
                n for n, w in self.words.items() if w and (word[0] in (w[0], w[-1]) or w[-1] == one)
            ]
            is_ordinal = word[0] in ("first", "second", "third", "fourth", "the", "old", "young")
            found |= {n: word.start() for n in bearers if n not in found and not is_ordinal}
        return sorted(found, key=found.__getitem__)

    def moves(self, direction: str) -> Iterator[Move]:
        """In "Enter A. B", the second sentence goes on with the first."""
        act = Act.NOTHING
        for clause in (
            c for s in sentences(direction) for c in re.split(r"(?i)\b(?:as|then|while)\b", s)
        ):
            wording, who = plain(clause).strip(" _[]()（）"), self.named_in(clause)
            is_list = act is not Act.NOTHING and not re.search(
                r"\b\w+s\b(?<!ers)(?<!ants)", wording
            )
            if but := _ALL_BUT.search(wording):
                act, who = Act.STAY, self.named_in(wording[but.end() :])
            elif leaves := _LEAVES.search(wording):
                act, who = Act.LEAVE, self._leaving(wording, leaves, who)
            else:
                act = (
                    Act.ENTER
                    if _ENTERS.search(wording)
                    else act
                    if is_list and who
                    else Act.NOTHING
                )
            yield Move(act, who, bool(_MANY.search(wording)), bool(_OTHERS.search(wording)))

    def _leaving(self, wording: str, verb: re.Match[str], who: list[str]) -> list[str]:
        """In "A wounds B, and exit", B stays."""
        before = wording[: verb.start()]
        if re.search(r"\b(?:and|und) $", before):
            return self.named_in(before)[:1]
        return who


def is_aside(direction: str) -> bool:
    return _ASIDE.search(plain(direction)) is not None


def is_aloud(direction: str) -> bool:
    return _ALOUD.search(plain(direction)) is not None


def is_offstage(direction: str) -> bool:
    return _OFFSTAGE.search(plain(direction).strip(". ")) is not None


def has_listener(direction: str) -> bool:
    return re.search(r"\b(?:to|zu) (?:him|her|them|ihm|ihr)\b", plain(direction)) is not None
