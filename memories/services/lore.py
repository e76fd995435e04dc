"""Manages standing knowledge, which all present and later members of a faction or world have."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core.errors import require_text, validate
from core.models import User
from memories.changes import Changes, touch_holders
from memories.constants import Tier
from memories.models import Lore, Remembrance
from memories.services import manual
from memories.services.reading import enqueue_model_work
from worlds.directory import require_visible
from worlds.models import EventType, Node, Simulation
from worlds.services.factions import members_of

CONFIDENCE = 0.9  # Common knowledge is surer than what one person tells.


def lore_of(simulation: Simulation, faction: Node | None) -> QuerySet[Lore]:
    rows = simulation.lore.filter(faction=faction, withdrawn_after=None)
    return rows.select_related("atom__event", "faction").defer("atom__embedding")


@transaction.atomic
def add_lore(
    *,
    simulation: Simulation,
    content: str,
    faction: Node | None = None,
    importance: int = 5,
    keywords: Sequence[str] | None = None,
    author: User | None = None,
) -> Lore:
    simulation.lock()
    require_text(content, "content")
    require_visible(simulation, [faction], field="faction", kind=Node.Kind.FACTION)
    changes = Changes(simulation)
    atom = manual.new_atom(changes, content, keywords=keywords)
    lore = Lore(
        simulation=simulation, faction=faction, atom=atom, importance=importance, **simulation.stamp
    )
    validate(lore)
    lore.save()
    everyone = changes.directory.of_kind(Node.Kind.CHARACTER)
    knowing = members_of(simulation, faction) if faction else everyone
    for character in knowing:
        _new_remembrance(changes, lore, character)
    for narrator in set(changes.directory.narrators) - set(knowing):
        _new_remembrance(changes, lore, narrator).via_narrator = True
    changes.save()
    enqueue_model_work(simulation, user=author)
    return lore


@transaction.atomic
def withdraw(*, lore: Lore) -> None:
    """Stop newcomers from learning it. Those who know it keep it."""
    lore.simulation.lock()
    Lore.objects.filter(pk=lore.pk).update(withdrawn_after=lore.simulation.last_sequence)


def teach(simulation: Simulation, faction: Node | None, characters: Iterable[Node]) -> None:
    """Teach standing knowledge. A faction's is dated now, and common knowledge keeps its date."""
    if not (current_lore := list(lore_of(simulation, faction))):
        return
    changes = Changes(simulation)
    for character in characters:
        theirs = simulation.remembrances.filter(character=character, atom__lore__faction=faction)
        theirs = theirs.filter(atom__lore__isnull=False)
        held = set(theirs.values_list("atom", flat=True))
        theirs.update(via_narrator=False)
        touch_holders(theirs)
        for lore in (lore for lore in current_lore if lore.atom_id not in held):
            memory = _new_remembrance(changes, lore, character)
            if faction:
                memory.sequence, memory.learned_at = simulation.last_sequence, simulation.present
    changes.save()


def _new_remembrance(changes: Changes, lore: Lore, character: Node) -> Remembrance:
    fields: dict[str, Any] = {"tier": Tier.MEDIUM, "is_standing": True, "confidence": CONFIDENCE}
    fields |= {"importance": lore.importance, "event_type": EventType.TOLD}
    memory = manual.new_remembrance(changes, lore.atom, character, **fields)
    memory.told_by = lore.faction
    return memory
