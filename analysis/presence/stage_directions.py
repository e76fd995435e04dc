"""What a stage direction says of who comes, who goes and who can hear."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from analysis.heads.head import TokenEncoder
from analysis.presence import extras
from analysis.presence.messages import Message, Reader
from analysis.presence.people import People
from analysis.text.language import UNSPACED, plain
from analysis.text.sentences import sentences

# These are the theatre's fixed formulas. The head judges any other wording.
_LEAVES = re.compile(
    r"\b(?:exit|exits|exeunt|dies|(?:borne|led|carried|taken) (?:off|out|away)"
    r"|go(?:es)? (?:out|off|into)|vanish(?:es)?"
    r"|(?:leaves?|withdraws?|retires?)(?= *(?:$|[^\w ])| (?:with|by|through|and|\w+ly)\b)"
    r"|ab(?= *(?:$|[^\w ])| mit)|stirbt|geh(?:t|en) hinaus)\b|[下死][。.]?$|退场"
)
_VERB_FIRST = re.compile(r"exit|exeunt")
_GERMAN = re.compile(r"ab|stirbt|geh\w+ hinaus")
_ENTERS = re.compile(
    r"\b(?:(?:re-?)?enters?|comes? in|(?:tritt|treten) (?:\w+ ){0,4}(?:auf|ein|herein)|auftritt)\b"
    r"|上[。.]?$|上场"
)
_COVER = r"(?:arras|curtain|screen|hanging|tapestry|pillar|column|tree|bush|hedge|sofa|door)"
_HIDES = re.compile(
    r"\b(?:hides?|hiding|conceals?|concealing)"
    r"(?= *(?:$|[^\w ])| (?:\w+sel(?:f|ves)|behind|in|inside|under|among|and|again)\b)"
    r"(?<!of hiding)(?<!from hiding)"
    rf"|(?<!from )\bbehind (?:the|an?) (?:\w+ )?{_COVER}|\beavesdrop|\boverhear"
    r"|\blisten\w* (?:at|behind|from|unseen)\b|\b(?:stands?|steps?) (?:aside|apart|close)\b"
    r"|\b(?:withdraws?|retires?) (?:up|aside|apart|behind|to (?:the back|one side|a corner))\b"
    r"|\bretires?\b(?! (?:to|into|for|from|with|through|within)\b)"
    r"|\b(?:versteck|verb[ie]rg)(?:t|en) sich|\b(?:be)?lausch(?:t|en)|\bhinter (?:den|die|einen) "
    r"(?:vorhang|schirm|tapete|baum|säule)|[躲藏][在到进入身起于]|[偷窃]听"
)
# These say so only of someone who comes or goes.
_LISTENS = re.compile(r"\b(?:listens?|listening|horch(?:t|en|end))\b")
_UNSEEN = re.compile(
    r"\b(?:un(?:seen|observed|noticed|perceived|bemerkt|gesehen)|hidden|concealed|invisible"
    r"|(?:behind|apart|aside|at a distance)(?= *(?:$|[^\w ]))|im hintergrunde?)|[暗潜]上"
)
_ENTERS_ASIDE = re.compile(
    r"\b(?:enters?\b[^.;]{0,80}|(?:stand|step|move|retire)s? )(?:aside|apart)\b"
)
_ALL_BUT = re.compile(
    r"\b(?:all (?:but|except|save)|omnes (?:but|except)|manet|manent|bis auf|außer)\b"
)
_MANY = re.compile(r"\b(?:exeunt|they|all|both|omnes|alle|beide)\b|[同齐众]下")
_OTHERS = re.compile(r"& ?c\b|\betc\b|\b(?:others|the rest)\b")
_RETINUE = re.compile(r"\b(?:train|attendants|gefolge)\b")
_DEFINITE = re.compile(r"\b(?:the|die) (?:(?:two|three|four|beiden|drei) )?(\w+)")
_ASIDE = re.compile(
    r"\b(?:aside|apart|whispers?|whispering|sotto voce|to (?:him|her|them)sel(?:f|ves)"
    r"|v\.? ?o\b|voice[- ]over|für sich|beiseite?|flüstert|flüsternd|leise zu)|旁白|独白|耳语"
)
_ALOUD = re.compile(r"^(?:aloud|laut)\b")
_TO = re.compile(r"(?:\b(?:to|zu[mr]?) |对)([^,;]*)")
_CLAUSE = re.compile(
    r"\b(?:as(?= [^,;]{1,30}s\b)|then|while|but)\b(?<!all but)(?<!omnes but)"
    r"|[,;](?=[^,;]{1,40} (?:remains?|stays?|(?<!and )(?:hides?|retires?))\b)"
    r"|;(?= ?(?:exit|exeunt)\b)",
    re.I,
)
_ONLY_MEANS_TO = re.compile(
    r"\b(?:begins?|starts?|offers?|about|makes?|turns?) to (?:exit|go|leave)\b"
)
_DISGUISE = re.compile(r"(?<=\w) (?:disguised |dressed )?(?:as|for|like) (?:an? |the )?[A-Z]\w+")
_ALONE = re.compile(r"^(?:\w+ )?(?:alone|solus|sola|allein)\W*$")
_OFFSTAGE = re.compile(r"^(?:within|offstage|off|without|o\.? ?s\.?|draußen)$")
LAST_SPEAKER = "?"  # A direction that names nobody is about whoever spoke last.
LONGEST = 3000  # characters of a direction that are read
_ORDINARY = re.compile(
    r"first|second|third|fourth|the|old|young|mrs|miss|sir|lady|lord|don|signior|der|die"
)
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


class Act(Enum):
    ENTER = auto()
    LEAVE = auto()
    HIDE = auto()  # and go on hearing
    STAY = auto()  # and all others leave
    NOTHING = auto()


class Move(NamedTuple):
    act: Act
    who: list[str]
    is_many: bool = False
    has_others: bool = False  # more go than it names
    is_extra: bool = False  # it is about someone who has no lines
    is_unseen: bool = False  # of an entrance
    has_strangers: bool = False  # It lists someone who is not known by that name.
    has_retinue: bool = False
    known: Collection[str] = ()  # "The Witches" are those of earlier scenes, unlike "Soldiers".


class Roles:
    """Finds the parts in a direction, also by their kind: Senators are the First and the Second."""

    def __init__(self, names: Collection[str], encoder: TokenEncoder | None = None) -> None:
        self.reader = Reader(People.called(names, encoder), "en", has_farewells=False)
        self.words = {name: _WORD.findall(plain(name)) for name in names}
        self._by_word: dict[str, list[str]] = defaultdict(list)  # by its first and by its last
        for name, words in self.words.items():
            for word in {*words[:1], *words[-1:]}:
                self._by_word[word].append(name)

    def named_in(self, text: str) -> list[str]:
        words, found, at = _WORD.findall(plain(text)), list[str](), 0
        capitals = {plain(word) for word in _WORD.findall(text) if not word.islower()}
        while at < len(words):
            bearers = self._by_word.get(word := words[at], [])
            whole = [n for n in bearers if self.words[n] == words[at : at + len(self.words[n])]]
            name = max(whole, key=lambda n: len(self.words[n]), default=None)
            is_origin = words[max(0, at - 1) : at] == ["from"]
            at += len(self.words[name]) if name else 1
            if words[at : at + 1] == ["s"] or is_origin:  # Only something of theirs is meant.
                continue
            if name:
                found.append(name)
            elif len(word) > 2 and not (_ORDINARY.fullmatch(word) or extras.is_determiner(word)):
                # A red curtain is not the Red Knight, but the doctor is the Village Doctor.
                is_name = word in capitals or not capitals
                is_kind = words[max(0, at - 2)] == "the" or extras.is_nameless(word)
                found += [n for n in bearers if is_name or (is_kind and self.words[n][-1] == word)]
                found += self._by_word.get(f"{word}man", ())  # The Watch are watchmen.
                one = re.sub(r"(?<=[cs]h)es$|s$", "", re.sub("men$", "man", word))
                many = self._by_word.get(one, ()) if one != word else ()
                found += [n for n in many if self.words[n][-1] == one]
        return list(dict.fromkeys(found))

    def moves(self, direction: str) -> list[Move]:
        moves = [Move(Act.NOTHING, [])]
        for clause in (c for s in sentences(direction[:LONGEST]) for c in _CLAUSE.split(s)):
            written, last = unicodedata.normalize("NFKC", clause).strip(" _[]()"), moves[-1]
            if _ONLY_MEANS_TO.search(written):
                continue
            written = _DISGUISE.sub("", written)
            move = self._move(written, last)
            is_same_one = not move.is_extra and set(move.who) <= set(last.who)
            if last.act is Act.LEAVE and is_same_one and _LISTENS.search(plain(written)):
                moves[-1] = last._replace(act=Act.HIDE)  # "Withdraws, but listens"
            elif move.act is Act.NOTHING and written and not _TO.match(plain(written)):
                moves += self._judged(written, last) or [move]
            else:
                moves.append(move)
        return moves[1:]

    def read(self, direction: str) -> Message[str]:
        """Read a direction as an action of the one who spoke last."""
        return self.reader.read(f"*{direction[:LONGEST].replace('*', '')}*", LAST_SPEAKER)

    def _judged(self, clause: str, last: Move) -> list[Move]:
        message, moves = self.read(clause), []
        for act, people in ((Act.ENTER, message.entering), (Act.LEAVE, message.leaving)):
            if named := [name for name in people if name != LAST_SPEAKER]:
                moves.append(Move(act, named))
            elif people and act is Act.LEAVE:  # "She" may be the one whom the clause before names.
                moves.append(Move(act, last.who[:1], is_extra=last.is_extra))
        return moves

    def _move(self, clause: str, last: Move) -> Move:
        """In "Enter A. B", the second sentence goes on with the first."""
        wording, who, is_extra = plain(clause), self.named_in(clause), False
        hides = _hiding_in(wording)
        if but := _ALL_BUT.search(wording):
            act, who = Act.STAY, self.named_in(wording[but.end() :])
            is_extra = extras.follows(clause[but.end() :])
        elif _ALONE.match(wording):
            act = Act.STAY
        elif hides and not _ENTERS.search(wording):
            before = clause[: hides.start()]
            act, who = Act.HIDE, self.named_in(before)
            is_extra = extras.precedes(before, is_german=False)
        elif not hides and (leaves := _LEAVES.search(wording)):
            act, who = Act.LEAVE, self._leaving(clause, leaves)
            has_just_come = last.act is Act.ENTER and last.is_extra
            is_extra = has_just_come or _is_extras_exit(clause, leaves)
        elif enters := _ENTERS.search(wording):
            act = Act.ENTER
            before, after = clause[: enters.start()], clause[enters.end() :]
            is_extra = extras.follows(after) or extras.precedes(before, is_german=False)
        else:
            is_list = who and not re.search(r"\b\w+s\b(?<!ers)(?<!ants)", wording)
            act = last.act if is_list and last.act is not Act.HIDE else Act.NOTHING
        is_many, has_others = bool(_MANY.search(wording)), bool(_OTHERS.search(wording))
        is_unseen = act is Act.ENTER and bool(hides or _UNSEEN.search(wording))
        listed = (
            each.strip() for each in re.split(r",|\b(?:and|with|enter)\b", clause, flags=re.I)
        )
        has_strangers = any(not self.named_in(each) and extras.follows(each) for each in listed)
        known = [name for word in _DEFINITE.findall(wording) for name in self.named_in(word)]
        move = Move(act, who, is_many, has_others, is_extra and not who, is_unseen, has_strangers)
        return move._replace(has_retinue=bool(_RETINUE.search(wording)), known=known)

    def _leaving(self, clause: str, verb: re.Match[str]) -> list[str]:
        """In "A wounds B, and exit", B stays."""
        before = clause[: verb.start()]
        if re.search(r"\b(?:and|und) $", plain(before)):
            verb_first = re.match(r"\w{3,}s\b(?<!ss)", plain(before))
            has_no_subject = verb_first and not self.named_in(verb_first[0])
            if has_no_subject or re.match(r"s?he\b", plain(before)):
                return []
            subject = extras.subject_in(before)
            return self.named_in(subject)[: None if _DEFINITE.match(plain(subject)) else 1]
        if re.search(
            r"^(?:\w+ )?(?:with|carrying|bearing)\b", plain(clause[verb.end() :]).strip(", ")
        ):
            return self.named_in(clause)
        if before.strip() and not re.search(r"\b(?:with|mit|followed)\b", plain(clause)):
            return self.named_in(before)  # whose room they go into stays
        return self.named_in(clause)


def _hiding_in(wording: str) -> re.Match[str] | None:
    """The later verb decides: "withdraws and listens", but "listens at the door and goes out"."""
    start = max((verb.start() for verb in _LEAVES.finditer(wording)), default=None)
    if start is None:
        return _HIDES.search(wording)
    return _HIDES.search(wording, start) or _LISTENS.search(wording, start)


def _is_extras_exit(clause: str, verb: re.Match[str]) -> bool:
    if _VERB_FIRST.fullmatch(verb[0]) and extras.follows(clause[verb.end() :]):
        return True
    return extras.precedes(clause[: verb.start()], is_german=bool(_GERMAN.fullmatch(verb[0])))


def is_aside(direction: str) -> bool:
    """Far into a long direction, such a word is about something else."""
    found = _ASIDE.search(_ENTERS_ASIDE.sub("…", plain(direction)))
    return found is not None and (len(direction) < 60 or found.start() < 3)


def addressees(direction: str, *, at_start: bool = False) -> str:
    """What follows its "to"."""
    search = _TO.match if at_start else _TO.search
    return found[1] if (found := search(plain(direction))) else ""


def is_aloud(direction: str) -> bool:
    return _ALOUD.search(plain(direction)) is not None


def is_offstage(direction: str) -> bool:
    return _OFFSTAGE.search(plain(direction).strip(". ")) is not None


def has_listener(direction: str) -> bool:
    return re.search(r"\b(?:to|zu) (?:him|her|them|ihm|ihr)\b", plain(direction)) is not None
