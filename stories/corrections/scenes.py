"""Corrects who was there in a scene that has been written already."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from core.errors import Invalid
from core.models import User
from core.transactions import reload
from stories.corrections.audiences import private_entries
from stories.corrections.revisions import revise_entries
from worlds.directory import require_visible
from worlds.models import EventType, Node, Scene, Staging, Turn
from worlds.turns import with_people


class Recast(NamedTuple):
    changed: int  # This many entries have other witnesses now.
    withheld: int  # This many were kept from an added character, as they are private.
    still_spoken: int  # A removed character speaks this many, and so stays their witness.


def witness_shares(scene: Scene) -> dict[UUID, float]:
    """Return, for the id of each witness in a scene, the share of its entries that they witness."""
    entries = _entries_of(scene)
    links, total = Turn.witnesses.through.objects.filter(turn__in=entries), entries.count()
    return {pk: count / total for pk, count in links.values_list("node").annotate(Count("pk"))}


@transaction.atomic
def set_scene_witnesses(
    *,
    scene: Scene,
    add: Sequence[Node] = (),
    remove: Sequence[Node] = (),
    author: User | None = None,
) -> Recast:
    """Add witnesses to a scene's entries, except to the private ones, and remove others."""
    simulation = scene.simulation
    simulation.lock()
    reload(scene, "name")
    require_visible(simulation, add, field="add", kind=Node.Kind.CHARACTER)
    require_visible(simulation, remove, field="remove", kind=Node.Kind.CHARACTER)
    if both := [node for node in add if node in remove]:
        raise Invalid(_("Either add or remove %s.") % both[0], field="remove")
    turns = list(with_people(_entries_of(scene)))
    audiences = [set(turn.witnesses.all()) for turn in turns]
    edits, withheld = {}, 0
    for turn, heard, is_few in zip(turns, audiences, private_entries(audiences), strict=True):
        is_private = is_few or turn.is_private or turn.event_type == EventType.DREAMED
        joining = [node for node in add if node not in heard]
        withheld += is_private and bool(joining)
        joining = [] if is_private else joining
        if joining or heard.intersection(remove) - {turn.speaker}:
            staying = [node for node in turn.witnesses.all() if node not in remove]
            edits[turn.pk] = {"witnesses": [*staying, *joining]}
    revise_entries(simulation=simulation, edits=edits, author=author)
    _update_cast(scene, add, remove)
    return Recast(len(edits), withheld, sum(turn.speaker in remove for turn in turns))


def _entries_of(scene: Scene) -> QuerySet[Turn]:
    return scene.turns.exclude(type=Turn.Type.NOTE)


def _update_cast(scene: Scene, add: Sequence[Node], remove: Sequence[Node]) -> None:
    """Correct the cast that further entries take, and that a rewind would restore."""
    scene.cast.remove(*remove)
    scene.cast.add(*add)
    Staging.cast.through.objects.filter(staging__scene=scene, node__in=remove).delete()
    if latest := scene.stagings.last():
        latest.cast.add(*add)
