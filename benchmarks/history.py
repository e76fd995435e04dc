"""Measure forks, retcons and the continuity check, as docs/history.md describes."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.conversations import BATCH, LabelledChat, locomo_parser, texts_in
from benchmarks.giveaways import giveaways_warned_of
from benchmarks.reading.what_matters import held_out
from benchmarks.recall import table
from benchmarks.server import Client, running_server
from benchmarks.systems import timed
from worlds.calendar import GREGORIAN, HOUR

TURNS = 10_000
TUNED_ON = 60  # Thresholds were chosen on the first so many paraphrases.
CAST = ["Mira", "Erik", "Ash", "Oda", "Jon", "Ulf"]


def main() -> None:
    parser = locomo_parser(__doc__)
    parser.add_argument("--only", choices=["costs", "continuity"])
    options = parser.parse_args()
    if not (files := sorted(options.locomo.glob("*.json"))):
        parser.error(f"There is no conversation in {options.locomo}.")
    if options.only != "costs":
        with running_server() as client:
            client.wait_for_embedder()
            continuity(client, files)
            giveaways(client)
    if options.only != "continuity":
        with running_server(WORLDREAM_EMBEDDER="none") as client:
            costs(client, texts_in(options.locomo))


def begin(client: Client, world: str, cast: Sequence[str], **settings: Any) -> None:
    client.post("/api/worlds", {"slug": world, "title": world, **settings})
    for kind, title in [("story", "Saga"), ("story", "Slips"), *(("character", n) for n in cast)]:
        client.post("/api/nodes", {"world": world, "kind": kind, "title": title})


def write(client: Client, world: str, story: str, entries: Sequence[Any]) -> list[Any]:
    route = f"/api/nodes/{story}/entries?world={world}"
    batches = (entries[start : start + BATCH] for start in range(0, len(entries), BATCH))
    return [entry for batch in batches for entry in client.post(route, batch)]


def costs(client: Client, texts: Sequence[str]) -> None:
    begin(client, "long", CAST)
    entries = [
        {
            "body": text,
            "speaker": CAST[number % len(CAST)],
            "witnesses": [CAST[(number // 20 + step) % len(CAST)] for step in (0, 1)],
            "scene": number // 20,
            "timestamp": GREGORIAN.format(number * HOUR),
        }
        for number, text in enumerate(islice(cycle(texts), TURNS))
    ]
    written: list[Any] = []

    def fork(turn: int) -> Callable[[], object]:
        given = {"slug": f"at-{turn}", "fork_of": "main", "at_turn": turn}
        return lambda: client.post("/api/worlds/long/simulations", given)

    def retcon(**edits: Any) -> Callable[[], object]:
        return lambda: client.call("PATCH", f"/api/entries/{written[TURNS // 2]['id']}", edits)

    last_lines = f"/api/nodes/saga/continuity?world=long&offset={TURNS - 50}"
    rewind = partial(client.post, "/api/worlds/long/rewind", {"to_turn": TURNS // 2})
    steps: dict[str, Callable[[], object]] = {
        f"Ingest {TURNS:,} turns": lambda: written.extend(write(client, "long", "saga", entries)),
        "Fork at the last turn": fork(TURNS),
        "Fork at the middle": fork(TURNS // 2),
        "Reword the middle turn": retcon(body="Nothing happened."),
        "Date it a month later": retcon(timestamp=GREGORIAN.format((TURNS // 2 + 720) * HOUR)),
        "List 50 lines' continuity warnings": partial(client.call, "GET", last_lines),
        "Rewind to the middle": rewind,
    }
    times = [(name, timed(step)[1]) for name, step in steps.items()]
    _name, ingest = times[0]
    rows = ([name, f"{seconds:.2f}", f"{seconds / ingest:.1%}"] for name, seconds in times)
    table(["", "Seconds", "Of the ingest"], rows)


def continuity(client: Client, files: Sequence[Path]) -> None:
    """Count the warnings. The pairs share topics but never meet, so any among them is false."""
    conversations = list(map(LabelledChat.read, files))
    cast = dict.fromkeys(name for talk in conversations for name in talk.speakers)
    begin(client, "town", [*cast, "Outsider"], forgetting=False)
    lines = [{**e, "external_id": None, "scene": t.name} for t in conversations for e in t.entries]
    write(client, "town", "saga", sorted(lines, key=lambda line: line["timestamp"]))
    happenings = [
        text
        for file in files
        for key, events in json.loads(file.read_text(encoding="utf-8")).items()
        if key.startswith("events_session")
        for texts in events.values()
        if isinstance(texts, list)
        for text in filter(str.strip, texts)
    ]
    write(client, "town", "slips", [{"body": text, "speaker": "Outsider"} for text in happenings])
    client.wait_for_jobs()

    def warnings(story: str) -> int:
        route = f"/api/nodes/{story}/continuity?world=town&limit={BATCH}&offset="
        pages = (client.call("GET", f"{route}{start}") for start in range(0, len(lines), BATCH))
        return sum(len(page["results"]) for page in pages)

    sound = ("Lines with no slip", len(lines), warnings("saga"))
    warning_table(sound, ("Planted slips", len(happenings), warnings("slips")))


def giveaways(client: Client) -> None:
    paraphrases = held_out("paraphrases", "en")[TUNED_ON:]
    for name, cases, has_met in (
        ("Paraphrases, by a stranger", paraphrases, False),
        ("Paraphrases, by an acquaintance", paraphrases, True),
        ("Oblique giveaways", held_out("giveaways", "en"), False),
    ):
        caught, false = giveaways_warned_of(client, cases, has_met=has_met)
        warning_table((name, len(cases), caught), ("Their lookalikes", len(cases), false))


def warning_table(*counts: tuple[str, int, int]) -> None:
    rows = ([name, f"{lines:,}", str(hits), f"{hits / lines:.1%}"] for name, lines, hits in counts)
    table(["", "Lines", "Warned of", "Share"], rows)


if __name__ == "__main__":
    main()
