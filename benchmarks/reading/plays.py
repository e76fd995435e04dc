"""Scores who hears each speech of a play against the entrances and exits marked in its TEI."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from benchmarks.reading.stories import Importer, Shares, letters

SHORTEST = 12  # letters


class Verse(NamedTuple):
    """The first line of a speech, with the ids of those who speak it and who are on stage."""

    text: str
    speakers: list[str]
    present: frozenset[str]


class Rendering:
    """Writes a play as plain text, with its directions in brackets or bare."""

    def __init__(self, file: Path, brackets: str) -> None:
        self.brackets, self.present = brackets, set[str]()
        self.verses: list[Verse] = []
        body = ElementTree.parse(file).find(".//{*}body")
        self.text = "".join(self._render(body)) if body is not None else ""

    def _render(self, element: Element) -> Iterator[str]:
        tag = element.tag.rpartition("}")[2]
        if tag == "head":
            yield f"\n\n{_words(element)}\n\n"
        elif tag == "stage":
            yield f"\n{self._direction(element)}\n\n"
        elif tag == "sp":
            yield from self._speech(element)
        else:
            self.present = set() if element.get("type") == "scene" else self.present
            for child in element:
                yield from self._render(child)

    def _direction(self, stage: Element, brackets: str = "") -> str:
        for each in stage.iter():
            who = set(each.get("who", "").split())
            self.present |= who if each.get("type") == "entrance" else set()
            self.present -= who if each.get("type") == "exit" else set()
        return (brackets or self.brackets).format(_words(stage).lstrip(", "))

    def _speech(self, speech: Element) -> Iterator[str]:
        is_first, speakers = (
            "aside" not in _words_of_directions(speech),
            speech.get("who", "").split(),
        )
        for child in speech:
            tag = child.tag.rpartition("}")[2]
            if tag == "speaker":
                yield _words(child)
            elif tag == "stage":
                is_manner = child.get("type") not in ("entrance", "exit", "mixed")
                yield (
                    f" {self._direction(child, '[{}]')}"
                    if is_manner
                    else f"\n\n{self._direction(child)}\n"
                )
            else:
                present, text = (
                    frozenset(self.present),
                    " ".join("".join(self._line(child)).split()),
                )
                if is_first and len(letters(opening := text.partition("[")[0])) >= SHORTEST:
                    self.verses.append(Verse(opening, speakers, present))
                    is_first = False
                yield f"\n{text}"
        yield "\n\n"

    def _line(self, element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            is_direction = child.tag.endswith("}stage")
            yield from (
                [f" {self._direction(child, '[{}]')} "] if is_direction else self._line(child)
            )
            yield child.tail or ""


def _words(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _words_of_directions(speech: Element) -> str:
    return " ".join(map(_words, speech.iterfind(".//{*}stage"))).lower()


def score(file: Path, brackets: str, read: Importer) -> Shares:
    play, shares = Rendering(file, brackets), Shares()
    story = read(play.text)
    found = [(verse, story.find(verse.text)) for verse in play.verses]
    voices = Counter(
        (v.speakers[0], e.speaker) for v, e in found if e and e.speaker and len(v.speakers) == 1
    )
    parts = dict(pair for pair, _count in reversed(voices.most_common()))
    for verse, entry in found:
        present = {parts.get(part) for part in verse.present}
        for character in set(parts.values()).difference(map(parts.get, verse.speakers)):
            hears = entry is not None and character in entry.witnesses
            if character in present:
                shares.add("the present miss", not hears)
            else:
                shares.add("the absent hear", hears)
    return shares
