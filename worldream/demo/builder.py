"""Makes the demo world by doing what an author would: no memory in it is written by hand."""

import tomllib
from importlib.resources import files
from typing import Any
from uuid import UUID

from django.db import transaction

from claims.services.proposals import propose
from core.errors import Refusal
from core.models import User
from memories import ratings
from memories.models import MemoryAtom
from memories.services import aging_runs, situations
from memories.services.traits import set_traits
from skills.abilities import NODE_FIELDS
from skills.services import practice, records
from stories.entries import write_entries
from stories.secrets.services import create_secret, judge_passage
from worlds.calendar import MINUTE
from worlds.directory import Directory
from worlds.models import Node, Turn, World
from worlds.services import nodes, scenes, worlds
from worlds.turns import Draft

MINUTES_PER_ENTRY = 4
SIDES = {"for": "supporting_memory_ids", "against": "contradicting_memory_ids"}


def build_demo(*, owner: User) -> World:
    """Build the world. Most of its beliefs then form in the background."""
    script = tomllib.loads((files("worldream.demo") / "gannet-light.toml").read_text("utf-8"))
    ratings.read_ahead(
        (_body(entry) for scene in script["scenes"] for entry in scene["entries"]), "en"
    )
    return _build(script, owner)


def _body(entry: dict[str, Any]) -> str:
    return " ".join(entry["text"].split())


@transaction.atomic
def _build(script: dict[str, Any], owner: User) -> World:
    world = worlds.create_world(owner=owner, **script["world"])
    for node in script["nodes"]:
        nodes.create_node(world=world, **node)
    story = nodes.create_node(world=world, kind=Node.Kind.STORY, **script["story"])
    directory = Directory(simulation := world.main)
    _add_traits_and_skills(script["characters"], directory)
    memories: dict[str, UUID] = {}  # They are stored by the `key` that the script gives an entry.
    for scene in script["scenes"]:
        _set_states(scene.get("states", {}), directory)
        turns = _write_scene(scene, story, directory, owner)
        _set_states({slug: [] for slug in scene.get("states", {})}, directory)
        for lesson in scene.get("training", []):
            slug, name = lesson.pop("by"), lesson.pop("skill")
            skill = simulation.skills.get(character__slug=slug, name=name)
            practice.train(skill=skill, author=owner, **lesson)
        for entry, turn in zip(scene["entries"], turns, strict=True):
            if "key" in entry:
                memories[entry["key"]] = MemoryAtom.objects.get(event__turn=turn).pk
        if "beliefs" in scene:
            _propose_beliefs(scene["beliefs"], turns[-1], memories, owner)
    for written in script["secrets"]:
        secret = create_secret(simulation=simulation, text=written["text"])
        for key, kind in written["passages"].items():
            judge_passage(secret=secret, memory_id=memories[key], kind=kind)
    aging_runs.move_clock(simulation=simulation, to=world.calendar.parse(script["now"]))
    for slug, state in script["situations"].items():
        situations.set_situation(
            character=directory.resolve(slug),
            simulation=simulation,
            situation=state["text"],
            place=directory.resolve(state["place"]),
            company=list(map(directory.resolve, state["with"])),
        )
    return world


def _add_traits_and_skills(characters: dict[str, Any], directory: Directory) -> None:
    simulation = directory.simulation
    for slug, sheet in characters.items():
        character = directory.resolve(slug)
        set_traits(character=character, simulation=simulation, **sheet["traits"])
        for skill in sheet.get("skills", []):
            named = {name: directory.resolve(skill[name]) for name in NODE_FIELDS if name in skill}
            if "started" in skill:
                skill["started"] = simulation.world.calendar.parse(skill["started"])
            records.add_skill(character=character, simulation=simulation, **skill | named)
        for condition in sheet.get("conditions", []):
            records.add_condition(character=character, simulation=simulation, **condition)


def _set_states(by_slug: dict[str, list[str]], directory: Directory) -> None:
    for slug, states in by_slug.items():
        character = directory.resolve(slug)
        set_traits(character=character, simulation=directory.simulation, states=states)


def _write_scene(
    scene: dict[str, Any], story: Node, directory: Directory, author: User
) -> list[Turn]:
    simulation, find = directory.simulation, directory.resolve
    place, cast = find(scene["place"]), list(map(find, scene["cast"]))
    scenes.set_scene(simulation=simulation, story=story, name=scene["name"], place=place, cast=cast)
    start = simulation.world.calendar.parse(scene["time"])
    drafts = [
        Draft(
            body=_body(entry),
            type=entry.get("type"),
            speaker=find(entry["by"]) if "by" in entry else None,
            witnesses=list(map(find, entry["only"])) if "only" in entry else None,
            story_time=start + number * MINUTES_PER_ENTRY * MINUTE,
            event_type=entry.get("how", ""),
            importance=entry.get("importance"),
        )
        for number, entry in enumerate(scene["entries"])
    ]
    return write_entries(simulation=simulation, story=story, drafts=drafts, author=author).turns


def _propose_beliefs(
    beliefs: list[dict[str, Any]], turn: Turn, memories: dict[str, UUID], author: User
) -> None:
    """Propose the characters' beliefs, as a game would."""
    asked = [
        {name: value for name, value in belief.items() if name not in SIDES}
        | {side: [memories[key] for key in belief.get(name, [])] for name, side in SIDES.items()}
        for belief in beliefs
    ]
    for outcome in propose(turn=turn, asked=asked, author=author):
        if isinstance(outcome, Refusal):
            raise outcome
