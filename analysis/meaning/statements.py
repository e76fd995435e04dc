"""Finds the lasting facts in an entry, each as a short sentence about one subject."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.meaning import head
from analysis.meaning.clauses import Clause, fact_clauses
from analysis.meaning.head import Encoder
from analysis.meaning.labels import TOPICS, WHEREABOUTS
from analysis.meaning.rating import on_scale
from analysis.meaning.rewording import REWORDERS, Parties, Rewording
from analysis.meaning.rewording.parties import ANTECEDENT, LISTENER, SPEAKER
from analysis.text.language import language, plain
from analysis.text.names import Mention, NameBook, replace_mentions
from analysis.text.sentences import QUOTATION, one_line, open_quote
from analysis.text.words import content_words

# A clause that is less than surely a fact forms a belief only if it ends or repeats a known one.
DOUBTFUL, SURE, VERY_SURE = 0.3, 0.5, 0.8
MAX_STATEMENTS = 12  # An entry has at most so many, of at most so many characters.
MAX_LENGTH = 200
LEAST_IMPORTANCE = 4
MAX_WORDS = 22  # A longer clause is seldom one fact.
LOOKBACK = 160  # "He" and "she" refer to someone within so many characters.

_POINTER = re.compile(
    r"(?P<object>\b(?:it|them|those|these|him)\b|\b(?:her|that|this|there|one|ones)$)"
    r"|\b(?:that|this|there|one|so|do|did|does|here)\b",
    re.IGNORECASE,
)
_OTHER_PERSON = re.compile(r"\b(?:she|he)\b", re.IGNORECASE)
_SOMEONE = re.compile(r"'s |\b(?:their|an?|the) |\b[A-Z]")  # This may be who "she" is.
_DEPENDENT = re.compile(r"(?:when|if|say|while|because|which|wenn|falls)\b", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(?:^|[,.;:!?，。；：！？]|\b(?:and|but|so|und|aber)\b)([^,.;:!?，。；：！？]*?)$"
)
_ACTION = re.compile(r"\*[^*]*\*")


class Line(NamedTuple):
    """An entry's text, in NFC form. Its people are members of the cast, with a `title` each."""

    text: str
    language: str
    speaker: Any = None
    listener: Any = None  # This is the one other person who is there, if there is just one.
    is_speech: bool = False


@dataclass(frozen=True)
class FoundStatement:
    text: str
    subject: Any
    mentioned: Any  # This is the first other person or thing that it names, if any.
    topic: str
    start: int  # The entry says it between these positions.
    end: int
    change: float = 0  # This is the probability that it tells of a change.
    importance: int = 5
    confidence: float = 1

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE and self.importance >= LEAST_IMPORTANCE


def find_statements(
    lines: Sequence[Line], names: NameBook[Any], encoder: Encoder
) -> list[list[FoundStatement]]:
    texts = [line.text for line in lines]
    read = zip(
        lines, head.read(texts, encoder), head.read(texts, encoder, by_sentence=True), strict=True
    )
    return [
        _statements_in(line, fact_clauses(line.text, wide, alone, line.language), names)
        for line, wide, alone in read
    ]


def _statements_in(
    line: Line, clauses: Iterable[Clause], names: NameBook[Any]
) -> list[FoundStatement]:
    found = (statement_of(c, line, names) for c in clauses)
    distinct = {plain(each.text): each for each in found if each}.values()
    surest = sorted(distinct, key=lambda each: -each.confidence)[:MAX_STATEMENTS]
    return sorted(surest, key=lambda each: each.start)


def statement_of(clause: Clause, line: Line, names: NameBook[Any]) -> FoundStatement | None:
    """Word a clause so that it stands alone. Return None if it is unclear whom it is about.

    A fragment is given its whole sentence. That is no sure fact, unless the head is very sure.
    """
    before = line.text[: clause.start]
    if _is_qualified(before, line) or _is_reported(before, line):
        return None
    span, confidence = (clause.start, clause.end), clause.confidence
    worded = _worded(span, line, names)
    if not (worded and worded.stands_alone):
        is_whole = worded and span == clause.sentence and not worded.is_dangling
        confidence = (
            confidence if is_whole and confidence >= VERY_SURE else min(confidence, DOUBTFUL)
        )
        if not (worded := _worded(clause.sentence, line, names)):
            return None
        span = clause.sentence
    elif worded.subject == line.listener and worded.subject.title not in line.text:
        confidence = confidence if confidence >= VERY_SURE else DOUBTFUL  # "You" may mean anyone.
    scores = clause.passage.scores(clause.start, clause.end)
    topic, subject = TOPICS[scores.shares("topic").argmax()], worded.subject
    if topic in WHEREABOUTS:  # An object keeps its history while it changes hands.
        subject = next((each for each in worded.named if each.is_object), subject)
    mentioned = next((each for each in (worded.subject, *worded.named) if each != subject), None)
    weights = float(scores.chances("change")[0]), on_scale(scores, "importance"), confidence
    return FoundStatement(worded.text, subject, mentioned, topic, span[0], span[1], *weights)


class _Worded(NamedTuple):
    text: str
    subject: Any
    named: list[Any]
    is_dangling: bool  # It points to something that it does not name, as in "I love it".
    stands_alone: bool


