"""Keeps memories in step with the nodes that they speak of."""

import re
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, Left, Substr
from django.db.models.lookups import Exact
from django.dispatch import receiver

from core.batches import in_batches
from core.models import User
from core.text.language import CODES, LETTER
from memories.changes import Changes, for_change, touch_holders
from memories.models import Event, MemoryAtom, Remembrance
from memories.recall import cache
from memories.rewording import speech
from memories.services.embedding import owe_embedding
from memories.services.erasure import announce_removal
from memories.signals import Cause
from memories.vocabulary import Tier
from worlds import signals
from worlds.models import Node, Simulation, World


@receiver(signals.node_renamed)
def rename_speaker(node: Node, old_title: str, **kwargs: Any) -> None:
    lines = MemoryAtom.objects.filter(speaker=node)
    holders = Remembrance.objects.filter(atom__speaker=node)
    renamings = {(speech(old_title, "", code), speech(node.title, "", code)) for code in CODES}
    for old, new in renamings:
        _swap_beginning(lines, "summary", old, new, embedder="", embedding=None)
        _swap_beginning(holders, "gist", old, new)
        _swap_beginning(holders, "wording", old, new, embedder="", embedding=None)
    touch_holders(holders)
    _rename_in_meanings(node, old_title)
    for simulation in node.world.simulations.filter(atoms__speaker=node).distinct():
        owe_embedding(simulation, user=None)


@receiver(signals.node_deleting)
def let_go_of_node(node: Node, author: User | None, **kwargs: Any) -> None:
    announce_removal(
        Remembrance.objects.filter(Q(character=node) | Q(turn__story=node)),
        Cause.RETCONNED,
        author=author,
    )
    about = Q(atom__involved=node) | Q(atom__place=node) | Q(atom__speaker=node)
    touch_holders(Remembrance.objects.filter(about))
    # What only this character remembered goes too.
    others = Remembrance.objects.filter(simulation__world=node.world).exclude(character=node)
    held = Event.objects.filter(atoms__remembrances__character=node)
    held.exclude(pk__in=others.values("atom__event")).delete()


@receiver(signals.simulations_deleting)
def drop_indexes(simulations: list[Simulation], **kwargs: Any) -> None:
    ids = {simulation.pk for simulation in simulations}
    transaction.on_commit(lambda: cache.drop(ids))


@receiver(signals.calendar_changed)
def move_deadlines(world: World, **kwargs: Any) -> None:
    """Three months are another length now. What that makes due goes at the next aging."""
    for simulation in world.simulations.all():
        changes, held = Changes(simulation), simulation.remembrances.filter(tier=Tier.MEDIUM)
        for some in in_batches(list(held.exclude(due_at=None).values_list("pk", flat=True))):
            for memory in for_change(Remembrance.objects.filter(pk__in=some)):
                changes.include(memory)
            changes.save()


def _rename_in_meanings(node: Node, old_title: str) -> None:
    old = re.compile(rf"(?<!{LETTER}){re.escape(old_title)}(?!{LETTER})")
    about = Remembrance.objects.filter(Q(atom__place=node) | Q(atom__in=node.involving_atoms.all()))
    naming = about.filter(Q(context__contains=old_title) | Q(effects__contains=old_title))
    for pk, *texts in list(naming.values_list("pk", "context", "effects")):
        context, effects = (old.sub(lambda _name: node.title, text) for text in texts)
        Remembrance.objects.filter(pk=pk).update(context=context, effects=effects)
    touch_holders(about)


def _swap_beginning(rows: QuerySet[Any], field: str, old: str, new: str, **also: Any) -> None:
    renamed = Concat(Value(new), Substr(F(field), len(old) + 1), output_field=TextField())
    rows.filter(Exact(Left(field, len(old)), old)).update(**{field: renamed}, **also)
