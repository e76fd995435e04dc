"""Print recall's quality, speed and growth as Markdown tables. docs/recall.md gives the method."""

import statistics
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import systems
from benchmarks.conversations import LabelledChat, locomo_parser
from benchmarks.server import set_up_django
from benchmarks.systems import Run

PARTS = ("peers", "languages", "signals", "growth")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("--mem0", type=Path, help="the Python of mem0's environment")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if not (conversations := [*map(LabelledChat.read, sorted(options.locomo.glob("*.json")))]):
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


def peers(conversations: Sequence[LabelledChat], mem0: Path | None) -> None:
    runs = {
        "Worldream": systems.worldream(conversations),
        "Worldream, no embedder": systems.worldream(conversations, WORLDREAM_EMBEDDER="none"),
        "Stemmed BM25": systems.bm25(conversations),
    }
    if mem0:
        runs["mem0, PyTorch embedder"] = systems.mem0(conversations, mem0, "torch")
        runs["mem0, Worldream's embedder"] = systems.mem0(conversations, mem0, "onnx")
    entries = sum(len(conversation.entries) for conversation in conversations)
    speed_headings = ["Query, median", "95th percentile", "First query", "Entries a second"]
    rows = ([name, score(run.shares), *speeds(run, entries)] for name, run in runs.items())
    table(["", "Recall@10", *speed_headings], rows)


def score(shares: list[float]) -> str:
    return f"{statistics.mean(shares):.3f}"


def speeds(run: Run, entries: int) -> list[str]:
    if not run.seconds:
        return [""] * 4
    times = [*np.percentile(run.seconds, [50, 95]), statistics.median(run.first_seconds)]
    return [*map(milliseconds, times), f"{entries / run.ingest_seconds:.0f}"]


def languages() -> None:
    stories = [LabelledChat.story(code) for code in ("de", "zh")]
    runs = {
        "Stemmed BM25": systems.bm25(stories),
        "No embedder": systems.worldream(stories, WORLDREAM_EMBEDDER="none"),
        "Multilingual embedder": systems.worldream(stories),
    }
    cut = len(stories[0].questions)
    rows = ([name, score(run.shares[:cut]), score(run.shares[cut:])] for name, run in runs.items())
    table(["Recall@10", "German", "Chinese"], rows)


def signals(conversations: Sequence[LabelledChat]) -> None:
    from benchmarks import inside

    inside.ingest(conversations)
    recalls = inside.without_each_signal(conversations)
    table(["Left out", "Recall@10"], ([name, f"{recall:.3f}"] for name, recall in recalls))
    areas = zip(["Importance", "Length"], inside.separation(conversations), strict=True)
    table(["Evidence told by", "AUC"], ([name, f"{area:.3f}"] for name, area in areas))


def growth(conversations: Sequence[LabelledChat]) -> None:
    from benchmarks.growth import measure

    headings = ["Query, median", "Just after adding one", "First query", "Server's peak"]
    rows = (
        [f"{size:,}", *map(milliseconds, seconds), f"{megabytes:.0f} MB"]
        for size, seconds, megabytes in measure(conversations)
    )
    table(["Memories", *headings], rows)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def table(headings: list[str], rows: Iterable[list[str]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


if __name__ == "__main__":
    main()
