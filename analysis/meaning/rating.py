"""Rates a text's importance, emotional weight, emotion and themes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import TypeAdapter, ValidationError

from analysis.meaning import head
from analysis.meaning.head import Encoder, ReadPassage, Scores, Weights
from analysis.meaning.labels import EMOTIONS, THEMES
from analysis.meaning.things import things_in
from analysis.tags import TRAUMA, normal_tags
from analysis.text.language import LETTER
from analysis.text.language_detection import detect
from analysis.text.sentences import sentences

HARMS = frozenset({"death", "betrayal", "disaster", "violence"})
PAINFUL = frozenset({"afraid", "angry", "sad", "disgusted", "ashamed"})

# These are the least probabilities. To forget what mattered is worse than to keep what did not.
STEP, THEME, EMOTION = 0.42, 0.4, 0.28
# News of a change must outlast what it changes. With so much chance of it, it matters this much.
NEWS_FLOORS = ((0, 1), (0.03, 3), (0.3, 5), (0.75, 7))
NEUTRAL = 0.45  # No emotion is given if none has more probability than this.
SCARRING = 8  # Harm of this emotional weight can be a trauma.
MAX_WEIGHED = 200  # The sentences of a text that has more are not weighed singly.
MAX_THEMES, MAX_HASHTAGS = 3, 20

_HASHTAG = re.compile(rf"(?<!{LETTER}|[&/#])#[^\W\d_][\w-]{{0,40}}(?::[\w-]{{1,40}})?")


@dataclass(frozen=True)
class Rating:
    """How a text was judged. The defaults are the neutral values of one that no model has read."""

    importance: int = 5
    emotional_weight: int = 5
    themes: list[str] = field(default_factory=list)  # The likeliest comes first.
    emotions: list[str] = field(default_factory=list)
    news: float = 0  # This is the probability that it tells of a lasting change.
    sentences: list[float] = field(default_factory=list)  # This says how much each one matters.
    things: list[str] = field(default_factory=list)  # These are the concrete things in it.

    @staticmethod
    def from_json(values: object) -> "Rating":
        """Read stored values. What is no rating, as in a damaged archive, counts as neutral."""
        try:
            rating = _ADAPTER.validate_python(values)
        except ValidationError:
            return Rating()
        is_known = {*rating.themes} <= {*THEMES} and {*rating.emotions} <= {*EMOTIONS}
        is_on_scale = {rating.importance, rating.emotional_weight} <= {*range(1, 11)}
        return rating if is_known and is_on_scale else Rating()

    @property
    def is_harrowing(self) -> bool:
        """Tell whether harm was done and was not felt as a victory."""
        if HARMS.isdisjoint(self.themes):
            return False
        if self.emotions:
            return self.emotions[0] in {*PAINFUL, "loving"}
        return "triumph" not in self.themes

    @property
    def is_scarring(self) -> bool:
        return self.importance >= 7 and self.emotional_weight >= SCARRING and self.is_harrowing

    @property
    def guessed_tags(self) -> list[str]:
        feelings = (f"#emotion:{emotion}" for emotion in self.emotions)
        return [*[TRAUMA] * self.is_scarring, *(f"#{theme}" for theme in self.themes), *feelings]

    def by_sentence(self, text: str) -> dict[str, float]:
        """Return how much each sentence matters, or nothing if this is not the rated text."""
        pieces = [sentence.strip() for sentence in sentences(text.strip())]
        is_rated = len(pieces) == len(self.sentences)
        return dict(zip(pieces, self.sentences, strict=True)) if is_rated else {}

    def weightiest(self, text: str) -> str:
        """Return the text from its weightiest sentence on."""
        weights = self.by_sentence(text)
        return text[text.index(max(weights, key=weights.__getitem__)) :] if weights else text

    def tags(self, text: str) -> list[str]:
        """Return the text's own hashtags first, so that they outrank the guesses."""
        return normal_tags([*_HASHTAG.findall(text)[:MAX_HASHTAGS], *self.guessed_tags])


_ADAPTER = TypeAdapter(Rating)


def labels_in(tags: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the themes and the emotions that tags name."""
    names = [tag.casefold().removeprefix("#").removeprefix("emotion:") for tag in tags]
    return [name for name in names if name in THEMES], [name for name in names if name in EMOTIONS]


def rate(texts: Sequence[str], encoder: Encoder) -> list[Rating]:
    [probe], read = head.weights_of("things", encoder.model), head.read(texts, encoder)
    return [rating_of(text, passages, probe) for text, passages in zip(texts, read, strict=True)]


def rating_of(text: str, passages: Sequence[ReadPassage], probe: Weights) -> Rating:
    """Rate a text by its weightiest passage. Its themes may come from any."""
    scored = [passage.scores(passage.start, passage.end) for passage in passages]
    themes = np.max([scores.chances("themes") for scores in scored], axis=0)
    likeliest = np.argsort(-themes)[:MAX_THEMES]
    by_stakes = sorted(range(len(scored)), key=lambda n: -_stakes(scored[n]))
    emotions = scored[by_stakes[0]].shares("emotion")
    is_felt = emotions[-1] <= NEUTRAL and emotions[:-1].max() >= EMOTION
    news = round(max(float(scores.chances("news")[0]) for scores in scored), 2)
    least = max(importance for chance, importance in NEWS_FLOORS if news >= chance)
    return Rating(
        importance=max(least, *(on_scale(scores, "importance") for scores in scored)),
        emotional_weight=max(on_scale(scores, "weight") for scores in scored),
        themes=[THEMES[n] for n in likeliest if themes[n] >= THEME],
        emotions=[EMOTIONS[emotions[:-1].argmax()]] if is_felt else [],
        news=news,
        sentences=_sentence_stakes(text, passages),
        things=things_in(text, [passages[n] for n in by_stakes[:2]], detect(text, "en"), probe),
    )


def on_scale(scores: Scores, part: str) -> int:
    return 1 + int((scores.chances(part) >= STEP).sum())


def _stakes(scores: Scores) -> float:
    return float(scores.chances("importance").sum() + scores.chances("weight").sum())


def _sentence_stakes(text: str, passages: Sequence[ReadPassage]) -> list[float]:
    if not 1 < len(spans := list(head.sentence_spans(text))) <= MAX_WEIGHED:
        return []
    return [
        next(
            (round(_stakes(p.scores(start, end)), 1) for p in passages if p.start <= start < p.end),
            0,
        )
        for start, end in spans
    ]
