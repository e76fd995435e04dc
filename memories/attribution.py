"""Puts a speaker's name before a line, takes it off again, and renames them in a text."""

import re
from collections.abc import Callable
from functools import partial

from analysis.text.language import CODES, LETTER, language
from memories.models import MemoryAtom
from worlds.models import Node


def speech(speaker: str, words: str, code: str) -> str:
    """Put the speaker's name before a line, so that its "I" is never taken for anyone else."""
    return str(language(code).phrases["speech"].format(speaker=speaker, words=words))


def split_speech(text: str, speaker: str | None) -> tuple[str, str]:
    """Return the attribution that `speech` put before a line, if it has one, and the words."""
    for prefix in (speech(speaker, "", code) for code in CODES if speaker):
        if text.startswith(prefix):
            return prefix, text.removeprefix(prefix)
    return "", text


def words_of(atom: MemoryAtom) -> str:
    """Return an atom's text without its speaker's name."""
    if atom.event.turn_id and not atom.is_edited:
        return atom.event.text
    return split_speech(atom.summary, atom.speaker.title if atom.speaker else None)[1]


def renamer(node: Node, old_title: str) -> Callable[[str], str]:
    """Return a function that puts a node's new name for its old one, but not in a longer name."""
    longer = node.world.nodes.filter(title__contains=old_title).values_list("title", flat=True)
    names = "|".join(map(re.escape, sorted({old_title, *longer}, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!{LETTER})(?:{names})(?!{LETTER})")
    return partial(pattern.sub, lambda found: node.title if found[0] == old_title else found[0])
