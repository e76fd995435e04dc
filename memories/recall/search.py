"""Which of a character's memories answer a question, and why."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from uuid import UUID

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.reactions import Reacting
from memories.recall.cache import index_of
from memories.recall.query import Asking, Question
from memories.recall.query_parser import understand
from memories.recall.ranking import Ranking
from memories.recall.results import fetch
from worlds.directory import Directory
from worlds.models import Node

IMPORTANT = 7
WORDS_SHOWN = 8


@dataclass(frozen=True)
class Recollection:
    memory: Remembrance
    score: float
    reasons: list[str]
    is_direct: bool  # it matches by itself, not through its neighbours
    veil: str | None = None  # what a trauma filter lets through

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
    reacting = Reacting(viewpoint, query, present, directory or Directory(viewpoint.simulation))
    return begin(reacting)(limit)


def begin(reacting: Reacting) -> Callable[..., list[Recollection]]:
    """The query is embedded on another core meanwhile, so other work is best done in between."""
    viewpoint, directory, question = reacting.viewpoint, reacting.directory, Question()
    with index_of(viewpoint, directory) as index:
        if index.size:
            question = understand(
                reacting.situation, index, directory, reacting.involved, viewpoint.now
            )
    return partial(_answer, question, reacting)


def _answer(
    question: Question, reacting: Reacting, limit: int, without: Collection[UUID] = ()
) -> list[Recollection]:
    """`without` are entries whose memories are not wanted."""
    viewpoint, directory = reacting.viewpoint, reacting.directory
    with index_of(viewpoint, directory) as index:
        if not index.size:
            return []
        ranking = Ranking(Asking(index, question, viewpoint.now))
        unwanted = index.is_from(without) if without else None
        best = {int(index["id"][slot]): slot for slot in ranking.best(limit, unwanted)}
        about = {pk: index.about[slot] for pk, slot in best.items()}
        wording = _wording(get_language())
        reasons = {pk: _reasons(ranking, slot, wording) for pk, slot in best.items()}
    memories = {m.pk: m for m in fetch(viewpoint, about, directory)}
    found = []
    for pk, slot in best.items():
        if memory := memories.get(pk):
            veil = reacting.veil(memory)
            why = [_("Shut out by the trauma filter")] if veil else reasons[pk]
            score = round(float(ranking.scores[slot]), 4)
            found.append(Recollection(memory, score, why, bool(ranking.is_direct[slot]), veil))
    return found


@cache
def _wording(interface_language: str) -> dict[str, str]:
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


def _reasons(ranking: Ranking, slot: int, wording: dict[str, str]) -> list[str]:
    asking, index = ranking.asking, ranking.index
    labels = {label.lower(): label for label in ranking.words_in(slot)}
    words = [label for key, label in labels.items() if not _within_another(key, labels)]
    people, speaker = asking.question.people, index["speaker"][slot]
    speakers = [name for pk, name in people.items() if index.speakers.get(pk) == speaker]
    reasons = [
        (words, wording["words"], ", ".join(words[:WORDS_SHOWN])),
        (asking.is_akin[slot], wording["meaning"], ()),
        (speakers, wording["speaker"], "".join(speakers)),
        (asking.is_from_then[slot], wording["then"], ()),
        (asking.speaks_of_then[slot], wording["of_then"], ()),
        (asking.question.asks_when and index["tells_time"][slot], wording["when"], ()),
        (ranking.is_beside_match[slot], wording["beside"], ()),
        (slot in ranking.superseding, wording["newer"], ()),
        (index["importance"][slot] >= IMPORTANT, wording["important"], ()),
    ]
    return [reason % filling for applies, reason, filling in reasons if applies]


def _within_another(label: str, labels: dict[str, str]) -> bool:
    return any(label != other and label in other for other in labels)
