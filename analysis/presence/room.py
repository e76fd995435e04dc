"""Decides who hears each span. Every chat, play, novel and pasted text goes through a `Room`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Generic, TypeVar

from analysis.presence.spans import Span

T = TypeVar("T")

GOODBYE_WITHIN = 3  # A reply sees someone off within so many sentences.
LONGEST_ASIDE = 6  # After so many messages, two who stepped aside are back with the others.


@dataclass(frozen=True)
class Part(Generic[T]):
    """A piece of text with its witnesses. The speaker hears it too, even from outside the room."""

    text: str
    speaker: T | None
    witnesses: frozenset[T]
    doubtful: frozenset[T] = frozenset()  # They may have heard it, and get no memory unasked.
    is_private: bool = False  # Its witnesses are not simply those who are present.
    is_note: bool = False
    is_letter: bool = False


def shared_out(parts: Sequence[Part[T]], texts: Sequence[str]) -> Iterator[list[Part[T]]]:
    """Yield the parts of each text, given those of all the texts joined by one character."""
    start, ends = 0, list(accumulate(len(part.text) for part in parts))
    for text in texts:
        stop, own = start + len(text), []
        for n in range(bisect_right(ends, start), min(len(ends), bisect_left(ends, stop) + 1)):
            at = ends[n] - len(parts[n].text)
            words = parts[n].text[max(0, start - at) : stop - at].strip()
            own += [replace(parts[n], text=words)] if words else []
        yield own
        start = stop + 1


@dataclass
class Room(Generic[T]):
    present: set[T] = field(default_factory=set)
    anchors: frozenset[T] = frozenset()  # The story stays with them, as a chat does with its user.
    doubtful: set[T] = field(default_factory=set)
    parting: set[T] = field(default_factory=set)  # They have said farewell, and hear the reply.
    aside: frozenset[T] = frozenset()
    aside_left: int = 0
    voices: list[T] = field(default_factory=list)  # These spoke last, the latest first.

    def hear(self, spans: Sequence[Span[T]]) -> list[Part[T]]:
        """Return the parts of one message or paragraph, and follow who comes and goes in it."""
        goodbyes = [n for n, span in enumerate(spans[:GOODBYE_WITHIN]) if self._sees_off(span)]
        last_goodbye = max(goodbyes, default=-1)
        parting, parts = self.parting if goodbyes else set(), list[Part[T]]()
        self.aside_left -= 1
        for number, span in enumerate(spans):
            self.parting = parting if number <= last_goodbye else set()
            part = self._hear(span)
            if parts and replace(parts[-1], text=part.text) == part:
                part = replace(part, text=parts.pop().text + part.text)
            parts.append(part)
        self.parting = parting - self.present  # The next one may say goodbye too.
        for speaker in (span.speaker for span in spans if span.speaker is not None):
            self.voices = [speaker, *(each for each in self.voices[:3] if each != speaker)]
        return parts

    def admit(self, people: Iterable[T]) -> None:
        self.present.update(people)
        self.doubtful -= self.present

    def see_off(self, person: T) -> None:
        """Let someone go who has said farewell."""
        if person in self.present - self.anchors and len(self.present) > 2:
            self.present.remove(person)
            self.parting.add(person)

    def _sees_off(self, span: Span[T]) -> bool:
        return span.is_goodbye or not self.parting.isdisjoint(span.called)

    def _hear(self, span: Span[T]) -> Part[T]:
        if span.is_note:
            return Part(span.text, span.speaker, frozenset(), is_private=True, is_note=True)
        is_back = not self.aside.isdisjoint(span.entering)
        is_to_others = (
            span.speaker in self.aside
            and span.only is None
            and not self.aside.issuperset(span.called)
        )
        if self.aside_left < 0 or span.is_aloud or is_back or is_to_others:
            self.aside = frozenset()
        # To call out to one who is leaving does not bring them back.
        self.admit({*span.entering, *span.shown} - (self.parting if span.is_speech else set()))
        hearers, doubtful = self._audience(span)
        is_private = hearers != self.present
        if span.opens_aside and len(hearers) > 1:
            self.aside, self.aside_left = hearers, LONGEST_ASIDE
        self._let_go(span)
        return Part(span.text, span.speaker, hearers, doubtful, is_private)

    def _let_go(self, span: Span[T]) -> None:
        leaving = frozenset(span.leaving)
        if span.staying is not None:
            leaving = frozenset(self.present - span.staying - self.anchors - {span.speaker})
        going = leaving.difference(span.sleeping)
        if going & self.anchors and len(self.present) > 2:
            # The story goes along with them. Alone, they are back with their next message.
            self.aside, self.aside_left = going, LONGEST_ASIDE if len(going) > 1 else 0
        else:
            self.present -= leaving - self.anchors
            self.doubtful -= leaving

    def _audience(self, span: Span[T]) -> tuple[frozenset[T], frozenset[T]]:
        there = frozenset(self.present - span.excluded)
        if span.only is None:
            if self.aside and (span.speaker is None or span.speaker in self.aside):
                return there & self.aside, frozenset()
            return there | self.parting, frozenset(self.doubtful - span.excluded)
        if not span.lacks_listener:
            return there & span.only, frozenset()
        # A whisper to nobody in particular is most likely for whoever spoke last.
        others = there - span.only
        latest = [] if span.is_for_a_stranger else [n for n in self.voices if n in others][:1]
        partner = others if len(others) == 1 else latest
        return (there & span.only).union(partner), others.difference(partner)
