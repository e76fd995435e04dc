"""Recall's quality, speed and growth, as Markdown tables. docs/recall.md gives the method."""

import argparse
import statistics
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import systems
from benchmarks.conversations import Conversation
from benchmarks.server import set_up_django
from benchmarks.systems import Run

PARTS = ("peers", "languages", "signals", "growth")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a folder with a JSON file for each conversation")
    parser.add_argument("--mem0", type=Path, help="the Python of mem0's environment")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if not (conversations := [*map(Conversation.read, sorted(options.locomo.glob("*.json")))]):
        parser.error(f"There is no conversation in {options.locomo}.")
    if "peers" in options.only:
        peers(conversations, options.mem0)
    if "languages" in options.only:
        languages()
    with tempfile.TemporaryDirectory() as folder:
        set_up_django(folder)
        if "signals" in options.only:
            signals(conversations)
        if "growth" in options.only:
            growth(conversations)


def peers(conversations: Sequence[Conversation], mem0: Path | None) -> None:
    runs = {
        "Worldream": systems.worldream(conversations),
        "Worldream, no embedder": systems.worldream(conversations, WORLDREAM_EMBEDDER="none"),
        "Stemmed BM25": systems.bm25(conversations),
    }
    if mem0:
        runs["mem0, PyTorch embedder"] = systems.mem0(conversations, mem0, "torch")
        runs["mem0, Worldream's embedder"] = systems.mem0(conversations, mem0, "onnx")
    entries = sum(len(conversation.entries) for conversation in conversations)
    table(
        ["", "Recall@10", "Query, median", "95th percentile", "First query", "Entries a second"],
        (
            [name, f"{statistics.mean(r.shares):.3f}", *speeds(r, entries)]
            for name, r in runs.items()
        ),
    )


def speeds(run: Run, entries: int) -> list[str]:
    if not run.seconds:
        return [""] * 4
    times = [*np.percentile(run.seconds, [50, 95]), statistics.median(run.first_seconds)]
    return [*map(milliseconds, times), f"{entries / run.ingest_seconds:.0f}"]


def languages() -> None:
    stories = [Conversation.story(code) for code in ("de", "zh")]
    runs = {
        "Stemmed BM25": systems.bm25(stories),
        "No embedder": systems.worldream(stories, WORLDREAM_EMBEDDER="none"),
        "Default embedder": systems.worldream(stories),
        "Multilingual embedder": systems.worldream(stories, WORLDREAM_EMBEDDER=MULTILINGUAL),
    }
    cut = len(stories[0].questions)
    table(
        ["Recall@10", "German", "Chinese"],
        (
            [name, *(f"{statistics.mean(part):.3f}" for part in (r.shares[:cut], r.shares[cut:]))]
            for name, r in runs.items()
        ),
    )


def signals(conversations: Sequence[Conversation]) -> None:
    from benchmarks import inside

    inside.ingest(conversations)
    recalls = inside.without_each_signal(conversations)
    table(["Left out", "Recall@10"], ([name, f"{recall:.3f}"] for name, recall in recalls))
    areas = zip(["Importance", "Length"], inside.separation(conversations), strict=True)
    table(["Evidence told by", "AUC"], ([name, f"{area:.3f}"] for name, area in areas))


def growth(conversations: Sequence[Conversation]) -> None:
    from benchmarks.growth import measure

    table(
        ["Memories", "Query, median", "Just after adding one", "First query", "Server's peak"],
        (
            [
                f"{g.size:,}",
                *map(milliseconds, (g.usual, g.after_adding, g.first)),
                f"{g.megabytes:.0f} MB",
            ]
            for g in measure(conversations)
        ),
    )


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def table(headings: list[str], rows: Iterable[list[str]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


if __name__ == "__main__":
    main()
