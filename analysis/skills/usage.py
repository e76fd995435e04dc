"""Tells whether a text speaks of a skill, and whether it shows one character using it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from analysis.text.language import CODES, Language, WordList, lexicon, plain, word_lists
from analysis.text.sentences import sentences
from analysis.text.words import UNSPACED_RUN, WORD, root

SELF, OTHER = "Qself", "Qother"  # These replace the character's name and anyone else's.

_CLAUSE_BREAK = re.compile(r"([,;:，；：—]|\b(?:and|but|while|und|aber|sondern|während)\b)")
_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|»[^»«]*«|「[^「」]*」')
_PERSON = r"q(?:self|other)(?!'s|的)"
_GROUP = re.compile(rf"{_PERSON}(?:(?:, |、){_PERSON}){{0,20}},?(?: and | und |和|与){_PERSON}")
_LEADING_WORDS = 3  # So many may precede a subject, as in "At last Mira".


class SkillCues:
    """The words that point to a skill: its name, subskills, the author's cues and related words."""

    def __init__(self, names: Iterable[str], lang: Language) -> None:
        self.lang, words = lang, lexicon(__package__, lang.code)
        filler = set(words["filler"].split()) | lang.stopwords
        self.names = names = [plain(name) for name in names]
        runs = (run for name in names for run in UNSPACED_RUN.findall(name))
        self.phrases = [_without(run, filler) for run in runs]
        parts = ([w for w in WORD.findall(name) if w not in filler] for name in names)
        self.roots = [[root(word, lang) for word in part] for part in parts if part]
        arts = {art for art, called in _art_names() if any(map(called.occurs_in, names))}
        self.kindred = [_art_signs(art, lang.code) for art in sorted(arts)]

    def first_in(self, wording: str) -> int | None:
        """Return the position at which a plain text first mentions the skill."""
        found = [wording.find(phrase) for phrase in self.phrases if phrase in wording]
        found += [hit.start() for words in self.kindred for hit in words.find(wording)]
        last_first = reversed(list(WORD.finditer(wording)))
        at = {root(word[0], self.lang): word.start() for word in last_first}
        found += [at[roots[0]] for roots in self.roots if all(r in at for r in roots)]
        return min(found, default=None)


def shows_use(text: str, signs: SkillCues, *, is_speaker: bool) -> bool:
    """Tell whether the character uses the skill. Names must be replaced by SELF and OTHER."""
    return any(
        _really_happens(clause, at, signs)
        for clause in _own_clauses(_QUOTATION.sub(" ", text), signs.lang, is_speaker)
        if (at := signs.first_in(clause)) is not None
    )


def _own_clauses(text: str, lang: Language, is_speaker: bool) -> Iterator[str]:
    """Yield the clauses whose subject is the character: named, as "she", or implied by "and"."""
    is_own = False
    for sentence in map(plain, sentences(text)):
        if sentence.rstrip().endswith("?"):
            continue
        united = _GROUP.sub(lambda group: plain(SELF if "qself" in group[0] else OTHER), sentence)
        pieces = ["", *_CLAUSE_BREAK.split(united)]
        for joint, clause in zip(pieces[::2], pieces[1::2], strict=True):
            if clause := clause.strip():
                subject = _subject(clause, joint, lang)
                is_own = {"qself": True, "i": is_speaker, "same": is_own}.get(subject, False)
                if is_own:
                    yield clause


def _subject(clause: str, joint: str, lang: Language) -> str:
    lists = word_lists(__package__, lang.code, "lists")
    found = [(hit.start(), hit[0]) for hit in re.finditer(_PERSON, clause)]
    found += [(hit.start(), kind) for kind in ("i", "same") for hit in lists[kind].find(clause)]
    position, subject = min(found, default=(len(clause), ""))
    lead_in = clause[:position]
    if any(hit.start() == 0 for hit in lists["stranger"].find(clause)):
        return ""
    if joint in ("and", "und", ",") and position and not _is_adverbial(lead_in, subject, lang):
        return "same"
    most = _LEADING_WORDS + 2 * _is_adverbial(lead_in, subject, lang)
    return subject if len(lead_in.split()) <= most else ""


def _is_adverbial(lead_in: str, subject: str, lang: Language) -> bool:
    """Tell whether words such as "in the morning" come before a subject of the clause's own."""
    first = next(iter(lead_in.split()), "")
    return bool(subject) and (first in lang.stopwords or lang.turns.occurs_in(lead_in))


def _really_happens(clause: str, position: int, signs: SkillCues) -> bool:
    lang, lists = signs.lang, word_lists(__package__, signs.lang.code, "lists")
    lead_in = clause if lang.code == "de" else clause[:position]  # German verbs come last.
    unreal = (lang.negations, lang.hedges, lists["talk"])
    if any(words.occurs_in(lang.idioms.blank_out(lead_in)) for words in unreal):
        return False
    word = next(iter(clause[position:].split()), "")
    if lists["passive"].occurs_in(clause[:position]) and not word.rstrip(".!").endswith("ing"):
        return False
    is_a_thing = re.search(r"\b(?:an?|the) $", clause[:position])  # "She thanked the cook."
    return not is_a_thing or any(clause.startswith(name, position) for name in signs.names)


def _without(run: str, filler: set[str]) -> str:
    """Strip a filler word from the end of a Chinese name, so that 魔法 finds 魔法基础."""
    shorter = (run.removesuffix(word) for word in filler if len(word) > 1 and run.endswith(word))
    return next((rest for rest in shorter if len(rest) > 1), run)


@cache
def _art_names() -> list[tuple[str, WordList]]:
    arts = (lexicon(__package__, code)["arts"] for code in CODES)
    return [(art, WordList(names)) for table in arts for art, (names, _signs) in table.items()]


@cache
def _art_signs(art: str, code: str) -> WordList:
    return WordList(lexicon(__package__, code)["arts"][art][1])
