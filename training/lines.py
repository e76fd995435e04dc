"""Reads the model-labelled lines. `lines/` trains the heads, and `held_out/` only measures them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.heads.features import OTHER, QUOTATION, TARGET, tidied

TRAINING, HELD_OUT = Path(__file__).parent / "lines", Path(__file__).parent / "held_out"

LONGEST_TYPED = 90  # Narration that someone types without any marks is short.
_PERSON = re.compile(r"\[([^\[\]:]+)(?::(\w+))?\]")


class Example(NamedTuple):
    text: str
    label: str
    language: str


def examples(head: str, folder: Path) -> list[Example]:
    readers = {"actions": _actions, "remarks": _remarks, "names": _names, "prompts": _prompts}
    found = readers[head](folder)
    return [each._replace(text=tidied(each.text)) for each in found]


def read_lines(folder: Path, kind: str) -> Iterator[tuple[str, str]]:
    """Yield each line of the files named `kind-language….txt`, with its language."""
    for file in sorted(folder.glob(f"{kind}-*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            yield line, file.stem.split("-")[1]


def _actions(folder: Path) -> Iterator[Example]:
    """Yield an example for each person of a line such as `[I:here] send [Erik:leaves] away`."""
    for line, language in read_lines(folder, "actions"):
        for name, label in dict(reversed(_PERSON.findall(line))).items():
            yield Example(_with_target(line, name), label, language)


def _with_target(line: str, name: str) -> str:
    return _PERSON.sub(lambda found: f" {TARGET if found[1] == name else OTHER} ", line)


def _remarks(folder: Path) -> Iterator[Example]:
    """Yield what people say aloud, and the actions as examples of what is no speech."""
    for line, language in read_lines(folder, "remarks"):
        label, text = line.split("\t")
        yield Example(_PERSON.sub(f" {OTHER} ", text), label, language)
    for line, language in read_lines(folder, "actions"):
        if QUOTATION in line or len(line) > LONGEST_TYPED:
            continue
        text = _PERSON.sub(lambda found: found[1] if _is_pronoun(found[1]) else f" {OTHER} ", line)
        yield Example(text, "narration", language)


def _is_pronoun(word: str) -> bool:
    pronouns = (
        "i me my we us he him his she her ich mich mir wir uns er ihn ihm sie ihr 我 他 她 我们"
    )
    return word.lower() in pronouns.split()


def _names(folder: Path) -> Iterator[Example]:
    for line, language in read_lines(folder, "names"):
        label, names = line.split("\t")
        yield from (Example(name, label, language) for name in names.split())


def _prompts(folder: Path) -> Iterator[Example]:
    for line, language in read_lines(folder, "prompts"):
        label, text = line.split("\t")
        yield Example(text, label, language)
