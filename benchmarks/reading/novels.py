"""Scores the speakers and hearers of quotations against the Project Dialogism Novel Corpus."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.reading.stories import Importer, Shares, StoredEntry, Story, letters

READ, SHORTEST, NEAR = 90_000, 12, 8_000  # The second counts letters, the others characters.
# The rules were tuned on the errors in the other novels only.
SET_ASIDE = {"ARoomWithAView", "DaisyMiller", "OliverTwist", "TheMysteriousAffairAtStyles"}

# Each check on Pride and Prejudice has a passage, who must know of it, and who must not.
CHECKS = [
    ("She is tolerable; but not handsome enough", ["Elizabeth"], []),
    ("the very great pleasure which a pair of fine eyes", [], ["Elizabeth"]),
    ("the late Mr. Darcy bequeathed me the next presentation", [], ["Darcy"]),
    ("he earnestly entreated her to name the day", [], ["Elizabeth"]),
    ("he congratulated himself on having lately saved a friend", [], ["Bingley"]),
    ("In vain have I struggled", [], ["Jane"]),
    ("Mr. Wickham's chief object was unquestionably", ["Elizabeth"], ["Bingley", "Wickham"]),
    ("she related to her the next morning the chief of the scene", ["Jane"], []),
    ("he had found out where your sister and Mr. Wickham were", [], ["Mr. Bennet"]),
]


def labelled(
    file: Path, story: Story
) -> Iterator[tuple[dict[str, Any], StoredEntry | None, set[str]]]:
    """Yield each quotation with its entry, and with all who speak or are addressed near it."""
    labels, text = json.loads(file.read_text()), file.with_suffix(".txt").read_text()
    main = {alias: name for name, aliases in labels["cast"].items() for alias in aliases}
    main |= {name: name for name in labels["cast"]}
    quotes = sorted(labels["quotes"], key=lambda quote: quote["at"])
    for quote in quotes:
        quote["speaker"] = main.get(quote["speaker"], quote["speaker"])
        quote["people"] = {main.get(name, name) for name in (quote["speaker"], *quote["to"])}
    for quote in quotes:
        at = quote["at"]
        if at + len(quote["text"]) <= READ and len(letters(quote["text"])) >= SHORTEST:
            near = {
                name for each in quotes if abs(each["at"] - at) <= NEAR for name in each["people"]
            }
            yield quote, story.find(quote["text"], before=text[max(0, at - 80) : at]), near


def score(file: Path, read: Importer) -> Shares:
    story, shares = read(file.with_suffix(".txt").read_text()[:READ]), Shares()
    names = story.matched(json.loads(file.read_text())["cast"])
    for quote, entry, near in labelled(file, story):
        speaker, witnesses = (entry.speaker, entry.witnesses) if entry else (None, frozenset())
        is_right = names.get(speaker or "") == quote["speaker"]
        shares.add("right speaker", is_right)
        shares.add("wrong speaker", bool(speaker) and not is_right)
        for person in quote["people"]:
            shares.add("hearers", person in map(names.get, witnesses))
        for witness in witnesses:
            shares.add("outsiders", names.get(witness) not in near)
    return shares


def failed_checks(story: Story) -> Iterator[str]:
    for passage, knowing, ignorant in CHECKS:
        entry = story.find(passage)
        names = {name for each in (entry.witnesses if entry else ()) for name in story.names[each]}
        if not entry or not names.issuperset(knowing) or names.intersection(ignorant):
            yield passage


def first_words(text: str, count: int) -> str:
    return text[: [word.end() for word in re.finditer(r"\S+", text)][:count][-1]]
