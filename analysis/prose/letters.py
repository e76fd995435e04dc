"""Finds the letters in a prose text. Only their writers and readers know what they say."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from analysis.presence.grammar import Grammar
from analysis.presence.people import Form
from analysis.presence.units import Kind, Unit
from analysis.prose.paragraphs import Paragraph
from analysis.prose.tags import Speech

T = TypeVar("T")

READS = 0.4  # From this probability on, the sentence before a quotation has someone read it.
LONGEST = 40  # A letter is signed within so many paragraphs.
SHORT_LINE = 45  # A greeting or a signature has at most so many characters.
LEAD_IN = 4  # So many sentences before a letter may say who reads it.


_CLOSING = re.compile(r"(?:Ever |Believe me, )?(?:[Yy]ours?|Love|Sincerely|Deine?|Ihre?)\b")


def mark_letters(
    paragraphs: Sequence[Paragraph[T]], speeches: Sequence[Speech[T]], rules: Grammar
) -> None:
    """Give the paragraphs of each letter their readers, and its writer as their speaker."""
    tagged = {speech.number for speech in speeches if speech.tag and speech.paragraph.narration}
    for start, end in _candidates(paragraphs, tagged, rules):
        own, lead = paragraphs[start:end], _lead_in(paragraphs, start)
        readers = [person for unit in lead for person in unit.who(READS, "reads")]
        is_greeted = any(_is_greeting(each, rules) for each in own[:3])
        is_signed = len(own) > 1 and _is_signature(own[-1])
        is_read = bool(readers) and (len(own) > 1 or any(u.who(READS, "reads") for u in lead[-1:]))
        if not (is_greeted or is_signed or is_read) or any(u.who(0.5, "aloud") for u in lead[-2:]):
            continue
        greeted = [
            name for each in own[:2] if _is_greeting(each, rules) for name in _named(each.units[:1])
        ]
        subjects = [
            unit.subject.person for unit in lead if unit.subject and unit.subject.person is not None
        ]
        senders = [
            e.person
            for unit in lead
            for e in unit.people
            if _is_sender(unit, e.start, e.end, rules)
        ]
        writer = next(
            iter([*(_named(own[-1].units)[-1:] if is_signed else ()), *senders[-1:]]), None
        )
        readers = [*readers[-1:], *greeted[:1]] or [each for each in subjects if each != writer][
            -1:
        ]
        for paragraph in own:
            paragraph.readers = frozenset([*readers, *([] if writer is None else [writer])])
            for unit in paragraph.units:
                unit.speaker, unit.kind, unit.actions = writer, Kind.SPEECH, {}


def _candidates(
    paragraphs: Sequence[Paragraph[T]], tagged: set[int], rules: Grammar
) -> Iterator[tuple[int, int]]:
    """Yield each run of paragraphs that is one quotation, or that runs on to a signature."""
    start = 0
    while start < len(paragraphs):
        first, end = paragraphs[start], start + 1
        is_quoted = bool(first.quotations) and not first.narration and start not in tagged
        is_greeted = bool(first.text) and _is_greeting(first, rules)
        if is_quoted:
            while end < len(paragraphs) and _goes_on(paragraphs[end - 1], paragraphs[end]):
                end += 1
        if is_greeted or (is_quoted and not paragraphs[start - 1].speech):
            end = _signed_at(paragraphs, start, is_quoted=is_quoted) or max(
                end, start + 1 + is_greeted
            )
        if is_quoted or is_greeted:
            yield start, min(end, len(paragraphs))
        start = end


def _signed_at(paragraphs: Sequence[Paragraph[T]], start: int, *, is_quoted: bool) -> int | None:
    """Return where a letter ends that has a signature. Some books close each of its paragraphs."""
    for number, each in enumerate(paragraphs[start + 1 : start + LONGEST], start + 1):
        if _is_signature(each):
            return number + 1
        if not each.text or (is_quoted and each.narration and each.quotations):
            break
        if is_quoted and not each.quotations and len(each.text) > SHORT_LINE:
            break
    return None


def _goes_on(before: Paragraph[T], paragraph: Paragraph[T]) -> bool:
    is_open = bool(before.quotations) and before.quotations[-1].is_open
    return is_open and (bool(paragraph.quotations) or 0 < len(paragraph.text) <= SHORT_LINE)


def _lead_in(paragraphs: Sequence[Paragraph[T]], start: int) -> list[Unit[T]]:
    before = [each for each in paragraphs[max(0, start - 2) : start] if each.text]
    if not before or not before[-1].units or before[-1].units[-1].kind is Kind.SPEECH:
        return []
    return [unit for paragraph in before for unit in paragraph.narration][-LEAD_IN:]


def _is_greeting(paragraph: Paragraph[T], rules: Grammar) -> bool:
    text = paragraph.text.strip("_* ").rstrip("\"”’'«")
    is_alone = len(text) <= SHORT_LINE and text.endswith((",", ":", "：", "，", ",--", ",—"))
    runs_on = re.match(r"[^,.!?]{1,40},? ?(?:--|—)", text) and text[1:5].isupper()
    return bool(rules.salutation.match(text) and (is_alone or runs_on))


def _is_signature(paragraph: Paragraph[T]) -> bool:
    """A name that is a speech of its own ends in a stop, and has no capitals or "Yours"."""
    text = paragraph.text.strip("_*\"“”‘’'—- ")
    last = text.rpartition(",")[2].strip(". \"“‘'_")
    is_marked = (
        last.isupper() or _CLOSING.match(text) or text[-1:].isalpha() or not paragraph.quotations
    )
    is_name = last.istitle() or last.isupper()
    return (
        len(text) <= 2 * SHORT_LINE
        and len(last.split()) <= 4
        and is_name
        and bool(is_marked)
        and text[-1] not in "!?"
    )


def _is_sender(unit: Unit[T], start: int, end: int, rules: Grammar) -> bool:
    after = unit.text[end : end + 14]
    is_owner = re.match(r"(?:['’ ]s|s|的) ?(?:letter|note|Brief|信|来信)", after)
    return bool(is_owner) or rules.word_before(unit.text, start) in ("from", "von")


def _named(units: Sequence[Unit[T]]) -> list[T]:
    found = (each.person for unit in units for each in unit.people if each.form is Form.NAME)
    return [person for person in found if person is not None]
