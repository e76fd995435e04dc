"""Scores the speakers of German and Chinese quotations."""

import csv
import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from benchmarks.reading.stories import Importer, Shares, letters

SHORTEST = 12  # letters
WINDOWS = 150


def german(folder: Path, read: Importer) -> Shares:
    """Score the direct speech whose labelled speaker is a name or a noun. Each sample is a file.

    The corpus does not say whom a pronoun stands for, so speech tagged with one is left out.
    """
    shares = Shares()
    for file in sorted(folder.glob("*.tsv")):
        with file.open(encoding="utf-8") as opened:
            rows = list(csv.DictReader(opened, delimiter="\t", quoting=csv.QUOTE_NONE))
        speeches, speakers = dict[str, list[str]](), defaultdict(list)
        for label, run in groupby(rows, lambda row: row["stwr"].partition("|")[0]):
            if found := re.match(r"direct\.speech\.(\d+)", label):
                speeches.setdefault(found[1], [row["tok"] for row in run])
        for row in rows:
            for number in re.findall(r"\d+", row["speaker"]) if row["pos"] in ("NE", "NN") else ():
                speakers[number].append(row["tok"])
        story = read(_detokenised([row["tok"] for row in rows]))
        for number, words in speeches.items():
            if speakers[number] and len(letters(text := " ".join(words))) >= SHORTEST:
                entry = story.find(text)
                names = story.names[entry.speaker] if entry and entry.speaker else []
                is_right = any(word in name.split() for name in names for word in speakers[number])
                shares.add("right speaker", is_right)
                shares.add("wrong speaker", bool(names) and not is_right)
    return shares


def _detokenised(tokens: list[str]) -> str:
    """The corpus has no paragraphs, so one begins with each quotation that opens a sentence."""
    text = re.sub(r" ([.,;:!?«“)])", r"\1", re.sub(r"([»„(]) ", r"\1", " ".join(tokens)))
    return re.sub(r"(?<=[.!?«“]) (?=[»„])", "\n\n", text)


def chinese(folder: Path, read: Importer) -> Shares:
    """Import some windows as the scenes of one text. The labelled line is each one's middle."""
    people = [line.split()[1:] for line in (folder / "names.txt").read_text().splitlines()]
    blocks = [
        block.strip().splitlines() for block in (folder / "windows.txt").read_text().split("\n\n")
    ]
    windows = [
        (lines[1:-3], lines[-3].removeprefix("Speaker: ")) for lines in blocks if len(lines) > 4
    ]
    windows = windows[:: len(windows) // WINDOWS]
    story = read("\n\n* * *\n\n".join("\n\n".join(lines) for lines, _speaker in windows))
    names, shares = story.matched({own[0]: own for own in people}), Shares()
    for lines, speaker in windows:
        middle = len(lines) // 2
        entry = story.find(lines[middle], before="".join(lines[:middle]))
        is_right = bool(entry) and names.get((entry and entry.speaker) or "") == speaker
        shares.add("right speaker", is_right)
        shares.add("wrong speaker", bool(entry and entry.speaker) and not is_right)
    return shares
