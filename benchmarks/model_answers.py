"""Replay model-made answers to the real prompts, and count what passes the checks."""

import json
import re
import secrets
import tempfile
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.server import set_up_django
from training.lines import HELD_OUT

if TYPE_CHECKING:
    from stories.appraisals.checks import Confirmer
    from stories.appraisals.readings import Reading
    from worlds.directory import Directory

Scene = tuple[list[str], list[tuple[str | None, str]]]  # It has a cast, and lines with speakers.

Call = tuple["Reading", "Directory"]
Item = dict[str, Any]

ANSWERS, REVIEWS = HELD_OUT / "model-answers.json", HELD_OUT / "model-reviews.json"
SCENE = 25  # entries


def scenes(corpora: Path) -> Iterator[Scene]:
    for name, start in (("5", 30), ("7", 120)):
        chat = json.loads((corpora / f"real-chats/{name}.json").read_text())["entries"]
        lines: list[Any] = [
            (each["speaker"].title(), each["body"]) for each in chat[start:][:SCENE]
        ]
        yield sorted({speaker for speaker, _text in lines}), lines
    talk = json.loads((corpora / "table-talk.json").read_text())[300:]
    said = [(each["speakers"][0].title(), each["text"]) for each in talk if len(each["text"]) > 60]
    yield sorted({speaker for speaker, _text in said[:SCENE]}), [*said[:SCENE]]
    novel = (corpora / "novels/PrideAndPrejudice.txt").read_text()
    paragraphs = re.split(r"\n\s*\n", novel[novel.index("In vain") - 1 :])[:SCENE]
    cast = ["Elizabeth", "Darcy", "Jane", "Bingley", "Wickham"]
    yield cast, [(None, " ".join(each.split())) for each in paragraphs]


def readings(corpora: Path) -> Iterator[Call]:
    from core.accounts import create_user
    from stories.appraisals.readings import reading_from
    from stories.entries import write_entries
    from worlds.directory import Directory
    from worlds.models import Node, Turn
    from worlds.services.nodes import create_node
    from worlds.services.worlds import create_world
    from worlds.turns import Draft

    owner = create_user(username="bench", password=secrets.token_urlsafe())
    for number, (cast, lines) in enumerate(scenes(corpora)):
        world = create_world(owner=owner, title=f"Scene {number}")
        story = create_node(world=world, kind=Node.Kind.STORY, title="Story")
        people = {n: create_node(world=world, kind=Node.Kind.CHARACTER, title=n) for n in cast}
        present = list(people.values())[: None if lines[0][0] else 2]
        drafts = [
            Draft(
                body=text,
                speaker=people.get(speaker or ""),
                type=Turn.Type.DIALOG if speaker else Turn.Type.NARRATION,
                witnesses=present,
            )
            for speaker, text in lines
        ]
        write_entries(simulation=world.main, story=story, drafts=drafts)
        waiting, directory = world.main.atoms.order_by("event__sequence"), Directory(world.main)
        while first := waiting.first():
            yield (reading := reading_from(first, waiting, directory)), directory
            waiting = waiting.exclude(pk__in=[line.atom_id for line in reading.lines])


def passes(kind: str, item: Item, call: Call, confirm: "Confirmer") -> bool:
    from stories.appraisals.checks import checked
    from stories.appraisals.prompts import Verdict

    if isinstance(span := item.get("quote"), list):  # The corpora's text is not shipped.
        item = item | {"quote": call[0].lines[item["line"] - 1].words[slice(*span)]}
    verdict = Verdict.model_validate({"events": [], kind: [item]})
    appraisal, beliefs = checked(verdict, *call, confirm)[item["line"] - 1]
    if kind == "notes":
        return all(name in appraisal for name in item if item[name] and name != "line")
    return bool(beliefs if kind == "beliefs" else appraisal.get(kind))


def items() -> Iterator[tuple[int, str, str, Item]]:
    """Yield each item of the answers, after its call, its answer's quality and its kind."""
    for each in json.loads(ANSWERS.read_text(encoding="utf-8")):
        for kind, some in each["answer"].items():
            yield from ((each["call"], each["quality"], kind, item) for item in some)


def print_prompts(calls: list[Call]) -> None:
    """Print each call's material. Its sentences for review are sorted, which mixes good and bad."""
    from stories.appraisals.checks import for_review

    for number, call in enumerate(calls):
        doubts: list[Any] = []

        def note(some: list[Any], into: list[Any] = doubts) -> list[Any]:
            into += some
            return []

        for _call, _quality, kind, item in (each for each in items() if each[0] == number):
            passes(kind, item, call, note)
        print(number, json.dumps(for_review(call[0].material(call[1]), sorted(doubts))))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that docs/reading.md describes")
    parser.add_argument(
        "--prompts", action="store_true", help="print the reviews' material instead"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        set_up_django(folder)
        calls = list(readings(options.corpora))
        if options.prompts:
            return print_prompts(calls)
        invented = json.loads(REVIEWS.read_text(encoding="utf-8"))
        reviewers: dict[str, Confirmer] = {
            "The model-made review": lambda some: [d for d in some if invented[d.sentence] == ""],
            "A review that confirms nothing": lambda some: (),
            "A review that confirms everything": lambda some: some,
        }
        for name, confirm in reviewers.items():
            results = defaultdict(list)
            for number, quality, kind, item in items():
                results[quality].append(is_passed := passes(kind, item, calls[number], confirm))
                results[f"{quality} {kind}"].append(is_passed)
            print(f"{name}:", *(f"{sum(r)} of {len(r)} {q};" for q, r in sorted(results.items())))
    return None


if __name__ == "__main__":
    main()
