"""Finds in one message the wording that says something about a relationship."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from analysis.text.language import Language, WordList, lexicon, plain
from analysis.text.sentences import QUOTATION, one_line, sentences

LONGEST_QUOTE = 160
LONGEST_SENTENCE = 1_000  # Anything longer is probably data, so the rest is not read.

_NOT_THEIR_WORDS = re.compile(
    rf"```.*?(?:```|$(?!\n))|^>[^\n]*|https?://\S+|{QUOTATION.pattern}", re.DOTALL | re.MULTILINE
)
_SIGNS = {
    "joke": re.compile(r"[😂🤣😆😄😁😜😉🤪😅😹]|(?<!\w)(?:[:;]-?[DP]|;-?\)|[xX]D)(?!\w)"),
    "affection": re.compile(r"[❤💕💖💙💜🥰😍🤗😘😊]|<3(?!\d)|(?<!\w):-?\)"),
    "eager": re.compile(r"[!！]{2}|[!！][?？]|[?？][!！]|[🎉🔥🚀]"),
}
# "Sie" at the start of a sentence may be "she" or "they".
_POLITE_ADDRESS = re.compile(r"(?<=[\w,] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)\b")
_CLAUSE_END = re.compile(r"[,;:，；：]|\b(?:and|but|und|aber)\b")


class CueMatch(NamedTuple):
    cue: str
    quote: str


class Correction(NamedTuple):
    dimension: str
    wants_more: bool
    quote: str


def own_sentences(text: str, lang: Language) -> Iterator[str]:
    """Yield the sentences without code, links, drafts and quotations, unless all is a quote."""
    request, *draft = re.split("[:：](?!\\d)", text, maxsplit=1)
    if draft and _words(lang.code).about_a_text.occurs_in(plain(request[-100:])):
        text = request
    bare = _NOT_THEIR_WORDS.sub(" ", text)
    is_speech = not re.search(r"\w", re.sub(r"\*[^*]*\*", "", bare)) and "```" not in text
    for sentence in sentences(text if is_speech else bare):
        if sentence := one_line(sentence[:LONGEST_SENTENCE]):
            yield sentence


def cues_in(sentence: str, lang: Language) -> Iterator[CueMatch]:
    wording, words = plain(sentence), _words(lang.code)
    wording = words.false_friends.blank_out(wording)
    for cue, listed in words.cues.items():
        hits = [hit for hit in listed.find(wording) if not _is_negated(hit, lang, words)]
        if cue == "dependency":  # "Nobody else on the team" does not show loneliness.
            hits = [hit for hit in hits if words.alone.match(wording, hit.end())]
        if hits:
            yield CueMatch(cue, _quote(sentence, hits[0].start()))
    for cue, sign in _SIGNS.items():
        if hit := sign.search(sentence):
            yield CueMatch(cue, _quote(sentence, hit.start()))
    if lang.code == "de" and (hit := _POLITE_ADDRESS.search(sentence)):
        yield CueMatch("polite_address", _quote(sentence, hit.start()))


def corrections_in(sentence: str, lang: Language) -> Iterator[Correction]:
    wording, words = plain(sentence), _words(lang.code)
    if words.about_a_text.occurs_in(wording):
        return
    is_laughing = bool(_SIGNS["joke"].search(sentence)) or words.laughter.occurs_in(wording)
    for (dimension, wants_more), request in words.requests.items():
        if is_laughing and dimension == "humor" and not wants_more:
            continue  # "Stop joking, haha!"
        if (hit := request.search(wording)) and not _is_negated(hit, lang, words):
            yield Correction(dimension, wants_more, _quote(sentence, hit.start()))


def is_curt(text: str, lang: Language) -> bool:
    return re.sub(r"[\s.。…]+", " ", plain(text[:40])).strip() in _words(lang.code).curt


def _is_negated(hit: re.Match[str], lang: Language, words: "_Words") -> bool:
    """Tell whether a match is negated. Forms of address and negative phrases never are."""
    if lang.negations.occurs_in(hit[0]) or words.unshakeable.occurs_in(hit[0]):
        return False
    before, after = lang.negation_reach
    lead_in = _CLAUSE_END.split(hit.string[max(0, hit.start() - before) : hit.start()])[-1]
    rest = _CLAUSE_END.split(hit.string[hit.end() : hit.end() + after])[0]
    return lang.negations.occurs_in(lang.idioms.blank_out(f"{lead_in} {rest}"))


def _quote(sentence: str, position: int) -> str:
    """Return the sentence, or as much of it around a position as a quote may hold."""
    start = max(0, min(position - LONGEST_QUOTE // 4, len(sentence) - LONGEST_QUOTE))
    end = start + LONGEST_QUOTE
    return "…" * (start > 0) + sentence[start:end] + "…" * (end < len(sentence))


class _Words:
    def __init__(self, code: str) -> None:
        data = lexicon(__package__, code)
        self.cues = {cue: WordList(words) for cue, words in data["cues"].items() if words}
        self.false_friends = WordList(data["false_friends"])
        self.unshakeable = WordList(data["unshakeable"])
        self.about_a_text = WordList(data["about_a_text"])
        self.laughter = WordList(data["laughter"])
        self.alone = re.compile(data["alone"])
        self.curt = {entry.replace("_", " ") for entry in data["curt"].split()}
        self.requests = {
            (dimension, wants_more): _request(data["requests"], ends, wants_more)
            for dimension, ends in data["ends"].items()
            for wants_more in (True, False)
        }


@cache
def _words(code: str) -> _Words:
    return _Words(code)


def _request(
    frames: dict[str, list[str]], ends: dict[str, str], wants_more: bool
) -> re.Pattern[str]:
    """Compile the pattern of a request, such as "more formal" or "less casual", for one end."""
    wanted, unwanted = ("high", "low") if wants_more else ("low", "high")
    patterns = [frame.replace("{}", f"(?:{ends[wanted]})") for frame in frames["more"]]
    patterns += [frame.replace("{}", f"(?:{ends[unwanted]})") for frame in frames["less"]]
    asking = "|".join([*patterns, ends[f"ask_{wanted}"]])
    return re.compile(f"(?:{asking})(?={frames['end'][0]})")
