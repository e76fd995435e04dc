"""Cuts a pasted text into entries, each small enough to be one memory. No word is dropped."""

import re
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from analysis.text.language import UNSPACED
from analysis.text.sentences import open_quote, sentences
from analysis.text.tokens import count_tokens

T = TypeVar("T")

# Sizes are in tokens, which weigh Chinese and English alike.
ENTRY = 110
LONGEST_QUOTATION = 330  # A quotation up to this size is kept in one piece.
RUN_ON_CHARACTERS = 2_000  # A longer "sentence" has lost its punctuation.
WRAP_WIDTHS = range(50, 121)

_SPEECH = re.compile(r"\**(?P<name>[^:：\n*]{1,60})\**[:：]\**\s*(?P<words>\S.*)", re.DOTALL)
_HEADING = re.compile(
    r"#{1,6} .*|[-*_=~#· ]{3,}"
    r"|(?:chapter|kapitel|part|teil|act|akt|scene|szene|adventure) (?:\d+|[ivxlc]+)\b(?:[.:].*)?"
    r"|(?:prolog|epilog)(?:ue)?(?:\.|: .*)?|楔子|尾声"
    r"|第.{1,6}[章回幕节](?:\s.*)?",
    re.IGNORECASE,
)
_ENDS_SENTENCE = re.compile(r"[.!?…:;,。！？：，—-][\"'”’“«»」』)*]*$")
_DIRECTION = re.compile(r"\[?(?:Enter|Re-enter|Exit|Exeunt)\b")
_UNSPACED = re.compile(f"[{UNSPACED}，。！？]")


class PastedEntry(NamedTuple, Generic[T]):
    text: str
    speaker: T | None = None
    is_heading: bool = False
    continues: bool = False  # It is not the first piece of its paragraph.


def split(text: str, speaker_named: Callable[[str], T | None]) -> list[PastedEntry[T]]:
    """Split a text. A line that begins with a known name and a colon is that character's speech."""

    def stands_alone(line: str) -> bool:
        speech = _SPEECH.fullmatch(line)
        return bool(_HEADING.fullmatch(line) or (speech and speaker_named(speech["name"])))

    paragraphs = list(_paragraphs(list(_with_cues(text, speaker_named)), stands_alone))
    pieces: list[PastedEntry[T]] = []
    for paragraph in paragraphs:
        speech = _SPEECH.fullmatch(paragraph)
        if speech and (speaker := speaker_named(speech["name"])):
            passages = enumerate(_passages(speech["words"]))
            pieces.extend(PastedEntry(text, speaker, continues=n > 0) for n, text in passages)
        elif _is_heading(paragraph, opens_text=not pieces and len(paragraphs) > 2):
            pieces.append(PastedEntry(paragraph, is_heading=True))
        else:
            passages = enumerate(_passages(paragraph))
            pieces.extend(PastedEntry(text, continues=n > 0) for n, text in passages)
    return pieces


def _is_heading(paragraph: str, *, opens_text: bool) -> bool:
    is_title = opens_text and len(paragraph.split()) <= 4 and not _ENDS_SENTENCE.search(paragraph)
    return len(paragraph) <= 100 and bool(_HEADING.fullmatch(paragraph) or is_title)


def _with_cues(text: str, speaker_named: Callable[[str], T | None]) -> Iterator[str]:
    """Yield the lines, joining a name in capitals and the speech below it as `NAME: speech`."""
    speech: list[str] = []
    for line in [*(line.strip() for line in text.removeprefix("\ufeff").splitlines()), ""]:
        is_cue = line.isupper() and len(line) <= 40 and not line.endswith(("!", "?"))
        if speech and (not line or is_cue or _DIRECTION.match(line)):
            yield f"{speech[0].rstrip('.:')}: {_joined(speech[1:])}" if speech[1:] else speech[0]
            yield ""
            speech = []
        if speech or (is_cue and speaker_named(line.rstrip(".:"))):
            speech.append(line)
        else:
            yield line


def _paragraphs(lines: list[str], stands_alone: Callable[[str], bool]) -> Iterator[str]:
    has_blank_lines = "" in lines[1:-2]
    paragraph: list[str] = []
    for line in lines:
        if paragraph and (
            not line
            or stands_alone(line)
            or _HEADING.fullmatch(paragraph[-1])
            or not _runs_on(paragraph[-1], line, has_blank_lines)
        ):
            yield _joined(paragraph)
            paragraph = []
        if line:
            paragraph.append(line)
    if paragraph:
        yield _joined(paragraph)


def _runs_on(line: str, following: str, has_blank_lines: bool) -> bool:
    """Say whether a line ends only because the text was wrapped."""
    if not _ENDS_SENTENCE.search(line) or line.endswith((",", "，", ";")):
        return following[0].islower() or len(line) >= WRAP_WIDTHS.start or line[-1] in ",，;"
    return has_blank_lines and len(line) in WRAP_WIDTHS and not _UNSPACED.search(line)


def _joined(lines: list[str]) -> str:
    return "".join(line if _UNSPACED.match(line[-1]) else f"{line} " for line in lines).strip()


def _passages(paragraph: str) -> Iterator[str]:
    passage, size, quote = "", 0, ""
    for sentence in _bounded(sentences(paragraph)):
        cost = count_tokens(sentence)
        if passage and size + cost > (LONGEST_QUOTATION if quote else ENTRY):
            yield passage.strip()
            passage, size = "", 0
        passage, size, quote = passage + sentence, size + cost, open_quote(sentence, quote)
    if passage.strip():
        yield passage.strip()


def _bounded(pieces: list[str]) -> Iterator[str]:
    for piece in pieces:
        start = 0
        while len(piece) - start > RUN_ON_CHARACTERS:
            end = start + RUN_ON_CHARACTERS
            cut = piece.rfind(" ", start + 1, end) + 1 or end
            yield piece[start:cut]
            start = cut
        yield piece[start:]
