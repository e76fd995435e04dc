"""Takes back what an import made. What others have built on since then stays."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import ManyToOneRel, Q

from analysis.text.words import digest
from chats.models import TranscriptLine
from core.database import truncate_wal_on_commit
from memories.models import Mind, Remembrance
from memories.recall import cache
from memories.services.erasure import announce_removal
from memories.signals import Cause
from profiles import suggestions
from relations.companions import relationship_with
from relations.services import conversations
from stories import entries
from transfer.imports import chat_transcript
from transfer.models import Card, Import, ImportStep
from worlds.models import Node, Simulation, Turn
from worlds.services.nodes import delete_node, update_node
from worlds.services.worlds import delete_world, lock_world

USUAL = {
    (Mind, "character"): Q(situation="", place=None),
    (Remembrance, "character"): Q(atom__lore__isnull=False, atom__lore__faction=None),
}


def undo(source: Import) -> Iterator[None]:
    """Undo the steps, the latest first and each in its own transaction. Yield after each."""
    suggestions.withdraw(user=source.user, origin=f"import:{source.pk}")
    with transaction.atomic():
        saved = source.steps.filter(kind="conversations")
        if ids := [int(pk) for step in saved for pk in step.ids]:
            conversations.delete_conversations(relationship=relationship_with(source.user), ids=ids)
        saved.delete()
    while (simulation := source.simulation) is not None:
        with transaction.atomic():
            lock_world(simulation.world)
            simulation.lock()
            if (step := source.steps.last()) is None:
                break
            _take_back(step, source, simulation)
            step.delete()
        yield
    if source.simulation:
        cache.drop({source.simulation.pk})
    truncate_wal_on_commit()


def _take_back(step: ImportStep, source: Import, simulation: Simulation) -> None:
    nodes, user = simulation.world.nodes, source.user
    match step.kind:
        case "entries":
            rows = Turn.objects.filter(pk__in=step.ids)
            scenes = set(rows.values_list("scene", flat=True))
            entries.delete_entries(simulation=simulation, entries=rows, author=user)
            simulation.scenes.filter(pk__in=scenes, turns=None, stagings=None).delete()
        case "lines":
            chat_transcript.forget(TranscriptLine.objects.filter(pk__in=step.ids))
        case "lore" | "memories":
            memories = Remembrance.objects.filter(atom__in=step.ids)
            announce_removal(memories, Cause.RETCONNED, author=user)
            simulation.events.filter(atoms__in=step.ids).delete()
        case "cards":
            Card.objects.filter(node__in=step.ids).delete()
            for node in nodes.filter(pk__in=step.ids):
                update_node(node=node, has_portrait=False)
        case "details":
            _strip(nodes.filter(pk=step.ids[0]).first(), *step.ids[1:])
        case "nodes" | "stories":
            if (made := nodes.filter(pk__in=step.ids).first()) and _is_untouched(made, step.look):
                delete_node(node=made, author=user)
        case kind if kind == "archive" or not (nodes.exists() or simulation.atoms.exists()):
            source.simulation = None
            source.save(update_fields=["simulation"])
            delete_world(world=simulation.world)


def _strip(node: Node | None, aliases: list[str], described: str) -> None:
    if node:
        description = "" if digest(node.description) == described else node.description
        kept = [alias for alias in node.aliases if alias not in aliases]
        update_node(node=node, aliases=kept, description=description)


def look_of(node: Node) -> str:
    return digest(node.title, node.aliases, node.description, node.subtype, node.is_narrator)


def _is_untouched(node: Node, look: str) -> bool:
    """Tell whether a node is unedited, and has only a default mind and common knowledge."""
    for relation in Node._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            rows = relation.field.model._default_manager.filter(**{relation.field.name: node})
            usual = USUAL.get((relation.field.model, relation.field.name))
            if (rows.exclude(usual) if usual else rows).exists():
                return False
    return look_of(node) == look
