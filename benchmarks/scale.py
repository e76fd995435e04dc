"""Measure pages, aging, waits and a mixed load in two worlds, as docs/scale.md describes."""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.conversations import locomo_parser, texts_in
from benchmarks.populous import MEMORIES_EACH, START, name_of
from benchmarks.recall import table
from benchmarks.server import COMMAND, Client, running_server, scratch_environment
from benchmarks.systems import timed

SIZES = (20, 200)
ASKED, ROUNDS = 20, 3  # characters, and how often each is asked about
CLIENTS, LOAD_SECONDS = 8, 30
BATCH, PAUSE, DAY = 1000, 0.2, {"now": "2000-01-01"}
A_YEAR_ON = time.strftime("%Y-%m-%d", time.gmtime(START + 365 * 24 * 3600))
WORLD, MIND = "/w/bench/city/", "/w/bench/city/characters/{who}/"
PAGES = {
    "Worlds": "/",
    "World": WORLD,
    "Story": f"{WORLD}stories/saga/",
    "Who knows what": f"{WORLD}knowledge/",
    "Review": f"{WORLD}review/",
    "Situation": MIND,
    "Memories": f"{MIND}memories/",
    "Timeline": f"{MIND}memories/timeline/",
    "Search": f"{MIND}memories/search/?q=painting",
    "Beliefs": f"{MIND}beliefs/",
    "Skills": f"{MIND}skills/",
    "Relationships": f"{MIND}relationships/",
    "Quests": f"{MIND}quests/",
}
LISTS = [
    *("nodes", "nodes/saga/entries", "worlds/city/secrets", "worlds/city/conflicts"),
    *(f"nodes/{{who}}/{name}" for name in ("memories", "memory-events", "claims", "relationships")),
]


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the worlds for the next run")
    parser.add_argument("--postgresql", metavar="URL", help="an empty database, for the load")
    parser.add_argument("--only", choices=["pages", "aging", "waits", "load"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        worlds = [built((options.keep or Path(scratch)), size, options.locomo) for size in SIZES]
        if options.only in (None, "pages"):
            pages(worlds)
        if options.only in (None, "aging"):
            aging(worlds)
        if options.only in (None, "waits"):
            waits(worlds[-1], texts_in(options.locomo))
        if options.only in (None, "load"):
            load(worlds[-1], texts_in(options.locomo), options.postgresql)


def built(home: Path, size: int, locomo: Path) -> Path:
    if not (folder := home / str(size)).exists():
        fill = [sys.executable, "-m", "benchmarks.populous", str(folder), str(size), str(locomo)]
        subprocess.run(fill, check=True)
    return folder


@contextmanager
def serving(world: Path, postgresql: str = "") -> Iterator[Client]:
    """Serve a copy of the world's data folder."""
    with tempfile.TemporaryDirectory() as folder:
        setup = {"WORLDREAM_DATA_DIR": folder, "WORLDREAM_EMBEDDER": "none"}
        if postgresql:
            setup["DATABASE_URL"] = postgresql
            restore = [*COMMAND, "restore", str(world / "worldream.sqlite3")]
            subprocess.check_output(restore, env=scratch_environment(**setup))
        else:
            shutil.copytree(world, folder, dirs_exist_ok=True)
        with running_server(**setup) as client:
            yield client


def pages(worlds: list[Path]) -> None:
    """Time each page. The servers take turns, so that a slow spell of the machine affects both."""
    slugs, rows = [name_of(number).lower() for number in range(ASKED)], []
    with ExitStack() as stack:
        clients = [stack.enter_context(serving(world)) for world in worlds]
        for name, path in (PAGES | {f"`GET /{path}`": f"/api/{path}" for path in LISTS}).items():
            times = [
                [timed(fetching(client, path.format(who=slug)))[1] for client in clients]
                for slug in slugs * (1 + ROUNDS)
            ]
            small, large = map(p95, zip(*times[ASKED:], strict=True))
            first = statistics.median(both[-1] for both in times[:ASKED])
            rows.append([name, ms(small), ms(large), f"{large / small:.1f}", ms(first)])
    table(["", "Small, ms", "Large, ms", "Times", "First visit, ms"], rows)


def fetching(client: Client, path: str) -> Callable[[], object]:
    return partial(client.call, "GET", path) if "/api/" in path else partial(client.page, path)


def aging(worlds: list[Path]) -> None:
    seconds = []
    for world in worlds:
        with serving(world) as client:
            skip = partial(client.post, "/api/worlds/city/clock", {"now": A_YEAR_ON})
            seconds.append(timed(skip)[1])
    rows = (
        [f"{size * MEMORIES_EACH:,}", f"{took:.1f}", f"{took / seconds[0]:.1f}"]
        for size, took in zip(SIZES, seconds, strict=True)
    )
    table(["Remembrances", "Seconds to age a year", "Times the first"], rows)


def waits(world: Path, texts: list[str]) -> None:
    """Time long operations, and the slowest read and write in another world meanwhile."""

    def batch(witnesses: int) -> list[dict[str, object]]:
        cast = [name_of(number) for number in range(witnesses)]
        return [{"body": text, "speaker": cast[0], "witnesses": cast} for text in texts[:BATCH]]

    with serving(world) as client, ThreadPoolExecutor(1) as pool:
        client.post("/api/worlds", {"slug": "town", "title": "Town"})
        write, rows = partial(client.post, "/api/nodes/saga/entries"), []
        operations: dict[str, Callable[[], object]] = {
            "Downloading the archive": partial(client.page, f"{WORLD}archive/"),
            f"{BATCH:,} entries with 10 witnesses": partial(write, batch(10)),
            f"{BATCH:,} entries with 200 witnesses": partial(write, batch(200)),
        }
        for name, operation in operations.items():
            other, running = client.another(), pool.submit(timed, operation)
            reads, writes = [], []
            with closing(other.connection):
                while not running.done():
                    reads.append(timed(partial(other.call, "GET", "/api/worlds/town"))[1])
                    writes.append(timed(partial(other.post, "/api/worlds/town/clock", DAY))[1])
                    time.sleep(PAUSE)
            rows.append(
                [name, *(f"{s:.1f}" for s in (running.result()[1], max(reads), max(writes)))]
            )
    table(["Operation", "Seconds", "Longest read", "Longest write"], rows)


def load(world: Path, texts: list[str], postgresql: str | None) -> None:
    rows = []
    for name, url in {"SQLite": "", "PostgreSQL": postgresql}.items():
        if url is not None:
            with serving(world, url) as client, ThreadPoolExecutor(CLIENTS) as pool:
                for number in range(ASKED):  # This builds the indexes.
                    client.post(f"/api/nodes/{name_of(number)}/context", {"situation": texts[0]})
                played = pool.map(partial(play, client, texts), range(CLIENTS))
                times = [seconds for some in played for seconds in some]
            rate = f"{len(times) / LOAD_SECONDS:.0f}"
            rows.append([name, rate, ms(statistics.median(times)), ms(p95(times))])
    table(["Database", "Requests a second", "Median, ms", "95th percentile, ms"], rows)


def play(server: Client, texts: list[str], seed: int) -> list[float]:
    rng, end, times = random.Random(seed), time.monotonic() + LOAD_SECONDS, []  # noqa: S311
    client = server.another()
    with closing(client.connection):
        while time.monotonic() < end:
            who, *others = (name_of(number) for number in rng.sample(range(ASKED), 3))
            text, at = rng.choice(texts), f"/api/nodes/{who}"
            line = {"body": text, "speaker": who, "witnesses": others}
            mix: dict[Callable[[], object], int] = {
                partial(client.post, f"{at}/recall", {"query": text}): 50,
                partial(client.post, f"{at}/context", {"situation": text}): 15,
                partial(client.call, "GET", f"{at}/claims"): 15,
                partial(client.post, "/api/nodes/saga/entries", line): 20,
            }
            times.append(timed(rng.choices(list(mix), list(mix.values()))[0])[1])
    return times


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.0f}"


if __name__ == "__main__":
    main()
