"""The grammar that words a clause. The clause is given here, so no model decides anything."""

from dataclasses import dataclass

import pytest

from analysis.meaning import head
from analysis.meaning.clauses import Clause, words_in
from analysis.meaning.statements import SURE, Line, statement_of
from analysis.text.names import NameBook, NamedEntity
from training.meaning.lines import marked


@dataclass(frozen=True)
class Person:
    title: str
    is_character: bool = True
    is_object: bool = False


ASH, MIRA, ERIK = map(Person, ["Ash", "Mira", "Erik"])
NAMES = NameBook(NamedEntity(p, p.title.lower(), p.title, (), True) for p in (ASH, MIRA, ERIK))


def worded(reader, text, language="en", listener=MIRA):
    entry = marked(text.replace("{", "{home|"), language)
    start, end, *_labels = entry.facts[0]
    sentence = next(span for span in head.sentence_spans(entry.text) if start < span[1])
    clause = Clause(
        start, end, words_in(entry.text, sentence), 0.7, head.read([entry.text], reader)[0][0]
    )
    found = statement_of(clause, Line(entry.text, language, ASH, listener, True), NAMES)
    return (found.subject.title, found.text) if found and found.confidence >= SURE else None


@pytest.mark.parametrize(
    ("language", "text", "subject", "wording"),
    [
        ("en", "Well, {I usually study at night}.", "Ash", "Ash usually studies at night."),
        ("en", "{im allergic to my cat}", "Ash", "Ash is allergic to their cat."),
        ("en", "{I don't drive and hate buses}", "Ash", "Ash doesn't drive and hates buses."),
        ("en", "{Just quit the navy}!", "Ash", "Ash just quit the navy."),
        ("en", "{Erik and I share a flat}.", "Ash", "Erik and Ash share a flat."),
        ("en", "{Mum keeps bees}.", "Ash", "Ash's mum keeps bees."),
        ("en", "My aunt called. {She's a judge}.", "Ash", "Ash's aunt's a judge."),
        ("en", "I saw Erik. {He owns a mill}.", "Erik", "Erik owns a mill."),
        ("en", "{@erik owes me a horse}.", "Erik", "Erik owes Ash a horse."),
        ("en", "{I'll bring you the map}.", "Ash", "Ash will bring Mira the map."),
        ("en", "Erik, {you have a twin}.", "Erik", "Erik has a twin."),
        ("en", "{You owe me a horse, Erik}.", "Erik", "Erik owes Ash a horse."),
        ("de", "{Ich arbeite bei meinem Onkel}.", "Ash", "Ash arbeitet bei Ashs Onkel."),
        ("de", "{Seit Mai fahre ich Taxi}.", "Ash", "Seit Mai fährt Ash Taxi."),
        ("de", "{Wir haben Zwillinge}.", "Ash", "Ash: Wir haben Zwillinge."),
        ("zh", "{我妈妈是医生}。", "Ash", "Ash的妈妈是医生。"),
        ("other", "{J'habite à Lille}.", "Ash", "Ash: J'habite à Lille."),
    ],
)
def test_a_statement_stands_alone_with_names(reader, language, text, subject, wording):
    assert worded(reader, text, language) == (subject, wording)


@pytest.mark.parametrize(
    "text",
    [
        "I never said {my father is rich}.",
        "If {I lived in Oban}, I would sail.",
        'Erik said, "{I am a prince}."',
        "{She owns a mill}.",
        "{I love it}.",
        "{You own a mill}.",
    ],
)
def test_what_is_denied_quoted_or_unclear_is_no_statement(reader, text):
    assert worded(reader, text, listener=None) is None
