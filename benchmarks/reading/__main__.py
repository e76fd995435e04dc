"""Measure who speaks and who hears, through the API and with default settings."""

import json
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from benchmarks.reading import languages, novels, plays, talks
from benchmarks.reading.stories import Shares, imported, upload
from benchmarks.server import Client, running_server

NOVEL_WORDS = 120_000
GATEWAY_TALKS = 40


def novel_preview(client: Client, corpora: Path) -> None:
    text = novels.first_words((corpora / "novels/Emma.txt").read_text(), NOVEL_WORDS)
    start = time.perf_counter()
    upload(client, text, "preview=true")
    seconds = time.perf_counter() - start
    print(f"{NOVEL_WORDS:,} words to a preview: {seconds:.0f} s, {client.peak_megabytes():.0f} MB")


def speakers(client: Client, corpora: Path) -> None:
    totals = {"Novels used for tuning": Shares(), "Novels set aside": Shares()}
    for file in sorted(corpora.glob("novels/*.json")):
        print(f"  {file.stem}: {(shares := novels.score(file, partial(imported, client)))}")
        list(totals.values())[file.stem in novels.SET_ASIDE].include(shares)
    print(*(f"{name}: {shares}" for name, shares in totals.items()), sep="\n")


def pride(client: Client, corpora: Path) -> None:
    story = imported(client, (corpora / "novels/PrideAndPrejudice.txt").read_text())
    failed, count = list(novels.failed_checks(story)), len(novels.CHECKS)
    print(f"Pride and Prejudice: {count - len(failed)} of {count} checks hold.", *failed)


def group_talks(client: Client, corpora: Path) -> None:
    every = list(json.loads((corpora / "group-talks.json").read_text()).values())
    logs, live = Shares(), Shares()
    for talk in every:
        logs.include(talks.score(talk, imported(client, talks.as_chat_log(talk))))
    print(f"Group talks, imported: {logs}")
    for talk in every[:: len(every) // GATEWAY_TALKS][:GATEWAY_TALKS]:
        live.include(talks.score(talk, talks.through_gateway(client, talk)))
    print(f"Group talks, through the gateway: {live}")


def stage(client: Client, corpora: Path) -> None:
    for layout, brackets in (("in brackets", "[{}]"), ("bare", "{}")):
        shares = Shares()
        for file in sorted(corpora.glob("plays/*.xml")):
            shares.include(plays.score(file, brackets, partial(imported, client)))
        print(f"Plays, directions {layout}: {shares}")


def other_languages(client: Client, corpora: Path) -> None:
    print(f"German: {languages.german(corpora / 'speakers-de', partial(imported, client))}")
    print(f"Chinese: {languages.chinese(corpora / 'speakers-zh', partial(imported, client))}")


PARTS = {
    "preview": novel_preview,
    "novels": speakers,
    "pride": pride,
    "talks": group_talks,
    "plays": stage,
    "languages": other_languages,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that docs/reading.md describes")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with talks.quiet_model() as settings, running_server(**settings) as client:
        client.wait_for_embedder()
        for name in options.only:
            PARTS[name](client, options.corpora)


main()
