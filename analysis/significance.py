"""Derives why an old memory mattered, and its category, triggers and effects."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from analysis.meaning.rating import SCARRING, Rating
from analysis.tags import TRAUMA, Category
from analysis.text.absence import without_the_absent
from analysis.text.language import Language, language, plain
from analysis.text.phrases import listing
from analysis.text.words import UNSPACED_RUN, WORD, root

CATEGORY_OF = {
    "triumph": Category.TRIUMPH,
    "secret": Category.SECRET,
    "learned": Category.SKILL,
    **dict.fromkeys(
        ["birth", "parting", "promise", "relationship", "wedding"], Category.RELATIONSHIP
    ),
}
MOVING = (Category.TRAUMA, Category.TRIUMPH, Category.SECRET)
LASTING_FEELINGS = ("afraid", "sad", "ashamed", "angry")


class MemoryText(NamedTuple):
    """A memory's text, which reads the same whoever holds it."""

    text: str  # Known names are blanked out.
    lang: Language


@dataclass(frozen=True)
class Episode:
    """One character's memory, as these rules see it."""

    passage: MemoryText
    rating: Rating
    tags: Sequence[str] = ()
    people: Sequence[str] = ()  # These are the names of the others in it.
    place: str = ""
    handles: Sequence[str] = ()  # These are of the people, the place and any things.
    emotional_weight: int = 5
    objects: Sequence[str] = ()  # These are the titles of the world's objects in it.

    @property
    def things(self) -> list[str]:
        """Return the concrete things that the holder's own wording still has."""
        return [each for each in self.rating.things if plain(each) in plain(self.passage.text)]


def why_it_mattered(episode: Episode) -> str:
    phrases, rating = episode.passage.lang.phrases, episode.rating
    facts = {
        "themes": [phrases["themes"][theme] for theme in rating.themes[:2]],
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
    if episode.rating.is_harrowing and episode.emotional_weight >= SCARRING:
        return Category.TRAUMA
    signs = [*episode.rating.themes, *(tag.casefold().removeprefix("#") for tag in episode.tags)]
    return next((CATEGORY_OF[sign] for sign in signs if sign in CATEGORY_OF), Category.OTHER)


def triggers(episode: Episode, proposed: Sequence[str] = ()) -> list[str]:
    return [*(proposed or episode.things), *episode.handles]


def effects(episode: Episode, kind: str, chosen: Sequence[str] = ()) -> str:
    """Say in one sentence how a memory affects its holder, or say nothing.

    `chosen` are the triggers that an author set.
    """
    lang = episode.passage.lang
    phrases = lang.phrases["effects"]
    things = [phrases["thing"].format(thing) for thing in episode.things]
    reminders = chosen[:3] or [*episode.objects, *things][:2] or [*filter(None, [episode.place])]
    if chosen or (kind in MOVING and reminders):
        return str(phrases[kind if kind in MOVING else "other"].format(listing(reminders, lang)))
    felt = [each for each in episode.rating.emotions if each in LASTING_FEELINGS]
    is_felt = kind == Category.TRAUMA and felt
    return str(phrases["feeling"].format(lang.phrases["emotions"][felt[0]])) if is_felt else ""


def _prose(episode: Episode, parts: list[tuple[str, Sequence[str]]]) -> str:
    lang = episode.passage.lang
    said = [template.format(listing(items, lang)) for template, items in parts if items]
    return str(lang.phrases["space"].join(said))


class TriggerMatcher:
    """Tests triggers against a text about what is going on around a character."""

    def __init__(self, text: str, lang: Language, handles: Iterable[str]) -> None:
        self.text, self.lang = without_the_absent(plain(text), lang), lang
        self.handles = set(handles)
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
