"""Scores a sentence's tone. `training/LABELS.md` says what each label means."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from analysis.encoders.catalogue import LocalModel
from analysis.heads.features import word_features
from analysis.meaning.head import PASSAGE, Encoder, Floats, sigmoid, weights_of
from analysis.relationships.head import Inputs, by_words, logits
from analysis.text.sentences import QUOTATION, one_line, sentences

CUES = (
    *("affection", "care", "thanks", "hostile", "businesslike", "joke", "earnest", "disclosure"),
    *("reflection", "task", "reliance", "distrust", "eager", "weary"),
    *("disagreement", "worked_through", "withdrew", "dependency"),
)
REQUESTS = tuple(
    sign + dimension
    for dimension in ("formality", "warmth", "humor", "depth", "energy", "resilience")
    for sign in "+-"
)
# The head confuses more with less. So it also tells which end of a dimension a request names, and
# grammar whether it asks for less of that.
LABELS = (*CUES, *REQUESTS, *(f"names {request}" for request in REQUESTS))
# These are the least probabilities. A dependency changes how a model is told to act.
SHOWN, WEIGHTY = 0.55, 0.65
SHARED = 0.4  # Two cues of one sentence share its probability, so each needs only this.
FAMILIAR, POLITE = 0.35, 0.75  # A form of address is at most, or at least, this formal.
ASKED, MARGIN = 0.55, 0.2  # A request needs the first, and the second above its opposite.

_NOT_THEIR_WORDS = re.compile(
    rf"```.*?(?:```|$(?!\n))|^>[^\n]*|https?://\S+|{QUOTATION.pattern}", re.DOTALL | re.MULTILINE
)
_COLON = re.compile(r"[:：](?![\d()DP-])")
# "Sie" at the start of a sentence may be "she" or "they".
_POLITE_ADDRESS = re.compile(r"(?<=[\w,] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)\b|您")
_FAMILIAR_ADDRESS = re.compile(r"\b(?:du|dich|dir|dein(?:e[mnrs]?)?)\b|^Du\b")
_LAUGHTER = re.compile(r"\b(?:ha){2,}h?\b|哈哈|[😂🤣]", re.IGNORECASE)
_LESS = re.compile(
    r"\b(?:less|fewer|too(?= \w)|no|not|dont|never|stop|quit|drop|cut|skip|enough)\b|n['’]t\b"
    r"|\b(?:weniger|nicht|kein\w*|schluss|zu (?!mir\b)\w+(?<!en)(?=\W*$|,))|\bhör(?:en)?\b.*\bauf\b"
    r"|别|不[要用必]|太|少",
    re.IGNORECASE,
)
_FORMS = [
    re.compile(pattern)
    for pattern in (
        *(r"^\W*[a-zß-ÿ]", r"[.。]\W?$", r"\w$", r"[!！]", r"[!?！？]{2}", r"[?？]", r"\.\.|…"),
        *(r"\b[A-Z]{3,}\b", r"\bi\b", r"\w['’](?:t|m|re|ll|ve|d)\b", r"(\w)\1\1", r"\d", "[;(]"),
        *(r"[☀-➿\U0001f300-\U0001faff]|[:;]-?[()DP]", r"(?<=\w )(?:Sie|Ihnen|Ihr)"),
    )
]


class Tone(NamedTuple):
    formality: float  # Both scales run from 0 to 1.
    politeness: float
    cues: tuple[str, ...] = ()


class Remark(NamedTuple):
    quote: str
    tone: Tone


def remarks_in(messages: Sequence[tuple[str, int]], encoder: Encoder) -> list[list[Remark]]:
    """Read so many sentences of each message. A draft that is handed in for work is left out."""
    said = [list(islice(_own_sentences(text), most)) for text, most in messages]
    distinct = list(dict.fromkeys(sentence for some in said for sentence in some))
    read = zip(distinct, encoder.states(distinct), strict=True)
    tones = {text: tone_of(text, states, encoder.model) for text, states in read}
    return [list(_without_draft([Remark(text, tones[text]) for text in some])) for some in said]


def tone_of(sentence: str, states: Floats, model: LocalModel) -> Tone:
    inputs, [scales] = inputs_of(sentence, states), weights_of("scales", model)
    of = dict(zip(LABELS, sigmoid(logits(inputs, weights_of("tone", model))).tolist(), strict=True))
    cues = [cue for cue in CUES if of[cue] >= (WEIGHTY if cue == "dependency" else SHOWN)]
    if not cues and len(two := [cue for cue in CUES[:-1] if of[cue] >= SHARED]) > 1:
        cues = two
    if "joke" not in cues and _LAUGHTER.search(sentence):
        cues.append("joke")
    asks = {each: (of[each] + of[end_named(each, sentence)]) / 2 for each in REQUESTS}
    request = max(asks, key=asks.__getitem__)
    is_clear = asks[request] >= ASKED and asks[request] - asks[_opposite(request)] >= MARGIN
    if is_clear and not (request == "-humor" and "joke" in cues):  # "Stop it, haha!"
        cues.append(request)
    values = np.hstack([states.mean(axis=0), inputs.form, 1]) @ scales["dense"] + by_words(
        inputs, scales
    )
    formality, politeness = (round(float(value), 2) for value in values.clip(0, 1))
    if _POLITE_ADDRESS.search(sentence):
        formality = max(formality, POLITE)
    elif _FAMILIAR_ADDRESS.search(sentence):
        formality = min(formality, FAMILIAR)
    return Tone(formality, politeness, tuple(cues))


def end_named(request: str, sentence: str) -> str:
    return f"names {_opposite(request) if _LESS.search(sentence) else request}"


def _opposite(request: str) -> str:
    return "+-"[request[0] == "+"] + request[1:]


def inputs_of(sentence: str, states: Floats) -> Inputs:
    words = re.findall(r"\w+", sentence := sentence.strip()) or [""]
    lengths = np.array([min(len(word), 14) for word in words])
    sizes = [np.log(len(states)) - 2.5, lengths.mean() - 4.5, 4 * (lengths > 7).mean()]
    form = np.array([*sizes, *(bool(each.search(sentence)) for each in _FORMS)], np.float32)
    return Inputs(states, np.zeros((len(states), 1), np.intp), word_features(sentence, ""), form)


def _own_sentences(text: str) -> Iterator[str]:
    """Yield the sentences without code, links and quotations, unless all is a quote."""
    bare = _NOT_THEIR_WORDS.sub(" ", text)
    is_speech = not re.search(r"\w", re.sub(r"\*[^*]*\*", "", bare)) and "```" not in text
    for sentence in sentences(text if is_speech else bare):
        if sentence := one_line(sentence[:PASSAGE]).encode(errors="replace").decode():
            yield sentence


def _without_draft(remarks: list[Remark]) -> Iterator[Remark]:
    for quote, tone in remarks:
        if "task" in tone.cues and _COLON.search(quote):
            yield Remark(quote, Tone(0.5, 0.5, ("task",)))
            return
        yield Remark(quote, tone)
