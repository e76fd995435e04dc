"""Finds the lasting facts in an entry, each as a short sentence about one subject."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from analysis.meaning import head, pointers
from analysis.meaning.clauses import Clause, fact_clauses, read_alone
from analysis.meaning.head import Encoder
from analysis.meaning.labels import TOPICS, WHEREABOUTS
from analysis.meaning.rating import on_scale
from analysis.meaning.rewording import REWORDERS, Parties, Rewording
from analysis.meaning.rewording.parties import ANTECEDENT, LISTENER, SPEAKER
from analysis.text.language import language, plain
from analysis.text.names import Mention, NameBook, replace_mentions
from analysis.text.sentences import QUOTATION, one_line, open_quote

# A clause that is less than surely a fact forms a belief only if it ends or repeats a known one.
DOUBTFUL, SURE, VERY_SURE = 0.3, 0.5, 0.8
# These weigh the log odds that a clause's words are a fact's, and that it is whole; how clear its
# topic is; and whether it is narration, which mostly tells of the passing moment.
BY_WORDS, BY_WHOLENESS, BY_TOPIC, BY_NARRATION, BIAS = 0.5, 0.6, 2, -0.7, -2.5
# What people type about themselves, or what befalls one of the world's objects, is far more often
# a fact than other prose is.
EXPECTED = 2.5
PLAIN_NAMES = ("Sam", "Alex", "Kim")
LONGEST_MESSAGE = 600  # A longer speech is prose, such as a letter.
MAX_STATEMENTS = 12  # An entry has at most so many, of at most so many characters.
MAX_LENGTH = 200
LEAST_IMPORTANCE = 4
LOOKBACK = 160  # "He" and "she" refer to someone within so many characters.

_LEAD_IN = re.compile(
    r"(?:^|[,.;:!?，。；：！？]|\b(?:and|but|so|und|aber)\b)([^,.;:!?，。；：！？]*?)$"
)
_ACTION = re.compile(r"\*[^*]*\*")
_SENTENCE_START = re.compile(r"(?:^|[.!?。！？]\W*)\Z")
_PRONOUN = re.compile(r"\b(?:he|she|him)\b", re.IGNORECASE)
_ITALICS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
QUOTED_SPEECH = re.compile(r'[,.!?—，。！？-]["”“»«]|["”“»«],')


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
    wide, alone = head.read(texts, encoder), head.read(texts, encoder, by_sentence=True)
    found = [
        list(fact_clauses(line.text, passages, sentences, line.language))
        for line, passages, sentences in zip(lines, wide, alone, strict=True)
    ]

    def without_names(text: str) -> str:
        """The sentence model has heard of an Elizabeth, and would take her for the queen."""
        people = [mention for mention in names.mentions(text) if mention.thing.is_character]
        plain_names = dict(zip(dict.fromkeys(m.thing for m in people), cycle(PLAIN_NAMES)))
        return replace_mentions(text, people, plain_names.__getitem__)

    clauses = zip(lines, read_alone(texts, found, encoder, without_names), strict=True)
    return [_statements_in(line, some, names) for line, some in clauses]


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
    if line.is_speech and not open_quote(before) and QUOTED_SPEECH.search(line.text):
        line = line._replace(is_speech=False)  # This is narration around the quoted words.
    is_typed = line.is_speech and not open_quote(before) and len(line.text) <= LONGEST_MESSAGE
    if not is_typed and clause.wholeness < DOUBTFUL:
        return None
    span = (clause.start, clause.end)
    worded = _worded(span, line, names)
    is_own = is_typed and (worded is None or line.speaker in worded.named or line.language != "en")
    scores = clause.scores
    topic = TOPICS[scores.shares("topic").argmax()]
    is_tracked = topic in WHEREABOUTS and bool(
        worded and any(each.is_object for each in worded.named)
    )
    confidence = _confidence(clause, scores, line, is_expected=is_own or is_tracked)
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
    if confidence < DOUBTFUL and not is_typed:
        return None
    subject = worded.subject
    if topic == "promise" and line.is_speech and line.speaker not in worded.named:
        topic = "plan"  # To say what someone else will do is no promise of theirs.
    if topic in WHEREABOUTS:  # An object keeps its history while it changes hands.
        subject = next((each for each in worded.named if each.is_object), subject)
    mentioned = next((each for each in (worded.subject, *worded.named) if each != subject), None)
    weights = float(scores.chances("change")[0]), on_scale(scores, "importance"), confidence
    return FoundStatement(worded.text, subject, mentioned, topic, span[0], span[1], *weights)


def _confidence(clause: Clause, scores: head.Scores, line: Line, *, is_expected: bool) -> float:
    chances = np.clip([clause.confidence, clause.wholeness], 0.005, 0.995)
    odds = np.log(chances / (1 - chances)) @ [BY_WORDS, BY_WHOLENESS]
    odds += BY_TOPIC * scores.shares("topic").max() + BY_NARRATION * (not line.is_speech)
    return float(head.sigmoid(odds + EXPECTED * is_expected + BIAS))


class _Worded(NamedTuple):
    text: str
    subject: Any
    named: list[Any]
    is_dangling: bool  # It points to something that it does not name, as in "I love it".
    stands_alone: bool


def _worded(span: tuple[int, int], line: Line, names: NameBook[Any]) -> _Worded | None:
    words = _without_address(one_line(_ITALICS.sub("", line.text[slice(*span)])), line, names)
    before = line.text[: span[0]][-LOOKBACK:]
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
    is_dangling = pointers.is_dangling(text, words, line.language)
    is_anchored = bool(mentions) if line.is_speech else _begins_with(mentions, text)
    stands_alone = not is_dangling and (is_anchored or line.language != "en")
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


def _begins_with(mentions: list[Mention[Any]], text: str) -> bool:
    """Tell whether at most an article comes before the first name."""
    return bool(mentions) and mentions[0].start <= 4 and len(text[: mentions[0].start].split()) <= 1


def _subject(mentions: list[Mention[Any]], reworded: Rewording, line: Line) -> Any:
    """Return whoever the clause begins with. What is about nobody known goes to its speaker."""
    if _begins_with(mentions, reworded.text):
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
    if _PRONOUN.search(before):
        return None  # It may go on with whoever that stood for.
    if line.is_speech:
        people -= {_listener(line, names), line.speaker}
    elif not any(_SENTENCE_START.search(before, 0, m.start) for m in names.mentions(before)):
        return None  # In narration a pronoun goes on with the subject, and that was somebody else.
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
    if line.is_speech and open_quote(before[:1]):
        return False  # The speech goes on after its tag.
    introduction = _ACTION.sub("", before[: before.rindex(mark)])
    return not line.is_speech or re.search(r"\w[,:，：]?\s*$", introduction) is not None


def _as_sentence(text: str, line: Line) -> str:
    return text[0].upper() + text[1:] + ("。" if line.language == "zh" else ".")
