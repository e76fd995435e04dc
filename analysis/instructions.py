"""Tells what a chat client says to the model from what is said in the story."""

import re

from analysis.heads.head import TokenEncoder, head
from analysis.text.language_detection import detect

READ = 300  # So many characters of a message are judged.
# These are the probabilities of an instruction up to which, and from which, a judgement is used.
UNLIKELY, LIKELY, CERTAIN = 0.2, 0.7, 0.95

_TAG_ALONE = re.compile(r"</?[\w -]{1,60}>")


def instruction_odds(text: str, encoder: TokenEncoder | None, language: str) -> float:
    """Return the probability that a message is an instruction, a card or a scripted answer."""
    if _TAG_ALONE.fullmatch(text):
        return 1.0
    code = detect(text[:READ], language).code
    return head("prompts").predict([text[:READ]], encoder, code)[0]["instruction"]
