"""Rates a text's themes, emotions and importance without a language model."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from analysis.tags import TRAUMA, normal_tags
from analysis.text.language import LETTER, Language, WordList, plain
from analysis.text.names import Mention
from analysis.text.sentences import QUOTATION, sentences
from analysis.text.words import WORD, content_words, proper_names

T = TypeVar("T")


class Stakes(NamedTuple):
    """What a theme adds to a memory's importance and to its emotional weight."""

    importance: float
    weight: float


THEMES = {
    "death": Stakes(5.0, 5.5),
    "birth": Stakes(4.5, 4.5),
    "wedding": Stakes(4.5, 4.0),
    "betrayal": Stakes(4.5, 4.5),
    "secret": Stakes(4.5, 2.0),
    "disaster": Stakes(4.0, 4.0),
    "violence": Stakes(3.5, 4.0),
    "parting": Stakes(3.5, 4.0),
    "triumph": Stakes(3.5, 3.0),
    "promise": Stakes(3.5, 2.0),
    "debt": Stakes(3.5, 1.0),
    "relationship": Stakes(3.0, 3.0),
    "threat": Stakes(3.0, 3.0),
    "crime": Stakes(3.0, 2.0),
    "illness": Stakes(2.5, 2.5),
    "loss": Stakes(2.0, 2.0),
    "change": Stakes(2.0, 1.0),
    "embarrassment": Stakes(1.5, 3.0),
    "learned": Stakes(1.5, 0.5),
    "information": Stakes(1.5, 0.5),
}
HARMS = frozenset({"death", "betrayal", "disaster", "violence"})
OBLIGATIONS = frozenset({"debt", "promise", "secret"})
PAINFUL = frozenset({"afraid", "angry", "sad", "disgusted", "ashamed"})

NEGATED, HEDGED, CERTAIN = 0.3, 0.6, 1.0
KEYWORDS = 12

_CLAUSE = re.compile(r"[^.,;:!?。，；：！？—\n]+[?？]?")
_CONJUNCTION = re.compile(r"\b(?:and|but|und|aber|sondern)\b")
_HASHTAG = re.compile(rf"(?<!{LETTER}|[&/#])#[^\W\d_][\w-]{{0,40}}(?::[\w-]{{1,40}})?")


@dataclass(frozen=True)
class TextRating:
    themes: list[str]  # The weightiest comes first.
    emotions: list[str]  # The strongest comes first.
    tags: list[str]
    importance: int
    emotional_weight: int


def rate_text(text: str, lang: Language, *, names: int = 0, is_speech: bool = False) -> TextRating:
    """Rate a text. `names` is the number of known people, places and things that it mentions."""
    wording = lang.idioms.blank_out(plain(text))
    clauses = _CLAUSE.findall(wording)
    certainty = {theme: max(hits) for theme, hits in _hits(lang.themes, clauses, lang).items()}
    felt = {
        emotion: sum(hit for hit in hits if hit > NEGATED)
        for emotion, hits in _hits(lang.emotions, clauses, lang).items()
    }
    themes = [theme for theme in THEMES if certainty.get(theme, 0) > NEGATED]
    themes.sort(key=lambda theme: -THEMES[theme].importance * certainty[theme])
    emotions = sorted(filter(felt.__getitem__, felt), key=lambda emotion: -felt[emotion])

    feeling = math.log2(1 + sum(felt[e] * (1 if e in PAINFUL else 0.7) for e in emotions))
    emphasis = bool(themes or emotions) and lang.intensifiers.occurs_in(wording)
    counted = has_number(wording, lang)
    stakes = _tapered_sum(THEMES[theme].importance * sure for theme, sure in certainty.items())
    importance = _on_scale(
        _substance(lang.small_talk.blank_out(wording), lang)
        + stakes
        + max(0, 1 - stakes / 6) * _news_score(text, wording, lang)  # High stakes need no bonus.
        + min(1.5, 0.8 * feeling)
        + 0.3 * min(names, 2)
        + 0.5 * counted
        + 0.5 * lang.times.occurs_in(wording)
        + 0.3 * lang.first_person.occurs_in(wording)
        + 0.5 * emphasis
        + 1.0 * (counted and not OBLIGATIONS.isdisjoint(themes))  # This is a sum or a deadline.
        - 0.5 * all(clause.endswith("?") for clause in clauses)
    )
    weight = _on_scale(
        _tapered_sum(THEMES[theme].weight * sure for theme, sure in certainty.items())
        + min(5.0, 2.2 * feeling)
        + 1.0 * emphasis
        + 0.5 * ("!" in wording and bool(themes or emotions))
    )
    if is_speech and emotions:
        emotions = _own_emotions(emotions, wording, lang)
    scarring = importance >= 7 and weight >= 8 and is_harrowing(themes, emotions)
    tags = [
        *_HASHTAG.findall(text)[:20],  # The author's own tags come first, to outrank the guesses.
        *([TRAUMA] if scarring else []),
        *(f"#{theme}" for theme in themes[:3]),
        *(f"#emotion:{emotion}" for emotion in emotions[:3]),
    ]
    return TextRating(themes, emotions, normal_tags(tags), importance, weight)


