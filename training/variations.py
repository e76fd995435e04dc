"""Derives further training lines, which show a head the words that matter."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from analysis.heads.features import OTHER, TARGET
from training.lines import Example

_SIMPLE = re.compile(rf"{TARGET} ([a-z]+(?:s|ed)(?: [a-z]+){{0,7}})")
_COVERT = re.compile(
    rf"({TARGET} [a-z]+ (?:the|an?|his|her|my) [a-z ]+?),? "
    r"(?:un(?:seen|noticed|detected|observed)|on the sly|in secret"
    r"|(?:before|when|while|so|where|without) (?:no one|nobody|anyone|anybody)\b.*)"
)
# The target does `deed`. Nobody comes or goes in `one` and `two`.
FORMS = (
    "{target} {one} and {deed}",
    "{target} {one}, {two} and {deed}",
    "{target} {one}, then {deed}",
    "After {target} {deed}, {other} {one}",
    "Once {target} {deed}, {other} {one}",
    "{other} {deed}, and {target} {one}",
)


def variations(lines: Sequence[Example]) -> list[Example]:
    return [*_compounds(lines), *_done_openly(lines)]


def _done_openly(lines: Sequence[Example]) -> Iterator[Example]:
    """Yield each covert deed without the words that make it so. Then everybody sees it."""
    for line in lines:
        if line.label == "thinks" and (found := _COVERT.fullmatch(line.text)):
            yield Example(found[1], "here", "en")


def _compounds(lines: Sequence[Example]) -> Iterator[Example]:
    """Yield a longer line for each simple action. A harmless verb must not outweigh an exit."""
    found = ((_SIMPLE.fullmatch(line.text), line) for line in lines if line.language == "en")
    simple = [
        (match[1], line.label) for match, line in found if match and line.label != "mentioned"
    ]
    harmless = [deed for deed, label in simple if label == "here" and len(deed.split()) <= 4]
    chance = np.random.default_rng(0)
    for deed, label in simple:
        form, (one, two) = chance.choice(FORMS), chance.choice(harmless, 2)
        text = form.format(target=TARGET, other=OTHER, deed=deed, one=one, two=two)
        yield Example(text, "here" if form.startswith("{other}") else label, "en")
