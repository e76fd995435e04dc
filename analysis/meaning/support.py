"""Tells whether a language model's sentence clearly follows from the words that it quotes.

The entailment model confirms about half of the true sentences, and next to no invented one.
"""

from analysis.meaning.head import sentence_spans, softmax
from analysis.meaning.pairs import Entailment
from analysis.meaning.premises import Utterance, in_third_person

ENTAILED = 0.95  # This is the least probability.
REACH = 120  # So many characters of the quote's sentences are read on each side of it.


def follows(sentence: str, quote: str, line: Utterance, entailment: Entailment) -> bool:
    text, start = line.words, max(0, line.words.find(quote))
    end = start + len(quote)
    spans = [(a, b) for a, b in sentence_spans(text) if a < end and start < b] or [(0, end)]
    premise = text[max(spans[0][0], start - REACH) : min(spans[-1][1], end + REACH)]
    if line.speaker:
        premise = f"{line.speaker} said that {in_third_person(premise, line.speaker)}"
    [scores] = entailment([(premise, sentence)])
    return bool(softmax(scores[:3])[1] >= ENTAILED)
