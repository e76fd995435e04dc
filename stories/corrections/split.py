"""Splits a character who is really two people."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from analysis.text.words import normal_form
from core.errors import Conflict, Invalid
from core.models import User
from memories.changes import touch_holders
from memories.models import Telling
from memories.services import lore
from memories.services.erasure import announce_removal
from memories.signals import Cause
from stories import signals
from stories.corrections.characters import locked_character, simulations_with
from stories.corrections.revisions import naming, replacing, revise_entries
from stories.corrections.split_rules import Named, narration_in, owners
from worlds.directory import Directory
from worlds.models import Node, Scene, Simulation, Staging, Turn
from worlds.services.nodes import create_node, update_node
from worlds.turns import with_people


class Split(NamedTuple):
    character: Node  # This is the new one.
    moved: int  # This many entries went to them, in all simulations.
    unclear: int  # This many stayed where they were, because the text does not decide.


@transaction.atomic
def split_character(
    *,
    character: Node,
    names: Sequence[str] = (),
    scenes: Sequence[Scene] = (),
    title: str = "",
    author: User | None = None,
    within: Simulation | None = None,
) -> Split:
    """Make a new character of some of a character's names, and give them their entries.

    They are called `title`, or else by the first of `names`. They get all of `scenes`, also in
    forks, and elsewhere the entries that `split_rules` finds to be theirs.
    """
    old = locked_character(character, within=within)
    if any(scene.simulation.world_id != old.world_id for scene in scenes):
        raise Invalid(_("This story has no such scene."), field="scenes")
    source, simulations = copy(old), simulations_with(old)
    staying, leaving = _divide_names(old, names, one_line(title), simulations)
    update_node(node=old, title=staying[0], aliases=staying[1:])
    new = _create_beside(old, leaving)
    chosen, moved, unclear = {(scene.story_id, scene.name) for scene in scenes}, 0, 0
    for simulation in simulations:
        found = _owners_of_entries(simulation, old, new, chosen)
        _move_entries(simulation, old, new, found, author)
        moved += sum(owner == Named.NEW for owner in found.values())
        unclear += sum(owner not in (Named.NEW, Named.OLD) for owner in found.values())
        _recast_scenes(simulation, old, new, found, chosen)
        _follow_names_in_manual_memories(simulation, old, new)
    signals.character_split.send(Node, old=old, new=new)
    signals.character_corrected.send(Node, node=old, sources=[source])
    return Split(new, moved, unclear)


def _divide_names(
    old: Node, names: Sequence[str], title: str, simulations: list[Simulation]
) -> tuple[list[str], list[str]]:
    """Return the names that stay and those that leave, each with the title first."""
    own = {_key(name): name for name in reversed([old.title, *old.aliases])}
    if unknown := [name for name in names if _key(name) not in own]:
        detail = _("%(character)s is not called %(name)s.")
        raise Invalid(detail % {"character": old, "name": unknown[0]}, field="names")
    wanted = [title, *names] if title else names
    leaving = {_key(name): own.get(_key(name), name) for name in wanted}
    if not leaving:
        raise Invalid(_("Choose a name for the new character."), field="names")
    if not (staying := [name for name in (old.title, *old.aliases) if _key(name) not in leaving]):
        raise Invalid(_("Leave %s at least one name.") % old, field="names")
    if title and any(Directory(run).names.lookup(title) not in (None, old) for run in simulations):
        raise Conflict(_("%s is already taken in this world.") % title, field="title")
    return staying, list(leaving.values())


def _key(name: str) -> str:
    return normal_form(name) or name


def _create_beside(old: Node, names: list[str]) -> Node:
    """Create a character who exists in the same simulations."""
    details: dict[str, Any] = {"simulation": old.simulation, "aliases": names[1:]}
    new = create_node(world=old.world, kind=Node.Kind.CHARACTER, title=names[0], **details)
    new.forks.set(forks := list(old.forks.all()))
    for fork in forks:
        lore.teach(fork, None, [new])
    return new


def _owners_of_entries(
    simulation: Simulation, old: Node, new: Node, chosen: Collection[tuple[UUID, str]]
) -> dict[Turn, Named]:
    names, sides = Directory(simulation).names, {old: Named.OLD, new: Named.NEW}

    def named_in(text: str) -> Named:
        return Named(sum(sides[node].value for node in sides.keys() & names.things_in(text)))

    by_scene = defaultdict(list)
    for turn in with_people(simulation.turns.filter(witnesses=old)):
        by_scene[turn.scene].append(turn)
    found: dict[Turn, Named] = {}
    for scene, turns in by_scene.items():
        if (scene.story_id, scene.name) in chosen:
            found |= dict.fromkeys(turns, Named.NEW)
            continue
        narrated = [named_in(_narration_of(turn)) for turn in turns]
        spoken = [named_in(t.body if t.speaker != old and t.makes_memory else "") for t in turns]
        found |= dict(zip(turns, owners(narrated, spoken), strict=True))
    return found


def _narration_of(turn: Turn) -> str:
    is_note, is_dialog = turn.type == Turn.Type.NOTE, turn.type == Turn.Type.DIALOG
    return "" if is_note else narration_in(turn.body, is_dialog=is_dialog)


def _move_entries(
    simulation: Simulation, old: Node, new: Node, found: dict[Turn, Named], author: User | None
) -> None:
    """Move the memories themselves first, so that the author's changes to them go along."""
    moving = [turn for turn, owner in found.items() if owner == Named.NEW]
    memories = simulation.remembrances.filter(character=old, turn__in=moving)
    announce_removal(memories, Cause.REASSIGNED, author=author, with_tellings=False)
    simulation.conflicts.filter(
        Q(first_memory__in=memories) | Q(second_memory__in=memories)
    ).delete()
    memories.update(character=new)
    # What someone passed on stays said, even if the memory has turned out to be another's.
    tellings = Telling.objects.filter(turn__simulation=simulation, source__character=new)
    tellings.update(source=None)
    about = naming(old) | Q(body__contains=new.title)
    edits: dict[UUID, dict[str, Any]] = {
        pk: {} for pk in simulation.turns.filter(about).values_list("pk", flat=True)
    }
    edits |= {turn.pk: replacing(turn, old, new) for turn in moving}
    revise_entries(simulation=simulation, edits=edits, author=author)


def _recast_scenes(
    simulation: Simulation,
    old: Node,
    new: Node,
    found: dict[Turn, Named],
    chosen: Collection[tuple[UUID, str]],
) -> None:
    """Put the new character in the cast of each scene that is wholly theirs."""
    shared = {turn.scene_id for turn, owner in found.items() if owner != Named.NEW}
    theirs = {turn.scene_id for turn in found} - shared
    scenes = [
        s for s in simulation.scenes.all() if s.pk in theirs or (s.story_id, s.name) in chosen
    ]
    Scene.cast.through.objects.filter(scene__in=scenes, node=old).update(node=new)
    Staging.cast.through.objects.filter(staging__scene__in=scenes, node=old).update(node=new)


def _follow_names_in_manual_memories(simulation: Simulation, old: Node, new: Node) -> None:
    names = Directory(simulation).names
    for atom in old.involving_atoms.filter(simulation=simulation, event__turn=None):
        if new in (named := names.things_in(atom.summary)):
            atom.involved.add(new)
            atom.involved.remove(*{old} - set(named))
            touch_holders(atom.remembrances.all())
