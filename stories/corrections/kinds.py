"""Turns a character who is no person into a place or an object."""

from copy import copy
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import SET_NULL, Q
from django.utils.translation import gettext as _

from core import notifications
from core.errors import Conflict, Invalid
from core.models import User
from memories.changes import touch_holders
from memories.models import Event, Remembrance
from memories.services.erasure import announce_removal
from memories.signals import Cause
from stories import signals
from stories.corrections.characters import locked_character, simulations_with
from stories.corrections.references import references_to, rows_referring
from stories.corrections.revisions import naming, replacing, revise_entries
from worlds.models import Node, Simulation, Turn
from worlds.services.nodes import update_node
from worlds.turns import with_people

KINDS = (Node.Kind.PLACE, Node.Kind.OBJECT)
# These references suit a thing as well as a person. Every other one goes, as on deleting a node.
KEPT = {
    *("claims.Claim.subject", "claims.Proposal.subject", "memories.MemoryAtom_involved.node"),
    *("skills.Skill.learned_at", "skills.Skill.learned_from", "skills.Skill.teacher"),
    *("transfer.Card.node", "worlds.Node_forks.node"),
}


class Losses(NamedTuple):
    """What a character loses by becoming a thing, counted over all simulations."""

    lines: int
    witnessed: int
    memories: int
    beliefs: int
    skills: int


def losses_of(character: Node) -> Losses:
    return Losses(
        lines=Turn.objects.filter(speaker=character).count(),
        witnessed=character.witnessed_turns.count(),
        memories=character.remembrances.count(),
        beliefs=character.claims.count(),
        skills=character.skills.filter(is_removed=False).count(),
    )


def describe_losses(character: Node) -> str:
    text = _(
        "%(name)s stops speaking (entries: %(lines)d) and witnessing (entries: %(witnessed)d). "
        "Their memories (%(memories)d), beliefs (%(beliefs)d) and skills (%(skills)d) are deleted, "
        "with their traits, quests and relationships."
    )
    return text % {"name": character, **losses_of(character)._asdict()}


@transaction.atomic
def change_kind(
    *, character: Node, kind: str, author: User | None = None, within: Simulation | None = None
) -> Node:
    """Make a place or object of a character. Others keep its lines, and their beliefs about it."""
    node = locked_character(character, within=within)
    if kind not in KINDS:
        raise Invalid(_("Use one of: %s.") % ", ".join(KINDS), field="kind")
    if node.world.memberships.filter(character=node).exists():
        detail = _("A member plays %s. Give them another character first.") % node
        raise Conflict(detail, code="is_played")
    source = copy(node)
    Node.objects.filter(pk=node.pk).update(kind=kind)
    node.kind = kind
    node.claims.all().delete()
    _remove_memories(node, author)
    update_node(node=node, subtype="", is_narrator=False)
    for simulation in simulations_with(node):
        _leave_entries(simulation, node, author)
    touch_holders(Remembrance.objects.filter(atom__in=node.involving_atoms.all()))
    if kind == Node.Kind.PLACE:  # A memory is set in a place, and not about it.
        node.involving_atoms.filter(place=None).update(place=node)
        node.involving_atoms.clear()
    _drop_references(node)
    notifications.withdraw(subjects=[node.pk])
    signals.character_corrected.send(Node, node=node, sources=[source])
    return node


def _remove_memories(node: Node, author: User | None) -> None:
    """Delete its memories, and those added by hand that only it held. What it told stays told."""
    own = node.remembrances.filter(turn=None, via_narrator=False, atom__lore=None)
    others = Remembrance.objects.filter(atom__in=own.values("atom")).exclude(character=node)
    alone = own.exclude(atom__in=others.filter(via_narrator=False).values("atom"))
    events = list(alone.values_list("atom__event", flat=True))
    lost = Remembrance.objects.filter(Q(character=node) | Q(atom__event__in=events))
    announce_removal(lost, Cause.RETCONNED, author=author, with_tellings=False)
    lost.delete()
    Event.objects.filter(pk__in=events).delete()


def _leave_entries(simulation: Simulation, node: Node, author: User | None) -> None:
    about = simulation.turns.filter(naming(node)).values_list("pk", flat=True)
    edits: dict[UUID, dict[str, Any]] = {pk: {} for pk in about}
    for turn in with_people(simulation.turns.filter(witnesses=node)):
        edits[turn.pk] = replacing(turn, node, None)
    revise_entries(simulation=simulation, edits=edits, author=author)


def _drop_references(node: Node) -> None:
    for label, field in references_to(Node).items():
        if label in KEPT or field.name == "place":
            continue
        if field.remote_field.on_delete is SET_NULL:
            rows_referring(field, node).update(**{field.name: None})
        else:
            rows_referring(field, node).delete()
