"""Reads an entry for the tone of what is said in it, and for the deeds that it tells of.

The result holds positions in the text, and neither words nor ids. So it gives nothing away, and
still holds when characters are merged or a world is copied.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from analysis.meaning import head
from analysis.meaning.head import Encoder, ReadPassage
from analysis.meaning.statements import QUOTED_SPEECH, Line
from analysis.presence.grammar import grammar
from analysis.presence.people import Antecedents, Form, People, called_in, references
from analysis.relationships import deeds, tone
from analysis.relationships.tone import Tone
from analysis.text.language import CODES
from analysis.text.names import Mention
from analysis.text.sentences import open_quote

Party = int | Literal["speaker", "listener"]  # A number is the position of their name.

_PRONOUNS: dict[Party, dict[str, str]] = {
    "speaker": {
        "en": r"\b(?i:I|me|my|mine|myself)\b",
        "de": r"\b(?i:ich|mich|mir|mein(?:e[mnrs]?)?)\b",
        "zh": "我(?!们)",
    },
    "listener": {
        "en": r"\b(?i:you|yours?|yourself|u|ur|thou|thee|thy|thine)\b",
        "de": r"\b(?i:du|dich|dir|dein(?:e[mnrs]?)?|euch|euer|eure[mnrs]?)\b"
        r"|(?<=[\w,] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)\b",
        "zh": "[你您](?!们)",
    },
}
_ACTION = re.compile(r"\*[^*]+\*")
_QUOTE_MARK = re.compile('["“”„«»「」]')


class Said(NamedTuple):
    start: int
    end: int
    tone: Tone


class Deed(NamedTuple):
    start: int
    end: int
    kind: str
    doer: Party
    target: Party
    is_told: bool  # Someone speaks of it, and it does not happen before the witnesses' eyes.


@dataclass(frozen=True)
class Conduct:
    said: list[Said] = field(default_factory=list)
    deeds: list[Deed] = field(default_factory=list)

    def to_json(self) -> Any:
        return _ADAPTER.dump_python(self, mode="json")

    @staticmethod
    def from_json(values: object) -> "Conduct":
        """Read stored values. What is unread, or damaged in an archive, shows nothing."""
        try:
            found = _ADAPTER.validate_python(values)
        except ValidationError:
            return Conduct()
        is_on_scale = all(
            0 <= value <= 1
            for said in found.said
            for value in (said.tone.formality, said.tone.politeness)
        )
        is_known = all(deed.kind in deeds.LABELS for deed in found.deeds)
        return found if is_on_scale and is_known else Conduct()


_ADAPTER = TypeAdapter(Conduct)


def read_conduct(lines: Sequence[Line], people: People[Any], encoder: Encoder) -> list[Conduct]:
    read = head.read([line.text for line in lines], encoder, by_sentence=True)
    return [
        _EntryReader(line, people, encoder).read(sentences)
        for line, sentences in zip(lines, read, strict=True)
    ]


class _EntryReader:
    def __init__(self, line: Line, people: People[Any], encoder: Encoder) -> None:
        self.line, self.text, self.model = line, line.text, encoder.model
        self.rules = grammar(line.language if line.language in CODES else "en")
        self.names = [each for each in people.names.mentions(line.text) if each.thing.is_character]
        self.antecedents = Antecedents(people, None)
        self.parties: dict[Any, Party] = {each.thing: each.start for each in reversed(self.names)}
        self.parties |= {line.speaker: "speaker"} if line.speaker else {}
        self.opened = ""  # This quotation mark is open where the present sentence begins.
        self.actions = [each.span() for each in _ACTION.finditer(line.text)]

    def read(self, sentences: Sequence[ReadPassage]) -> Conduct:
        found, members = Conduct(), head.weights_of("deeds", self.model)
        read_until = 0
        for each in sentences:
            start, end = each.start, each.end
            self.opened, read_until = open_quote(self.text[read_until:start], self.opened), start
            text, is_spoken = self.text[start:end], self._is_spoken(start, end)
            if is_spoken:
                found.said.append(Said(start, end, tone.tone_of(text, each.states, self.model)))
            people = [Mention(who, a - start, b - start) for who, a, b in self._people(start, end)]
            sentence: deeds.Sentence[Party] = deeds.Sentence(
                text, people, each.states, each.offsets - start
            )
            least = deeds.SURE_IF_TOLD if is_spoken else deeds.SURE
            for kind, doer, target, _chance in deeds.deeds_in(sentence, members, least):
                found.deeds.append(Deed(start, end, kind, doer, target, is_spoken))
        return found

    def _is_spoken(self, start: int, end: int) -> bool:
        acted = sum(max(0, min(end, b) - max(start, a)) for a, b in self.actions)
        if not self.line.is_speech or acted > 0.7 * len(self.text[start:end].strip()):
            return False
        return self._is_quoted(start, end) or not QUOTED_SPEECH.search(self.text)

    def _is_quoted(self, start: int, end: int) -> bool:
        return bool(self.opened or _QUOTE_MARK.search(self.text, start, end))

    def _people(self, start: int, end: int) -> list[Mention[Party | None]]:
        """Return everyone in a sentence. Whoever is called by name in it is also its "you"."""
        named = [each for each in self.names if start <= each.start and each.end <= end]
        called = list(called_in(self.text, named, start)) if self.line.is_speech else []
        found = list(self._speaker_and_listener(start, end))
        if len(called) == 1:
            you = self.parties[called[0]]
            found = [m._replace(thing=you) if m.thing == "listener" else m for m in found]
        others = [
            each
            for each in references(self.text, start, end, named, self.rules)
            if each.form is not Form.SELF
            and not any(m.start == each.start for m in found)
            and each.person not in called
        ]
        self.antecedents.resolve(others)
        # After "you", a name that is called would read as that of someone else in the sentence.
        known = {each.thing for each in found}
        found += (
            Mention(self.parties[m.thing], m.start, m.end)
            for m in named
            if m.thing in called and self.parties[m.thing] not in known
        )
        found += (
            Mention(self.parties.get(each.person), each.start, each.end)
            for each in others
            if each.form is not Form.NOUN
        )
        ordered = sorted(found, key=lambda each: (each.start, -each.end))
        return [m for n, m in enumerate(ordered) if all(o.end <= m.start for o in ordered[:n])]

    def _speaker_and_listener(self, start: int, end: int) -> Iterator[Mention[Party | None]]:
        """In narration, the "I" and "you" of a quotation are people who are not named."""
        for party, patterns in _PRONOUNS.items():
            pattern = re.compile(patterns.get(self.line.language, "(?!)"))
            for word in pattern.finditer(self.text, start, end):
                is_known = self.line.is_speech or not open_quote(
                    self.text[start : word.start()], self.opened
                )
                yield Mention(party if is_known else None, *word.span())
        for opening, closing in self.actions if self.line.speaker else ():
            if not start <= opening < end:
                continue
            words = self.text[opening + 1 : closing]
            has_subject = any(m.start == opening + 1 for m in self.names) or (
                self.rules.person.match(words) or (self.rules.is_spaced and not words[0].islower())
            )
            if not has_subject:
                yield Mention("speaker", opening, opening + 1)