def _own_emotions(emotions: list[str], wording: str, lang: Language) -> list[str]:
    """Drop the emotions that a speaker only quotes. A line that is all in quotes is their own."""
    bare = QUOTATION.sub(" ", wording)
    is_reporting = re.search(r"\w", re.sub(r"\*[^*]*\*", "", bare))
    return [e for e in emotions if not is_reporting or lang.emotions[e].occurs_in(bare)]


def is_harrowing(themes: list[str], emotions: list[str]) -> bool:
    """Tell whether harm was done and was not felt as a victory."""
    if HARMS.isdisjoint(themes):
        return False
    return emotions[0] in {*PAINFUL, "loving"} if emotions else "triumph" not in themes


def has_number(wording: str, lang: Language) -> bool:
    return any(map(str.isdigit, wording)) or lang.numbers.occurs_in(wording)


def keywords(text: str, lang: Language) -> list[str]:
    counts = Counter(plain(word) for word in content_words(text, lang) if len(word) < 50)
    telling = sorted(counts, key=lambda word: (word in lang.common_words, -counts[word]))
    return telling[:KEYWORDS]


def find_setting(text: str, places: Iterable[Mention[T]], lang: Language) -> T | None:
    """Return the last place that the text puts someone in, at or into."""
    found = None
    for place, start, _end in places:
        before = plain(text[max(0, start - 30) : start])
        words = list(before[-2:]) if lang.code == "zh" else WORD.findall(before)[-3:]
        if not lang.locatives.isdisjoint(words):
            found = place
    return found


def _hits(
    lists: Mapping[str, WordList], clauses: list[str], lang: Language
) -> dict[str, list[float]]:
    """Return the certainty of each match, for each word list that occurs."""
    whole = "\n".join(clauses)
    return {
        name: [_certainty(hit, lang) for clause in clauses for hit in words.find(clause)]
        for name, words in lists.items()
        if words.occurs_in(whole)
    }


def _certainty(hit: re.Match[str], lang: Language) -> float:
    clause, (before, after) = hit.string, lang.negation_reach
    start = max(0, hit.start() - before)
    # "Not" stops at the next "and": she did not know, and wept.
    leading = _CONJUNCTION.split(clause[start : hit.start()])[-1]
    nearby = f"{leading} {_CONJUNCTION.split(clause[hit.end() : hit.end() + after])[0]}"
    if lang.negations.occurs_in(nearby):
        return NEGATED
    lead_in = clause[max(0, hit.start() - 100) : hit.start()]
    return HEDGED if clause.endswith("?") or lang.hedges.occurs_in(lead_in) else CERTAIN


def _substance(wording: str, lang: Language) -> float:
    """Score the amount of content, from 0 for a greeting to 2.4 for a full paragraph."""
    return min(2.4, 0.66 * math.log2(1 + len(content_words(wording, lang))))


def _news_score(text: str, wording: str, lang: Language) -> float:
    """Score from -2 for a remark about the listener to 3 for details of the speaker's own life."""
    addressing = 0.9 * math.log2(1 + len(list(lang.second_person.find(wording))))
    stated = (plain(s) for s in sentences(text[:2000]) if not s.rstrip().endswith(("?", "？")))
    told = list(filter(lang.first_person.occurs_in, stated))
    if not told:
        return max(-2, -addressing)
    own_words = sum(len(content_words(sentence, lang)) for sentence in told)
    named = min(2, len(proper_names(text, lang)))
    particulars = 2 * lang.times.occurs_in(wording) + named
    return max(-2, min(3, 0.6 * math.log2(1 + own_words) - 1.4 + particulars - addressing))


def _tapered_sum(amounts: Iterable[float]) -> float:
    """Sum the amounts with falling weights, so that length alone does not make a text matter."""
    return sum(amount / 4.0**rank for rank, amount in enumerate(sorted(amounts, reverse=True)))


def _on_scale(points: float) -> int:
    return max(1, min(10, round(1 + points)))
