"""Takes back what an import made. What others have built on since then stays."""

from collections.abc import Iterator

from django.db import transaction

from core.storage import forget_deleted_pages
from core.text.words import digest
from memories.models import Remembrance
from memories.recall import cache
from memories.services.erasure import announce_removal
from memories.signals import Cause
from profiles import suggestions
from relations.companions import relationship_with
from relations.services import conversations
from worldream.models import Card, Import, ImportStep
from worldream.play import entries
from worlds.models import Node, Simulation, Turn
from worlds.services.nodes import delete_node, update_node
from worlds.services.worlds import delete_world


def undo(source: Import) -> Iterator[None]:
    """The latest step first, each in a transaction of its own. It yields after each."""
    suggestions.withdraw(user=source.user, origin=f"import:{source.pk}")
    with transaction.atomic():
        saved = source.steps.filter(kind="conversations")
        if ids := [int(pk) for step in saved for pk in step.ids]:
            conversations.delete_conversations(relationship=relationship_with(source.user), ids=ids)
        saved.delete()
    while (simulation := source.simulation) is not None:
        with transaction.atomic():
            simulation.lock()
            if (step := source.steps.last()) is None:
                break
            _take_back(step, source, simulation)
            step.delete()
        yield
    if source.simulation:
        cache.drop({source.simulation.pk})
    forget_deleted_pages()


def _take_back(step: ImportStep, source: Import, simulation: Simulation) -> None:
    nodes, user = simulation.world.nodes, source.user
    match step.kind:
        case "entries":
            rows = Turn.objects.filter(pk__in=step.ids)
            scenes = set(rows.values_list("scene", flat=True))
            entries.delete_entries(simulation=simulation, entries=rows, author=user)
            simulation.scenes.filter(pk__in=scenes, turns=None, stagings=None).delete()
        case "lore" | "memories":
            announce_removal(
                Remembrance.objects.filter(atom__in=step.ids), Cause.RETCONNED, author=user
            )
            simulation.events.filter(atoms__in=step.ids).delete()
        case "cards":
            Card.objects.filter(node__in=step.ids).delete()
            for node in nodes.filter(pk__in=step.ids):
                update_node(node=node, has_portrait=False)
        case "details":
            _strip(nodes.filter(pk=step.ids[0]).first(), *step.ids[1:])
        case "nodes" | "stories":
            for node in filter(_is_unused, nodes.filter(pk__in=step.ids)):
                delete_node(node=node, author=user)
        case kind if kind == "archive" or not (nodes.exists() or simulation.atoms.exists()):
            source.simulation = None
            source.save(update_fields=["simulation"])
            delete_world(world=simulation.world)


def _strip(node: Node | None, aliases: list[str], described: str) -> None:
    if node:
        description = "" if digest(node.description) == described else node.description
        kept = [alias for alias in node.aliases if alias not in aliases]
        update_node(node=node, aliases=kept, description=description)


def _is_unused(node: Node) -> bool:
    own = node.remembrances.exclude(is_standing=True, atom__lore__isnull=False)
    uses = [
        node.turns,
        node.witnessed_turns,
        node.claims,
        node.claims_about,
        node.skills,
        node.involving_atoms,
    ]
    return not (own.exists() or any(rows.exists() for rows in uses))
