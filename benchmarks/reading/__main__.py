"""Measure how well texts are read, through the API and with default settings."""

import json
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

from platformdirs import user_cache_path

from analysis.encoders.catalogue import ENGLISH, MULTILINGUAL
from analysis.encoders.local import LocalEncoder
from benchmarks.conversations import LabelledChat
from benchmarks.reading import facts, languages, novels, plays, relationships, talks, what_matters
from benchmarks.reading.chats import Talk
from benchmarks.reading.stories import Shares, imported, upload
from benchmarks.server import Client, running_server
from training.lines import HELD_OUT
from training.meaning.lines import rated_comments
from training.relationships.lines import tones

NOVEL_WORDS = 120_000
GATEWAY_TALKS = 40
# No threshold or weight was chosen on these parts of the corpora.
TALKS_SET_ASIDE, PAIRS_SET_ASIDE = slice(300, 500), slice(2800, 3000)
COMMENTS_SET_ASIDE, CHATS_SET_ASIDE = slice(1, None, 2), ("6", "8")
UPDATES_SET_ASIDE = range(10, 20)  # These are blocks of ten.
SINGLE_WRITES = 150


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


def kept(client: Client, corpora: Path, codes: tuple[str, ...] = ("en",)) -> None:
    for code in codes:
        vital, trivial = what_matters.kept(client, code)
        print(f"Kept a year, {code}: {vital:.1%} of vital lines, {trivial:.1%} of trivial ones")


def updates(client: Client, corpora: Path, codes: tuple[str, ...] = ("en",)) -> None:
    for code in codes:
        has_update, is_stale = what_matters.updates(client, code, UPDATES_SET_ASIDE)
        print(f"Updates, {code}: {has_update:.1%} have it, {is_stale:.1%} the old fact alone")


def personal_facts(client: Client, corpora: Path) -> None:
    chosen = json.loads((corpora / "personal-talks.json").read_text())[TALKS_SET_ASIDE]
    print("Facts: precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*facts.facts(client, chosen)))


def contradictions(client: Client, corpora: Path) -> None:
    chosen = json.loads((corpora / "personal-talks.json").read_text())[TALKS_SET_ASIDE]
    pairs = json.loads((corpora / "contradictions.json").read_text())[PAIRS_SET_ASIDE]
    found, false = facts.contradictions(client, pairs, chosen)
    print(f"Contradictions: {found:.1f} found of 100, {false:.2f} false per 100 lines")


def emotions(client: Client, corpora: Path) -> None:
    comments = list(rated_comments(corpora / "emotions", "test.tsv"))[COMMENTS_SET_ASIDE]
    print(f"Emotions: macro F1 {facts.emotions(client, comments):.3f}")


def tone(client: Client, corpora: Path) -> None:
    for name, dimension, *columns in (
        ("formality-en.csv", "formality", "text", "label"),
        ("politeness-test.csv", "warmth", "sentence", "score"),
    ):
        lines = relationships.rated(corpora / "tone" / name, *columns)
        tuned, aside = (
            relationships.rank_correlation(client, lines[n::2], dimension) for n in (0, 1)
        )
        print(f"{name}, rank correlation: {aside:.3f} set aside, {tuned:.3f} used for tuning")
    cues(client, ("en",))
    trust, share = relationships.trust_after_wrongs(client, what_matters.held_out("wrongs", "en"))
    print(f"Trust after a robbery and a killing: {trust:.2f}, and 0.3 or less in {share:.0%}")


def tone_abroad(client: Client, corpora: Path) -> None:
    lines = relationships.rated(corpora / "tone/formality-de.tsv", "text", "score")[1::6]
    print(f"German formality: {relationships.rank_correlation(client, lines, 'formality'):.3f}")
    cues(client, ("de", "zh"))


def cues(client: Client, codes: tuple[str, ...]) -> None:
    for code in codes:
        lines = [line for line in tones(HELD_OUT) if line.language == code]
        model = ENGLISH if code == "en" else MULTILINGUAL
        encoder = LocalEncoder(model, user_cache_path("worldream") / "models", download=True)
        found = relationships.cues(client, lines) | {
            "deeds": relationships.grave_deeds(encoder, code)
        }
        for name, (precision, recall) in found.items():
            print(f"Held-out lines, {code}, {name}: precision {precision:.2f}, recall {recall:.2f}")


def real_chats(client: Client, corpora: Path) -> None:
    shares: dict[bool, list[float]] = {False: [], True: []}
    entries, seconds = 0, 0.0
    for file in sorted(corpora.glob("real-chats/*.json")):
        chat, start = LabelledChat.real(file), time.perf_counter()
        chat.ingest(client.post)
        client.wait_for_jobs()
        entries, seconds = entries + len(chat.entries), seconds + time.perf_counter() - start
        shares[file.stem in CHATS_SET_ASIDE] += chat.recalls(client.post)
    tuned, aside, every = map(mean, (shares[False], shares[True], shares[False] + shares[True]))
    print(f"Real chats, Recall@10: {every:.3f}; {tuned:.3f} used for tuning, {aside:.3f} set aside")
    print(f"  {entries / seconds:.0f} entries a second, {client.peak_megabytes():.0f} MB so far")


def single_writes(client: Client, corpora: Path) -> None:
    talk, seconds = Talk(client), []
    for entry in LabelledChat.real(corpora / "real-chats/2.json").entries[:SINGLE_WRITES]:
        given = {"body": entry["body"], "speaker": "robin", "witnesses": ["robin", "mira"]}
        start = time.perf_counter()
        client.post(f"/api/nodes/talk/entries?world={talk.slug}", given)
        seconds.append(time.perf_counter() - start)
    print(f"A single write: {1000 * median(seconds):.0f} ms")


# The parts that load the multilingual model come last, so that it does not count for the others.
PARTS: dict[str, Callable[[Client, Path], None]] = {
    "write": single_writes,
    "chats": real_chats,
    "kept": kept,
    "updates": updates,
    "facts": personal_facts,
    "contradictions": contradictions,
    "emotions": emotions,
    "tone": tone,
    "preview": novel_preview,
    "novels": speakers,
    "pride": pride,
    "talks": group_talks,
    "plays": stage,
    "languages": other_languages,
    "kept-abroad": partial(kept, codes=("de", "zh", "fr")),
    "tone-abroad": tone_abroad,
    "updates-abroad": partial(updates, codes=("de", "zh")),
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
