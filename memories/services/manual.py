"""Builds the parts of a memory that is written by hand. The caller holds the lock."""

from collections.abc import Sequence
from typing import Any

from analysis.tags import normal_tags
from analysis.text.language_detection import detect
from analysis.text.particulars import keywords as find_keywords
from core.errors import validate
from memories import analyses, ratings
from memories.changes import Changes
from memories.constants import Tier
from memories.models import Event, MemoryAtom, Remembrance
from memories.services.ingest import initial_values
from worlds.directory import Directory, require_visible
from worlds.models import EventType, Node


def new_atom(
    changes: Changes,
    summary: str,
    *,
    event: str = "",
    keywords: Sequence[str] | None = None,
    story_time: int | None = None,
    place: Node | None = None,
    involved: Sequence[Node] | None = None,
) -> MemoryAtom:
    simulation, directory = changes.simulation, changes.directory
    time = simulation.present if story_time is None else story_time
    happening = Event.objects.create(
        simulation=simulation,
        sequence=simulation.last_sequence,
        story_time=time,
        is_timed=story_time is not None,
        text=event or summary,
    )
    keywords = keywords_of(summary, directory) if keywords is None else list(keywords)
    rated = ratings.fields_for(ratings.at_hand(summary, directory.language), of_entry=False)
    atom = MemoryAtom(
        simulation=simulation, event=happening, summary=summary, keywords=keywords, **rated
    )
    analyses.attach([atom], directory)
    involved = named_in(summary, directory) if involved is None else involved
    set_circumstances(atom, {"place": place, "involved": involved})
    return atom


def new_remembrance(
    changes: Changes,
    atom: MemoryAtom,
    character: Node,
    *,
    tier: str = Tier.SHORT,
    importance: int = 5,
    emotional_weight: int | None = None,
    event_type: str = EventType.EXPERIENCED,
    **fields: Any,
) -> Remembrance:
    simulation = changes.simulation
    require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    require_visible(simulation, [fields.get("told_by")], field="told_by", kind=Node.Kind.CHARACTER)
    weight = importance if emotional_weight is None else emotional_weight
    memory = Remembrance(
        simulation=simulation,
        character=character,
        atom=atom,
        sequence=atom.event.sequence,
        learned_at=atom.event.story_time,
        tier=str(tier),
        **initial_values(
            EventType.TOLD if fields.get("told_by") else event_type, importance, weight
        )
        | with_normal_tags(fields),
    )
    validate(memory)
    for name, value in changes.reworder.meaning(memory, Tier(tier)).items():
        setattr(memory, name, getattr(memory, name) or value)
    changes.include(memory)
    return memory


def copy_remembrance(
    changes: Changes, atom: MemoryAtom, character: Node, original: Remembrance | None, **fields: Any
) -> Remembrance:
    """Give a character a remembrance with the values that another one began with."""
    alike = ("tier", "importance", "emotional_weight", "tags", "event_type", "is_standing")
    copied = {name: getattr(original, name) for name in alike} if original else {}
    for step in reversed(original.transitions.all()) if original and original.pk else ():
        copied |= {name: value for name, value in step.before.items() if name in alike}
    return new_remembrance(changes, atom, character, **copied | fields)


def let_narrators_know(changes: Changes, atom: MemoryAtom, held: Sequence[Remembrance]) -> None:
    for narrator in set(changes.directory.narrators) - {memory.character for memory in held}:
        copy_remembrance(changes, atom, narrator, held[0] if held else None, via_narrator=True)


def set_circumstances(atom: MemoryAtom, given: dict[str, Any]) -> None:
    require_visible(atom.simulation, [given.get("place")], field="location", kind=Node.Kind.PLACE)
    require_visible(atom.simulation, given.get("involved", []), field="involved")
    if "place" in given:
        atom.place = given["place"]
        atom.save()
    if "involved" in given:
        atom.involved.set(given["involved"])
        atom.__dict__.pop("about", None)


def keywords_of(text: str, directory: Directory) -> list[str]:
    spelled_out = directory.spell_out(text)
    return find_keywords(spelled_out, detect(spelled_out, directory.simulation.world.language))


def named_in(text: str, directory: Directory) -> list[Node]:
    return [node for node in directory.names.things_in(text) if node.kind != Node.Kind.PLACE]


def with_normal_tags(fields: dict[str, Any]) -> dict[str, Any]:
    return {**fields, "tags": normal_tags(fields["tags"])} if "tags" in fields else fields
