"""Keeps memories in step with the nodes that they speak of."""

from typing import Any

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat, Left, Substr
from django.db.models.lookups import Exact
from django.dispatch import receiver

from analysis.text.language import CODES
from core.batches import in_batches
from core.models import User
from memories.attribution import renamer, speech
from memories.changes import Changes, for_change, touch_holders
from memories.constants import Tier
from memories.models import Event, MemoryAtom, Remembrance, Statement
from memories.recall import cache
from memories.services import lore, narrators
from memories.services.erasure import announce_removal
from memories.services.reading import enqueue_model_work
from memories.signals import Cause, statement_reworded
from worlds import signals
from worlds.models import Node, Simulation, World


@receiver(signals.node_renamed)
def rename_speaker(node: Node, old_title: str, **kwargs: Any) -> None:
    lines = MemoryAtom.objects.filter(speaker=node)
    holders = Remembrance.objects.filter(atom__speaker=node)
    renamings = {(speech(old_title, "", code), speech(node.title, "", code)) for code in CODES}
    for old, new in renamings:
        _replace_prefix(lines, "summary", old, new, embedder="", embedding=None)
        _replace_prefix(holders, "gist", old, new)
        _replace_prefix(holders, "wording", old, new, embedder="", embedding=None)
    touch_holders(holders)
    _rename_in_context_and_effects(node, old_title)
    _rename_in_statements(node, old_title)
    for simulation in node.world.simulations.filter(atoms__speaker=node).distinct():
        enqueue_model_work(simulation, user=None)


@receiver(signals.node_deleting)
def remove_memories_of_node(node: Node, author: User | None, **kwargs: Any) -> None:
    rows = Remembrance.objects.filter(Q(character=node) | Q(turn__story=node))
    # Others keep what a character told them.
    announce_removal(rows, Cause.RETCONNED, author=author, with_tellings=not node.is_character)
    about = Q(atom__involved=node) | Q(atom__place=node) | Q(atom__speaker=node) | Q(told_by=node)
    touch_holders(Remembrance.objects.filter(about))
    # What only this character remembered goes too.
    others = Remembrance.objects.filter(simulation__world=node.world).exclude(character=node)
    theirs = Remembrance.objects.filter(character=node, via_narrator=False, is_standing=False)
    held = Event.objects.filter(pk__in=theirs.values("atom__event"))
    alone = held.exclude(pk__in=others.filter(via_narrator=False).values("atom__event"))
    announce_removal(others.filter(atom__event__in=alone), Cause.RETCONNED, author=author)
    retold = Statement.objects.filter(event__in=alone).exclude(atom__event__in=alone)
    retold.update(event=Subquery(MemoryAtom.objects.filter(pk=OuterRef("atom")).values("event")))
    alone.delete()


@receiver(signals.simulations_deleting)
def drop_indexes(simulations: list[Simulation], **kwargs: Any) -> None:
    ids = {simulation.pk for simulation in simulations}
    transaction.on_commit(lambda: cache.drop(ids))


@receiver(signals.node_created)
def give_initial_memories(node: Node, **kwargs: Any) -> None:
    for simulation in _simulations_with(node) if node.is_character else ():
        lore.teach(simulation, None, [node])
        if node.is_narrator:
            narrators.grant_memories(node, simulation)


@receiver(signals.narrator_changed)
def update_narrator_memories(node: Node, **kwargs: Any) -> None:
    for simulation in _simulations_with(node):
        update = narrators.grant_memories if node.is_narrator else narrators.revoke_memories
        update(node, simulation)


@receiver(signals.faction_joined)
def teach_lore(
    simulation: Simulation, faction: Node, characters: list[Node], **kwargs: Any
) -> None:
    lore.teach(simulation, faction, characters)


@receiver(signals.calendar_changed)
def recompute_deadlines(world: World, **kwargs: Any) -> None:
    """Recompute deadlines for the new length of months. What falls due goes at the next aging."""
    for simulation in world.simulations.all():
        changes, held = Changes(simulation), simulation.remembrances.filter(tier=Tier.MEDIUM)
        for batch in in_batches(list(held.exclude(due_at=None).values_list("pk", flat=True))):
            for memory in for_change(Remembrance.objects.filter(pk__in=batch)):
                changes.include(memory)
            changes.save()


def _simulations_with(node: Node) -> list[Simulation]:
    simulations = Simulation.objects.filter(world=node.world_id).select_related("world")
    return [simulation for simulation in simulations if simulation.has_node(node.pk)]


def _rename_in_context_and_effects(node: Node, old_title: str) -> None:
    renamed = renamer(node, old_title)
    about = Remembrance.objects.filter(Q(atom__place=node) | Q(atom__in=node.involving_atoms.all()))
    naming = about.filter(Q(context__contains=old_title) | Q(effects__contains=old_title))
    for pk, *texts in list(naming.values_list("pk", "context", "effects")):
        context, effects = map(renamed, texts)
        Remembrance.objects.filter(pk=pk).update(context=context, effects=effects)
    touch_holders(about)


def _rename_in_statements(node: Node, old_title: str) -> None:
    renamed = renamer(node, old_title)
    naming = Statement.objects.filter(simulation__world=node.world, text__contains=old_title)
    for statement in naming.filter(
        Q(subject=node) | Q(atom__in=node.involving_atoms.all()) | Q(mentioned=node)
    ):
        old_text, statement.text = statement.text, renamed(statement.text)
        statement.save(update_fields=["text"])
        statement_reworded.send(Statement, statement=statement, old_text=old_text)


def _replace_prefix(rows: QuerySet[Any], field: str, old: str, new: str, **also: Any) -> None:
    renamed = Concat(Value(new), Substr(F(field), len(old) + 1), output_field=TextField())
    rows.filter(Exact(Left(field, len(old)), old)).update(**{field: renamed}, **also)
