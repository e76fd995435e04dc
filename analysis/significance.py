"""Derives why an old memory mattered, and its category, triggers and effects."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from analysis.meaning.rating import Rating
from analysis.tags import TRAUMA, Category
from analysis.text.language import Language, language, plain
from analysis.text.names import SOMEONE
from analysis.text.phrases import listing
from analysis.text.words import UNSPACED_RUN, WORD, content_words, nouns, root, stem

CUES = 5
CATEGORY_OF = {
    "triumph": Category.TRIUMPH,
    "proud": Category.TRIUMPH,
    "secret": Category.SECRET,
    "crime": Category.SECRET,
    "learned": Category.SKILL,
    "threat": Category.TRAUMA,
    "afraid": Category.TRAUMA,
    **dict.fromkeys(
        ["birth", "loving", "parting", "promise", "relationship", "wedding"], Category.RELATIONSHIP
    ),
}


@dataclass(frozen=True)
class MemoryText:
    """A memory's text, which reads the same whoever holds it."""

    text: str  # Known names are blanked out.
    lang: Language

    @cached_property
    def cues(self) -> list[str]:
        """Return the text's sights and sounds, and then the things that it names."""
        sensed = [hit[0] for hit in self.lang.cues.find(plain(self.text))]
        if self.lang.code == "de":
            sensed = [word.capitalize() for word in sensed]
        return self._distinct([*sensed, *filter(self._tells, nouns(self.text, self.lang))])

    @cached_property
    def words(self) -> list[str]:
        """Return the words that tell most, for a text that names no thing."""
        telling = filter(self._tells, content_words(self.text, self.lang))
        return self._distinct(sorted(telling, key=len, reverse=True))[:2]

    def _distinct(self, words: list[str]) -> list[str]:
        by_stem: dict[str, str] = {}
        for word in words:
            by_stem.setdefault(stem(plain(word), self.lang), word)
        return [word for word in by_stem.values() if len(word) < 50][:CUES]

    def _tells(self, word: str) -> bool:
        lowered, lang = plain(word), self.lang
        if len(word) < 2 or word.startswith(SOMEONE):
            return False
        hits = chain(lang.numbers.find(lowered), lang.times.find(lowered))
        is_bland = lowered in lang.common_words or lowered in lang.vague_nouns
        return not is_bland and not any(hit[0] == lowered for hit in hits)


@dataclass(frozen=True)
class Episode:
    """One character's memory, as these rules see it."""

    passage: MemoryText
    rating: Rating
    tags: Sequence[str] = ()
    people: Sequence[str] = ()  # These are the names of the others in it.
    place: str = ""
    handles: Sequence[str] = ()  # These are of the people, the place and any things.


def why_it_mattered(episode: Episode) -> str:
    phrases, rating = episode.passage.lang.phrases, episode.rating
    facts = {
        "themes": [phrases["themes"][theme] for theme in rating.themes[:2]],
        "topics": [] if rating.themes else episode.passage.cues[:3],
        "emotions": [phrases["emotions"][emotion] for emotion in rating.emotions[:2]],
        "people": episode.people[:3],
        "place": [episode.place] if episode.place else [],
    }
    return _prose(episode, [(phrases["why"][key], items) for key, items in facts.items()])


def category(episode: Episode, proposed: str | None = None) -> Category:
    """Choose a category. A tag that names one wins, then a model's guess, then the rules."""
    guessed = [tag for tag in episode.rating.guessed_tags if tag not in episode.passage.text]
    tags = [tag for tag in episode.tags if tag == TRAUMA or not (proposed and tag in guessed)]
    for name in (*(tag.casefold().removeprefix("#") for tag in tags), proposed or ""):
        if name in list(Category):
            return Category(name)
    themes, emotions = episode.rating.themes, episode.rating.emotions
    if episode.rating.is_harrowing:
        return Category.TRAUMA
    signs = [*themes, *(tag.casefold().removeprefix("#") for tag in episode.tags), *emotions]
    return next((CATEGORY_OF[sign] for sign in signs if sign in CATEGORY_OF), Category.OTHER)


def triggers(episode: Episode, proposed: Sequence[str] = ()) -> list[str]:
    return [*(proposed or episode.passage.cues or episode.passage.words), *episode.handles]


def effects(episode: Episode, kind: str, chosen: Sequence[str] = ()) -> str:
    """Describe how a memory affects its holder. `chosen` are the triggers that an author set."""
    phrases = episode.passage.lang.phrases
    feelings = [phrases["emotions"][emotion] for emotion in episode.rating.emotions[:1]]
    reminders = (
        chosen[:3]
        or episode.passage.cues[:3]
        or [phrases["quoted"].format(word) for word in episode.passage.words]
        or [*episode.people[:1]]
    )
    facts = [(kind, reminders), ("feeling", feelings), ("people", episode.people[:2])]
    return _prose(episode, [(phrases["effects"][key], items) for key, items in facts])


def _prose(episode: Episode, parts: list[tuple[str, Sequence[str]]]) -> str:
    lang = episode.passage.lang
    said = [template.format(listing(items, lang)) for template, items in parts if items]
    return str(lang.phrases["space"].join(said))


class TriggerMatcher:
    """Tests triggers against a text about what is going on around a character."""

    def __init__(self, text: str, lang: Language, handles: Iterable[str]) -> None:
        self.text, self.lang, self.handles = plain(text), lang, set(handles)
        self.stems = {root for word in set(WORD.findall(self.text)) for root in _roots(word)}
        self._tried: dict[str, bool] = {}

    def fires(self, trigger: str) -> bool:
        if trigger not in self._tried:
            self._tried[trigger] = self._fires(plain(trigger))
        return self._tried[trigger]

    def _fires(self, wanted: str) -> bool:
        if wanted.startswith("@"):
            return wanted in self.handles
        if UNSPACED_RUN.search(wanted):
            return wanted in self.text
        words = WORD.findall(wanted)
        telling = [word for word in words if word not in self.lang.stopwords] or words
        return bool(telling) and all(map(self._mentions, telling))

    def _mentions(self, word: str) -> bool:
        if not self.stems.isdisjoint(_roots(word)):
            return True
        if self.lang.code != "de" or len(word) < 5:
            return False
        part = re.escape(word)  # This finds Feuer in Lagerfeuer and in Feuerschein.
        return re.search(rf"\w{{3}}{part}(?:s|n|es)?\b|\b{part}\w{{4}}", self.text) is not None


@lru_cache(maxsize=20_000)
def _roots(word: str) -> frozenset[tuple[str, str]]:
    """Stem a word in each language, because a trigger is too short to tell its language."""
    return frozenset((code, root(word.removesuffix("'s"), language(code))) for code in ("en", "de"))