def _worded(span: tuple[int, int], line: Line, names: NameBook[Any]) -> _Worded | None:
    words, before = (
        _without_address(one_line(line.text[slice(*span)]), line, names),
        line.text[: span[0]][-LOOKBACK:],
    )
    lang = language(line.language)
    quotes_someone = any(lang.first_person.occurs_in(plain(q)) for q in QUOTATION.findall(words))
    if not 0 < len(words) <= MAX_LENGTH or quotes_someone or "?" in plain(words):
        return None
    named = names.mentions(words)
    parties = Parties(line.is_speech, bool(named) and named[0].start == 0, before)
    reword = REWORDERS.get(line.language, lambda text, _parties: Rewording(text, line.is_speech))
    if (reworded := reword(words, parties)) is None:
        return None
    text = reworded.text
    people = {
        SPEAKER: line.speaker,
        LISTENER: _listener(line, names) if LISTENER in text else None,
        ANTECEDENT: _antecedent(before, line, names) if ANTECEDENT in text else None,
    }
    standing_for = [Mention(people[c], at, at + 1) for at, c in enumerate(text) if c in people]
    mentions = sorted([*standing_for, *names.mentions(text)], key=lambda m: m.start)
    subject, things = _subject(mentions, reworded, line), [mention.thing for mention in mentions]
    if subject is None or None in things:
        return None
    is_dangling = _is_dangling(text, line)
    is_dangling |= len(text.split()) > MAX_WORDS or _DEPENDENT.match(text) is not None
    stands_alone = not is_dangling and (bool(mentions) or line.language != "en")
    # Whoever is called by an alias keeps it, as the listeners may not know who bears it.
    called = {thing: line.text[start:end] for thing, start, end in names.mentions(line.text)}
    called.pop(line.speaker, None)
    text = replace_mentions(text, standing_for, lambda person: called.get(person, person.title))
    text = _as_sentence(replace_mentions(text, names.handles(text), lambda node: node.title), line)
    if line.speaker and (reworded.is_quoted or subject not in things):
        text = lang.phrases["speech"].format(speaker=line.speaker.title, words=text)
    return _Worded(text, subject, things, is_dangling, stands_alone)


def _without_address(words: str, line: Line, names: NameBook[Any]) -> str:
    """Drop the name by which a clause ends in calling its listener."""
    for thing, start, end in names.mentions(words)[-1:]:
        if end == len(words) and words[:start].endswith(", ") and thing == _listener(line, names):
            return words[: start - 2]
    return words


def _subject(mentions: list[Mention[Any]], reworded: Rewording, line: Line) -> Any:
    """Return whoever the clause begins with. What is about nobody known goes to its speaker."""
    if mentions and len(reworded.text[: mentions[0].start].split()) <= 1 and mentions[0].start <= 4:
        has_joined = re.match(rf" ?(?:and|und|和|跟) ?{SPEAKER}", reworded.text[mentions[0].end :])
        return line.speaker if has_joined else mentions[0].thing
    if line.speaker and SPEAKER in reworded.text:
        return line.speaker
    return line.speaker if line.is_speech else next((mention.thing for mention in mentions), None)


def _listener(line: Line, names: NameBook[Any]) -> Any:
    """Return who "you" is: the one who is called by name, or else the only other one there."""
    called = {
        thing
        for thing, start, end in names.mentions(line.text)
        if thing.is_character
        and re.search(
            r"(?:^|[,.!?，。！？\"“])\s*$", line.text[max(0, start - 3) : start] if start else ""
        )
        and re.match(r"\s*(?:[,.!?，。！？]|$)", line.text[end:])
    } - {line.speaker}
    return called.pop() if len(called) == 1 else None if called else line.listener


def _antecedent(before: str, line: Line, names: NameBook[Any]) -> Any:
    """Return who "he" or "she" is, if only one person has just been named."""
    people = {thing for thing in names.things_in(before) if thing.is_character}
    people -= {_listener(line, names), line.speaker} if line.is_speech else set()
    return people.pop() if len(people) == 1 else None


def _is_qualified(before: str, line: Line) -> bool:
    """Tell whether the clause depends on a denial or a supposition, as in "I never said that"."""
    lang, lead_in = language(line.language), _LEAD_IN.search(plain(before[-80:]))
    words = re.split(
        r"\b(?:and|but|so|because|since|und|aber|weil)\b", lead_in[1] if lead_in else ""
    )[-1]
    is_answer = words.strip() in ("no", "oh no", "nein")
    return not is_answer and (lang.negations.occurs_in(words) or lang.hedges.occurs_in(words))


def _is_reported(before: str, line: Line) -> bool:
    """Tell whether the clause is in somebody else's words. A speaker may quote their own."""
    if not (mark := open_quote(before)):
        return False
    introduction = _ACTION.sub("", before[: before.rindex(mark)])
    return not line.is_speech or re.search(r"\w[,:，：]?\s*$", introduction) is not None


def _is_dangling(text: str, line: Line) -> bool:
    telling = content_words(re.sub("['’]s", "", text), language(line.language))
    pointer = _POINTER.search(text) if line.language == "en" else None
    other = _OTHER_PERSON.search(text) if line.language == "en" else None
    if other and not _SOMEONE.search(text, 1, other.start()):
        return True
    return not telling or bool(pointer and len(telling) < (6 if pointer["object"] else 2))


def _as_sentence(text: str, line: Line) -> str:
    return text[0].upper() + text[1:] + ("。" if line.language == "zh" else ".")
