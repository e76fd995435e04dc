"""Finds the memories of a character that answer a question, and says why."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.reactions import TriggerCheck
from memories.recall.cache import index_of
from memories.recall.query import QueryMatcher, Question
from memories.recall.query_parser import parse_query
from memories.recall.ranking import Ranking
from memories.recall.results import fetch_cached
from worlds.directory import Directory
from worlds.models import Node

IMPORTANT = 7
MAX_WORDS_SHOWN = 8


@dataclass(frozen=True)
class Recollection:
    memory: Remembrance
    score: float
    reasons: list[str]
    is_direct: bool  # It matches by itself, and not through its neighbours.
    is_close: bool  # It has most of the question's words, or nearly its meaning.
    veil: str | None = None  # This replaces the text of a filtered trauma.

    @property
    def is_veiled(self) -> bool:
        return self.veil is not None

    @property
    def content(self) -> str:
        return self.veil or self.memory.full_text


def recall(
    viewpoint: Viewpoint,
    query: str,
    *,
    limit: int = 10,
    present: Sequence[Node] = (),
    directory: Directory | None = None,
) -> list[Recollection]:
    triggers = TriggerCheck(viewpoint, query, present, directory or Directory(viewpoint.simulation))
    return finish_recall(start_recall(triggers), triggers, limit)


def start_recall(triggers: TriggerCheck) -> Question:
    """Parse the query, and start embedding it on another core. `finish_recall` takes it on."""
    viewpoint, directory, question = triggers.viewpoint, triggers.directory, Question()
    with index_of(viewpoint, directory) as index:
        if index.size:
            text, present = triggers.situation, triggers.involved
            question = parse_query(text, index, directory, present, viewpoint.now)
    return question


def finish_recall(
    question: Question, triggers: TriggerCheck, limit: int, without: Collection[UUID] = ()
) -> list[Recollection]:
    """Rank and fetch the memories, leaving out those of the entries in `without`."""
    viewpoint, directory = triggers.viewpoint, triggers.directory
    with index_of(viewpoint, directory) as index:
        if not index.size:
            return []
        ranking = Ranking(QueryMatcher(index, question, viewpoint.now))
        unwanted = index.is_from(without) if without else None
        best = {int(index["id"][slot]): slot for slot in ranking.best(limit, unwanted)}
        texts = _reason_texts(get_language())
        reasons = {pk: _reasons(ranking, slot, texts) for pk, slot in best.items()}
        memories = fetch_cached(viewpoint, index, best, directory)
    found = []
    for pk, slot in best.items():
        if memory := memories.get(pk):
            veil = triggers.veil(memory)
            why = [_("Shut out by the trauma filter")] if veil else reasons[pk]
            score = round(float(ranking.scores[slot]), 4)
            fit = bool(ranking.is_direct[slot]), bool(ranking.matcher.is_close[slot])
            found.append(Recollection(memory, score, why, *fit, veil))
    return found


@cache
def _reason_texts(interface_language: str) -> dict[str, str]:
    return {
        "words": _("Matches: %s"),
        "meaning": _("Close in meaning"),
        "speaker": _("Said by %s"),
        "then": _("From the time asked about"),
        "of_then": _("Speaks of the time asked about"),
        "when": _("Says when"),
        "beside": _("Next to a match in its scene"),
        "newer": _("Newer than a memory much like it"),
        "important": _("Important"),
    }


def _reasons(ranking: Ranking, slot: int, texts: dict[str, str]) -> list[str]:
    matcher, index = ranking.matcher, ranking.index
    labels = {label.lower(): label for label in ranking.words_in(slot)}
    parts = {key for key in labels for other in labels if key != other and key in other}
    words = [label for key, label in labels.items() if key not in parts]
    people, speaker = matcher.question.people, index["speaker"][slot]
    speakers = [name for pk, name in people.items() if index.speakers.get(pk) == speaker]
    is_placed = ranking.is_direct[slot] or ranking.is_beside_match[slot]
    reasons = [
        (words, texts["words"], ", ".join(words[:MAX_WORDS_SHOWN])),
        (matcher.is_akin[slot] or not is_placed, texts["meaning"], ()),
        (speakers, texts["speaker"], "".join(speakers)),
        (matcher.is_from_then[slot], texts["then"], ()),
        (matcher.speaks_of_then[slot], texts["of_then"], ()),
        (matcher.question.asks_when and index["tells_time"][slot], texts["when"], ()),
        (ranking.is_beside_match[slot], texts["beside"], ()),
        (slot in ranking.superseding, texts["newer"], ()),
        (index["importance"][slot] >= IMPORTANT, texts["important"], ()),
    ]
    return [reason % filling for applies, reason, filling in reasons if applies]
