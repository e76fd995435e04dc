"""Measure the cost of importing, and the continuity check on a play. See docs/import.md."""

import json
import os
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from subprocess import DEVNULL

from benchmarks.conversations import locomo_parser, texts_in
from benchmarks.history import warning_table
from benchmarks.recall import table
from benchmarks.server import COMMAND, running_server, scratch_environment

SHORT, LONG = 5_000, 50_000
# The short run is repeated before and after the long one, because a shared machine's speed drifts.
RUNS = (SHORT, SHORT, SHORT, LONG, SHORT, SHORT, SHORT)
SPEAKERS = ("Mira", "Ada", "Erik", "Ada")
PAGE = 1000


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("othello", type=Path, help="the play, as plain text")
    options = parser.parse_args()
    if not (texts := texts_in(options.locomo)):
        parser.error("There is no conversation in this folder.")
    continuity(options.othello)
    growth(texts)


def growth(texts: Sequence[str]) -> None:
    runs: dict[int, list[tuple[float, float]]] = {SHORT: [], LONG: []}
    for size in RUNS:
        runs[size].append(cost(texts, size))
    rows, first = [], fmean(seconds for seconds, _megabytes in runs[SHORT])
    for size, costs in runs.items():
        seconds, megabytes = zip(*costs, strict=True)
        each, mean = ", ".join(f"{one:.1f}" for one in seconds), fmean(seconds)
        peak = f"{max(megabytes):.0f} MB"
        rows.append([f"{size:,}", each, f"{mean:.1f}", f"{mean / first:.1f}", peak])
    table(["Messages", "Seconds", "Mean", "Times the first", "Peak memory"], rows)


def cost(texts: Sequence[str], size: int) -> tuple[float, float]:
    """Return the seconds and peak megabytes of one import command. This works only on Linux."""
    with tempfile.TemporaryDirectory() as folder:
        env = scratch_environment(WORLDREAM_DATA_DIR=folder)
        subprocess.check_output([*COMMAND, "token", "bench", "--create"], env=env)
        with (file := Path(folder, "chat.jsonl")).open("w") as log:
            for n, text in enumerate(islice(cycle(texts), size)):
                name, sent = SPEAKERS[n % len(SPEAKERS)], 1_700_000_000 + 600 * n
                message = {"name": name, "is_user": name == "Ada", "send_date": sent, "mes": text}
                print(json.dumps(message), file=log)
        command, start = [*COMMAND, "import", str(file), "--user", "bench"], time.perf_counter()
        with subprocess.Popen(command, env=env, stdout=DEVNULL, stderr=DEVNULL) as process:
            _pid, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError("The import failed.")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def continuity(play: Path) -> None:
    """Count the warnings on a play. Any warning on Shakespeare's own lines counts as false."""
    slips = tomllib.loads((Path(__file__).parent / "stories/othello.toml").read_text())["slips"]
    with running_server() as client:
        command = [*COMMAND, "import", str(play), "--user", "bench", "--world", "venice"]
        subprocess.run(command, env=client.env, check=True, capture_output=True)
        [story] = client.call("GET", "/api/nodes?kind=story")["results"]
        client.post("/api/nodes", {"world": "venice", "kind": "story", "title": "Slips"})
        planted = [{"speaker": who, "body": text} for who, text in slips]
        client.post("/api/nodes/slips/entries", planted)
        client.wait_for_jobs()

        def everything(route: str) -> list[dict[str, str]]:
            urls = (f"/api/nodes/{route}?limit={PAGE}&offset={n}" for n in (0, PAGE))
            return [row for url in urls for row in client.call("GET", url)["results"]]

        speeches = sum(e["type"] == "dialog" for e in everything(f"{story['slug']}/entries"))
        warning_table(
            ("The play's own speeches", speeches, len(everything(f"{story['slug']}/continuity"))),
            ("Planted slips", len(slips), len(everything("slips/continuity"))),
        )


if __name__ == "__main__":
    main()
