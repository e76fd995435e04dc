"""Tells whether a text speaks of a skill, and whether it shows one character using it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from core.text.language import CODES, Language, WordList, lexicon, plain
from core.text.sentences import sentences
from core.text.words import UNSPACED_RUN, WORD, stem

SELF, OTHER = "Qself", "Qother"  # stand where the character's name stood, and anyone else's

_CLAUSE_BREAK = re.compile(r"[,;:，；：—]|\b(?:and|but|while|und|aber|sondern|während)\b")
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|„[^“”]*[“”]|»[^«]*«|「[^」]*」')
_DOER = re.compile(r"q(?:self|other)(?!'s|的)")
_GERMAN_VERB_ENDING = re.compile(r"(?<=\w{4})(?:e?te[nt]?|e?st|e?[nt]|e)$")


class Signs:
    """What gives a skill away: its name, its subskills, the author's cues, and kindred words."""

    def __init__(self, names: Iterable[str], spoken: Language) -> None:
        self.spoken, words = spoken, lexicon("skills", spoken.code)
        filler = set(words["filler"].split()) | spoken.stopwords
        names = [plain(name) for name in names]
        self.phrases = [
            _without(run, filler) for name in names for run in UNSPACED_RUN.findall(name)
        ]
        parts = ([w for w in WORD.findall(name) if w not in filler] for name in names)
        self.roots = [[self._root(word) for word in part] for part in parts if part]
        arts = {art for art, called in _art_names() if any(map(called.occurs_in, names))}
        self.kindred = [_art_signs(art, spoken.code) for art in sorted(arts)]

    def first_in(self, wording: str) -> int | None:
        """Where a plain text first speaks of the skill."""
        found = [wording.find(phrase) for phrase in self.phrases if phrase in wording]
        found += [hit.start() for words in self.kindred for hit in words.find(wording)]
        at = {self._root(word[0]): word.start() for word in list(WORD.finditer(wording))[::-1]}
        found += [at[roots[0]] for roots in self.roots if all(root in at for root in roots)]
        return min(found, default=None)

    def _root(self, word: str) -> str:
        if self.spoken.code == "de":  # whose stemmer keeps klettert apart from Klettern
            word = _GERMAN_VERB_ENDING.sub("", re.sub(r"^ge(?=\w{4,}(?:t|en)$)", "", word))
        return stem(word, self.spoken)


def shows_use(text: str, signs: Signs, *, is_speaker: bool) -> bool:
    """In the text, the character's name is `SELF`, and any other character's is `OTHER`."""
    spoken = signs.spoken
    return any(
        is_doer and _really_happens(clause, at, spoken)
        for clause, doers in _clauses(_QUOTATION.sub(" ", text), spoken, is_speaker)
        if (at := signs.first_in(clause)) is not None
        for is_doer in [_doer_at(at, doers, spoken)]
    )


def _clauses(
    text: str, spoken: Language, is_speaker: bool
) -> Iterator[tuple[str, list[tuple[int, bool]]]]:
    """Each clause with its doers: where they stand, and whether they are the character.

    The first is carried over from before, for "she" and for "and climbed".
    """
    carried, me = False, _lists(spoken.code)["self"]
    for sentence in map(plain, sentences(text)):
        if sentence.rstrip().endswith("?"):
            continue
        for clause in _CLAUSE_BREAK.split(sentence):
            doers = [(hit.start(), hit[0] == plain(SELF)) for hit in _DOER.finditer(clause)]
            doers += [(hit.start(), is_speaker) for hit in me.find(clause)]
            if _lists(spoken.code)["stranger"].occurs_in(clause.strip()[:4]) and not doers:
                carried = False
            yield clause, [(-1, carried), *sorted(doers)]
            carried = min(doers)[1] if doers else carried


def _doer_at(position: int, doers: Sequence[tuple[int, bool]], spoken: Language) -> bool:
    before = [is_self for at, is_self in doers if at < position]
    is_inverted = spoken.code == "de" and len(before) == 1 and len(doers) > 1  # Dann klettert Mira
    return doers[1][1] if is_inverted else before[-1]


def _really_happens(clause: str, position: int, spoken: Language) -> bool:
    lead_in = clause if spoken.code == "de" else clause[: position + 1]
    wording = spoken.idioms.blank_out(lead_in)
    unreal = (spoken.negations, spoken.hedges, _lists(spoken.code)["talk"])
    return not any(words.occurs_in(wording) for words in unreal)


def _without(run: str, filler: set[str]) -> str:
    """魔法基础 is found by 魔法."""
    shorter = (run.removesuffix(word) for word in filler if len(word) > 1 and run.endswith(word))
    return next((rest for rest in shorter if len(rest) > 1), run)


@cache
def _lists(code: str) -> dict[str, WordList]:
    return {name: WordList(words) for name, words in lexicon("skills", code)["lists"].items()}


@cache
def _art_names() -> list[tuple[str, WordList]]:
    arts = (lexicon("skills", code)["arts"] for code in CODES)
    return [(art, WordList(names)) for table in arts for art, (names, _signs) in table.items()]


@cache
def _art_signs(art: str, code: str) -> WordList:
    return WordList(lexicon("skills", code)["arts"][art][1])
