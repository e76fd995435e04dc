"""Keeps of a model's answer what its lines bear out. The local result stands for the rest.

A sentence with a name, figure or quote that the lines lack is dropped. One that clearly follows
from its line is kept. About any other, the model is asked a second time.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from analysis.grounding import SourceText
from analysis.meaning.labels import TOPICS
from analysis.meaning.premises import Utterance
from analysis.meaning.support import follows
from analysis.meaning.things import MAX_THINGS
from analysis.tags import Category
from analysis.text.language import plain
from analysis.text.sentences import one_line
from analysis.text.words import WORD, normal_form, terms
from core import embedder
from memories.constants import DRAWS_ON_EARLIER
from memories.ratings import normal
from stories.appraisals.prompts import Note, Reviews, Verdict
from stories.appraisals.readings import Reading, ReadLine
from worlds.directory import Directory

MAX_ITEMS = 5  # This applies to a line's events, to its statements and to its beliefs.
MAX_SENTENCE_LENGTH = 300


class Doubt(NamedTuple):
    line: int
    kind: str  # This is "fact", "conclusion" or "summary".
    sentence: str


class Checked(NamedTuple):
    appraisal: dict[str, Any]
    beliefs: list[dict[str, Any]]


Confirmer = Callable[[list[Doubt]], Collection[Doubt]]


def checked(
    verdict: Verdict, reading: Reading, directory: Directory, confirm: Confirmer
) -> list[Checked]:
    """Return what passes for each line. No line may draw on a later one."""
    checks = [_LineCheck(reading, number, directory) for number in range(1, len(reading.lines) + 1)]
    results = [check.of(verdict, ()) for check in checks]
    if doubts := list(dict.fromkeys(doubt for check in checks for doubt in check.doubts)):
        confirmed = confirm(doubts)
        results = [check.of(verdict, confirmed) for check in checks]
    return results


def for_review(material: dict[str, Any], doubts: Sequence[Doubt]) -> dict[str, Any]:
    sentences = [{"number": n, **doubt._asdict()} for n, doubt in enumerate(doubts, start=1)]
    return {"earlier": material["earlier"], "lines": material["lines"], "sentences": sentences}


def confirmed_by(answer: Reviews, doubts: Sequence[Doubt]) -> list[Doubt]:
    """Return the doubts in which a review found nothing invented. One that it skips stays."""
    invented = {review.number: review.invented for review in answer.reviews}
    return [doubt for n, doubt in enumerate(doubts, start=1) if invented.get(n) == ""]


class _LineCheck:
    def __init__(self, reading: Reading, number: int, directory: Directory) -> None:
        self.number, self.directory, self.lookup = number, directory, directory.names.lookup
        self.known = [*reading.earlier, *reading.lines[:number]]
        self.line = self.known[-1]
        self.others = [*self.known[:-1], *reading.lines[number:]]
        self.figures = {node for line in self.known for node in line.figures}
        self.doubts: list[Doubt] = []
        self._is_clear = cache(self._clearly_follows)

    def of(self, verdict: Verdict, confirmed: Collection[Doubt]) -> Checked:
        verdict, self._confirmed, self._has_drawn = verdict.on_line(self.number), confirmed, False
        parts = {"statements": list(self._statements(verdict)), **self._weights(verdict)}
        parts[DRAWS_ON_EARLIER] = self._has_drawn and len(self.known) > 1
        for note in verdict.notes:
            parts |= {name: value for name, value in self._noted(note).items() if value}
        appraisal = {
            name: value for name, value in parts.items() if value or name == "participants"
        }
        return Checked(appraisal, list(self._beliefs(verdict)))

    @cached_property
    def _own(self) -> SourceText:
        return self._source([self.line])

    @cached_property
    def _with_earlier(self) -> SourceText:
        return self._source(self.known)

    def _source(self, lines: Sequence[ReadLine]) -> SourceText:
        text = self.directory.spell_out("\n".join(line.words for line in lines))
        titles = [node.title for line in lines for node in line.figures]
        return SourceText(text, self.directory.language, self.directory.names.things_in, titles)

    def _is_borne_out(self, kind: str, text: str, quote: str, source: SourceText) -> bool:
        is_quoted = len(text) <= MAX_SENTENCE_LENGTH and self._own.has_quote(quote)
        if not (is_quoted and source.has_no_stranger(text)):
            return False
        if self._is_clear(text, quote):
            return True
        is_confirmed = self._is_confirmed(kind, text)
        self._has_drawn |= is_confirmed
        return is_confirmed

    def _clearly_follows(self, text: str, quote: str) -> bool:
        if normal_form(text) == normal_form(self._own.text):
            return True
        is_english = self._own.lang.code == "en" and self._own.has_no_stranger(text)
        entailment = embedder.entailment_model(wait=True) if is_english else None
        said = Utterance(self._own.text, self.line.speaker.title if self.line.speaker else None)
        return entailment is not None and follows(text, quote, said, entailment)

    def _is_confirmed(self, kind: str, text: str) -> bool:
        self.doubts.append(doubt := Doubt(self.number, kind, text))
        return doubt in self._confirmed

    def _noted(self, note: Note) -> dict[str, Any]:
        gist, effects, source = one_line(note.gist), one_line(note.effects), self._own
        is_gist = self.line.is_long and source.is_summarised_by(gist) and not self._borrows(gist)
        cues = dict.fromkeys(one_line(cue) for cue in note.triggers if len(cue) < 50)
        return {
            "gist": is_gist and self._is_confirmed("summary", gist) and gist,
            "category": note.category in list(Category) and note.category,
            "triggers": list(filter(source.has_cue, cues))[:MAX_THINGS],
            "effects": self._is_safe_to_show(effects) and effects,
        }

    def _beliefs(self, verdict: Verdict) -> Iterator[dict[str, Any]]:
        for belief in verdict.beliefs[:MAX_ITEMS]:
            observer, subject = self.lookup(belief.observer), self.lookup(belief.subject)
            statement = one_line(belief.statement)
            is_known = observer in self.line.witnesses and subject in self.line.figures
            if not (observer and subject and is_known) or self._borrows(statement):
                continue
            if self._is_borne_out("conclusion", statement, belief.quote, self._own):
                parties = {"observer": observer.handle, "subject": subject.handle}
                held = {"category": belief.category.value, "stance": belief.stance.value}
                yield parties | held | {"statement": statement}

    def _borrows(self, text: str) -> bool:
        """Tell whether a text has an uncommon word that only another line has."""
        lang, others = self._own.lang, " ".join(line.words for line in self.others)
        foreign = set(terms(others, lang)) - set(terms(self._own.text, lang)) - self._names
        telling = (word for word in WORD.findall(text) if plain(word) not in lang.common_words)
        return not foreign.isdisjoint(terms(" ".join(telling), lang))

    @cached_property
    def _names(self) -> set[str]:
        return set(terms(" ".join(node.title for node in self.figures), self._own.lang))

    def _statements(self, verdict: Verdict) -> Iterator[dict[str, Any]]:
        for each in verdict.statements[:MAX_ITEMS]:
            subject, text, quote = (
                self.lookup(each.subject),
                one_line(each.statement),
                normal(each.quote),
            )
            is_usable = each.topic in TOPICS and quote and quote in normal(self.line.words)
            if (
                subject in self.figures
                and subject
                and is_usable
                and self._is_borne_out("fact", text, quote, self._with_earlier)
            ):
                self._has_drawn |= subject not in self.line.figures
                given = {"topic": each.topic, "is_change": each.is_change}
                yield given | {"subject": subject.handle, "text": text, "quote": quote}

    def _weights(self, verdict: Verdict) -> dict[str, Any]:
        """Merge the events into one memory, which weighs as much as the most important one."""
        events = [
            event
            for event in verdict.events[:MAX_ITEMS]
            if all(self.lookup(name) in self.figures for name in event.participants)
            and self._is_borne_out("fact", one_line(event.summary), event.quote, self._with_earlier)
        ]
        if not events:
            return {}
        taking_part = (self.lookup(name) for event in events for name in event.participants)
        return {
            "events": list(dict.fromkeys(one_line(event.summary) for event in events)),
            "importance": max(event.importance for event in events),
            "emotional_weight": max(event.emotional_weight for event in events),
            "participants": sorted({n.slug for n in taking_part if n and n in self.line.figures}),
        }

    def _is_safe_to_show(self, effects: str) -> bool:
        """Check that the effects reveal nothing, as a trauma filter shows them for the memory."""
        source = self._source([*self.others, self.line])
        nothing = SourceText("", source.lang.code, self.directory.names.things_in)
        is_retelling = source.supports_text(effects, 0.5, states_facts=False)
        return len(effects) <= MAX_SENTENCE_LENGTH and nothing.admits(effects) and not is_retelling
