"""Sorts the lines of a stage play into headings, cues, speech and directions."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from transfer.importers.script_cues import FULL_LINE, LABEL, Form, find_cues
from transfer.importers.script_directions import (
    BareDirections,
    is_bracketed,
    is_exit,
    is_move,
    is_personal,
    leading_manner,
)
from transfer.importers.script_front_matter import cast_lines
from transfer.importers.script_headings import heading_at, is_closing
from transfer.importers.script_tokens import Kind, Page, Token

LONGEST_PARAGRAPH = 60  # lines
_READS = re.compile(
    r"(?i)[\[(]_?(?:s?he |er |sie )?(?:reads|reading|liest|sings|singing)\b[^\])]{0,40}[\])]"
    r"[_.:]{0,2}$|[:：]$"
)
_IN_LINE = re.compile(
    r"(?:^|[.!?] )(?:Aside(?: to [A-Z]\w+)?|To [A-Z]\w+)\. [A-Z]"
    r"|[.!?] (?:Aside\b|To (?:the )?[A-Z]\w+(?:\.| and [A-Z]| [A-Z]\w+\.)|\w+ exits\.)"
)


class StageScript:
    def __init__(self, text: str) -> None:
        self.page = page = Page(text)
        filled = [number for number, line in enumerate(page.lines) if line]
        self.headings = {n: heading for n in filled if (heading := heading_at(page, n))}
        self.notes = {number for number in filled if is_closing(page, number)}
        cues = find_cues(page, self.headings.keys() | self.notes)
        self.notes.update(cast_lines(page, cues, self.headings))
        self.cue_lines = {n: cue for n, cue in cues.items() if n not in self.notes}
        self.cues = Counter(cue.name for cue in self.cue_lines.values())
        # With no empty lines between speeches, an empty line marks the direction above it.
        crowded = [n for n, cue in self.cue_lines.items() if cue.form is Form.ALONE]
        self.is_tight = 2 * sum(not page.opens(n) for n in crowded) > len(self.cue_lines)

    def tokens(self) -> Iterator[Token]:
        for is_speech, run in groupby(self._by_line(), lambda token: token.kind is Kind.SPEECH):
            if not is_speech:
                yield from run
                continue
            speech = "\n".join(token.text for token in run).strip()
            manner, speech = leading_manner(speech)
            yield from [Token(Kind.SPEECH, f"[{manner}]")] if manner else []
            yield from (token for token in self._bare.split(speech) if token.text.strip())

    @cached_property
    def _bare(self) -> BareDirections:
        moves = [line for line in self.page.lines if is_move(line) or is_exit(line.lstrip("[(_"))]
        bracketed = sum(line.endswith(("]", ")", "_")) or line[0] in "[(_" for line in moves)
        is_in_lines = sum(bool(_IN_LINE.search(line)) for line in self.page.lines) > 1
        has_brackets = any(line.startswith(("[", "(", "（", "_")) for line in self.page.lines)
        is_usual = 2 * bracketed < len(moves) or not has_brackets
        return BareDirections(self.cues, is_usual=is_usual, is_in_lines=is_in_lines)

    def _by_line(self) -> Iterator[Token]:
        number, is_speech, is_reading = 0, False, False
        while number < len(self.page.lines):
            line, size = self.page.lines[number], 1
            if marked := self._marked(number) if line else []:
                if marked[-1].kind is Kind.DIRECTION and not self.is_tight:  # A setting goes on.
                    text, size = self._paragraph(number)
                    marked = [marked[0], Token(Kind.DIRECTION, marked[-1].text + text[len(line) :])]
                yield from marked
                is_speech, is_reading = marked[0].kind is Kind.CUE, False
            elif line and not is_speech:
                line, size = (line, 1) if self.is_tight else self._paragraph(number)
                yield Token(Kind.DIRECTION, line)
            elif line:
                above = self.page.line(number - 1) or self.page.line(number - 2)
                is_reading |= self.page.opens(number) and bool(_READS.search(above))
                direction, size = self._direction(number, is_reading=is_reading)
                yield Token(Kind.DIRECTION, direction) if direction else Token(Kind.SPEECH, line)
            number += size

    def _marked(self, number: int) -> list[Token]:
        """Return the tokens of a heading, a note or a cue, and none for running text."""
        if number in self.notes:
            return [Token(Kind.NOTE, self.page.lines[number])]
        if cue := self.cue_lines.get(number):
            return [Token(Kind.CUE, cue.name), Token(Kind.SPEECH, cue.text)]
        return self.headings.get(number, [])

    def _direction(self, number: int, *, is_reading: bool) -> tuple[str, int]:
        """Return the direction that interrupts a speech at this line, if any, and its length."""
        page, line = self.page, self.page.lines[number]
        if self.is_tight and not page.line(number + 1) and not re.search(r"[.,;:!?—-]$", line):
            return line, 1
        if is_move(line) and line[0] not in "[(" and not is_personal(line):
            return self._sentences(number)
        if not page.opens(number) or self._is_first_words(number):
            return "", 1
        text, size = (line, 1) if self.is_tight else self._paragraph(number)
        if is_bracketed(text):
            return ("", 1) if is_reading and line[0] in "_*" and "[" not in line else (text, size)
        if self.is_tight or line[0] in "[(" or (is_reading and not is_exit(text)):
            return "", 1
        if LABEL.match(line):
            return text, size
        is_last = self._is_last(number + size)
        if self._is_verse(number, size):
            return "", 1
        return (text, size) if self._bare.is_paragraph(text, is_last=is_last) else ("", 1)

    def _is_first_words(self, number: int) -> bool:
        """Tell whether a paragraph follows a cue that has had no words yet."""
        cue = self.cue_lines.get(number - 2)
        return cue is not None and cue.form is Form.APART

    def _is_last(self, end: int) -> bool:
        following = next(filter(self.page.line, range(end, end + 6)), None)
        return following is None or bool(self._marked(following))

    def _is_verse(self, start: int, size: int) -> bool:
        """Tell whether every line of a paragraph begins with a capital, within a sentence too."""
        lines = self.page.lines[start : start + size]
        runs_on = any(not line.endswith(".") for line in lines[:-1])
        is_wrapped = size == 2 and len(lines[0]) > 60
        return runs_on and not is_wrapped and not any(line[0].islower() for line in lines)

    def _sentences(self, start: int) -> tuple[str, int]:
        """Return a direction with the lines that it is wrapped to."""
        lines, end = self.page.lines, start + 1
        _, size = (lines[start], 1) if self.is_tight else self._paragraph(start)
        while end < start + size and len(lines[end - 1]) >= FULL_LINE:
            is_over = lines[end - 1].endswith(".") and not self.page.opens(start)
            if is_over or is_personal(lines[end]):
                break
            end += 1
        return " ".join(lines[start:end]), end - start

    def _paragraph(self, start: int) -> tuple[str, int]:
        end = start + 1
        while self.page.line(end) and end - start < LONGEST_PARAGRAPH and not self._marked(end):
            end += 1
        return " ".join(self.page.lines[start:end]), end - start
