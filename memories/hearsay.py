"""Works out the words in which a teller passes a memory on, and how sure of it they are."""

from typing import NamedTuple

from analysis.text.language import CODES, language
from analysis.text.language_detection import detect
from memories.attribution import split_speech
from memories.knowledge import Viewpoint, known, load
from memories.models import Remembrance, Telling
from worlds.models import Turn
from worlds.moments import Moment

RETOLD = 0.75  # This share of the teller's confidence reaches the listener.


class Hearsay(NamedTuple):
    confidence: float
    importance: int
    is_lie: bool
    is_verbatim: bool = False


def hearsay_in(turn: Turn) -> Hearsay | None:
    if (telling := Telling.objects.filter(turn=turn).first()) is None:
        return None
    if (source := source_of(telling, turn)) is None:
        return Hearsay(1, 1, telling.is_lie)
    is_verbatim = telling.kind == Telling.Kind.VERBATIM
    is_lie = telling.is_lie or (is_verbatim and source.stance == Remembrance.Stance.DENY)
    return Hearsay(source.confidence, source.importance, is_lie, is_verbatim)


def source_of(telling: Telling, turn: Turn) -> Remembrance | None:
    """Return the teller's memory as of the moment when they told it."""
    if turn.speaker is None:
        return None
    moment = Moment(time=turn.story_time if turn.is_timed else None, turn=turn.sequence - 1)
    then = Viewpoint(turn.speaker, turn.simulation, moment)
    rows = known(then, with_forgotten=True).filter(pk=telling.source_id)
    return next(iter(load(then, rows)), None)


def retold(memory: Remembrance) -> str:
    """Return the words of a retelling. Another's line is quoted, so its "I" is not the teller."""
    speaker = memory.atom.speaker
    prefix, words = split_speech(memory.full_text, speaker.title if speaker else None)
    templates = (language(code).phrases["reported"] for code in CODES)
    is_report = any(_is_reported_speech(words, template) for template in templates)
    if speaker is None or not prefix or speaker.pk == memory.character_id or is_report:
        return words
    phrases = detect(words, memory.simulation.world.language).phrases
    return str(phrases["reported"].format(speaker=speaker.title, words=words))


def _is_reported_speech(text: str, phrase: str) -> bool:
    between, closing = phrase.removeprefix("{speaker}").split("{words}")
    return between in text and text.endswith(closing)
