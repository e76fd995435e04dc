"""Has the local model rate texts before a write takes its lock, and hands the ratings on.

No model runs inside a transaction. A text that was not read ahead, or whose model is not at hand,
is stored with neutral values, and `services.reading` rates it in the background.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from analysis.meaning.rating import Rating, labels_in, rate
from analysis.text.language_detection import reading_language
from analysis.text.words import digest
from core import embedder, limits
from memories.models import MemoryAtom
from memories.traits import ENHANCED_BONUS, Trait
from worlds.access import Visit

Unread = MemoryAtom.Unread

MOST_REMEMBERED = 20_000

_remembered: dict[str, Rating] = {}  # The keys are digests, so that no text stays in memory.


def read_ahead(texts: Iterable[object], language: str, *, wait: bool = False) -> None:
    """Rate texts of a world in this language. They may be unchecked input."""
    if embedder.current() is None:
        return
    by_model: dict[str, dict[str, str]] = defaultdict(dict)
    for text in texts:
        if isinstance(text, str) and len(text) <= limits.TEXT and at_hand(text, language) is None:
            by_model[model_language(text, language)][_key(text, language)] = normal(text)
    for code, wanted in by_model.items():
        if encoder := embedder.reading_model(code, wait=wait):
            for key in list(_remembered)[: max(0, len(_remembered) - MOST_REMEMBERED)]:
                _remembered.pop(key, None)
            _remembered.update(zip(wanted, rate(list(wanted.values()), encoder), strict=True))


def posted_text_rater(field: str) -> Callable[[HttpRequest, Visit], None]:
    """Return a function that reads a form's text ahead, for a page to call before its lock."""

    def read(request: HttpRequest, visit: Visit) -> None:
        read_ahead([request.POST.get(field)], visit.world.language)

    return read


def at_hand(text: str, language: str) -> Rating | None:
    return _remembered.get(_key(text, language)) if embedder.current() else None


def model_language(text: str, language: str) -> str:
    """Return the language whose model reads a text. Only an English world uses two models."""
    return reading_language(text, language) if language == "en" else language


def normal(text: str) -> str:
    """Return a text as the models read it."""
    return (
        unicodedata.normalize("NFC", text)
        .replace("\r\n", "\n")
        .strip()
        .encode(errors="replace")
        .decode()
    )


def fields_for(rating: Rating | None, *, of_entry: bool) -> dict[str, Any]:
    """Return an atom's values for a new text. Only an entry has statements."""
    if rating is None:
        return {"rating": {}, "unread": Unread.RATING, "conduct": None}
    unread = Unread.STATEMENTS if of_entry else Unread.NOTHING
    return {"rating": asdict(rating), "unread": unread, "conduct": None}


def stored(atom: MemoryAtom) -> Rating | None:
    """Return an atom's rating. For an earlier release's, its memories' first values count."""
    if not atom.rating and atom.unread != Unread.RATING:
        atom.rating = _first_values(atom)
    return Rating.from_json(atom.rating) if atom.rating else None


def is_by_model(atom: MemoryAtom) -> bool:
    return "sentences" in atom.rating


def keep_first_values(atoms: QuerySet[MemoryAtom]) -> None:
    """Store the ratings of an earlier release's atoms, before the memories that show them go."""
    for atom in atoms.filter(rating={}).exclude(unread=Unread.RATING):
        atoms.filter(pk=atom.pk).update(rating=_first_values(atom))


def _first_values(atom: MemoryAtom) -> dict[str, Any]:
    memories = atom.remembrances.order_by("pk").prefetch_related("transitions")
    if (memory := min(memories, key=lambda each: bool(each.marks), default=None)) is None:
        return {"importance": Rating.importance}
    first = {name: getattr(memory, name) for name in ("importance", "emotional_weight", "tags")}
    for step in reversed(memory.transitions.all()):
        first |= {name: value for name, value in step.before.items() if name in first}
    if any(mark["trait"] == Trait.ENHANCED for mark in memory.marks):
        first["importance"] = max(1, first["importance"] - ENHANCED_BONUS)
    themes, emotions = labels_in(first.pop("tags"))
    return first | {"themes": themes, "emotions": emotions}


def _key(text: str, language: str) -> str:
    return digest(language, normal(text))[:24]
