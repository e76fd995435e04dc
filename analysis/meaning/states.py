"""Asks the entailment model whether someone has died, or has parted with a thing."""

from analysis.meaning.head import softmax
from analysis.meaning.pairs import Entailment
from analysis.meaning.premises import Utterance, excerpts, in_third_person
from analysis.text.language import language, plain
from analysis.text.language_detection import detect

SURE = 0.9


def dies(name: str, narration: Utterance, entailment: Entailment) -> bool:
    return _follows(f"{name} is dead.", _naming(narration, name), entailment)


def gives_away(name: str, thing: str, said: Utterance, entailment: Entailment) -> bool:
    return _follows(f"{name} gave {_the(thing)} to someone.", _naming(said, name), entailment)


def gets(name: str, thing: str, said: Utterance, entailment: Entailment) -> bool:
    return _follows(f"{name} received {_the(thing)}.", _naming(said, name), entailment)


def handles(name: str, thing: str, said: Utterance, entailment: Entailment) -> bool:
    premises = [text for text in _naming(said, name) if thing in text]
    return _follows(f"{name} touched {_the(thing)}.", premises, entailment)


def _the(thing: str) -> str:
    return thing if thing.lower().startswith("the ") else f"the {thing}"


def _naming(said: Utterance, name: str) -> list[str]:
    """Return the English sentences that name someone, and neither ask nor suppose."""
    english = language("en")
    texts = (in_third_person(text, said.speaker) for _start, text in excerpts(said.words))
    stated = (
        text for text in texts if "?" not in text and not english.hedges.occurs_in(plain(text))
    )
    return [text for text in stated if name in text and detect(text, "en") is english]


def _follows(hypothesis: str, premises: list[str], entailment: Entailment) -> bool:
    judged = entailment([(premise, hypothesis) for premise in premises])
    return any(softmax(row[:3])[1] >= SURE for row in judged)
