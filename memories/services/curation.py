"""The changes that an author makes by hand to one character's memories."""

import copy
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.words import normal_form
from core.errors import Conflict, Invalid, NotFound, require_editable, require_text, validate
from core.models import User
from memories.changes import Changes, assign, for_change, forgotten, pinned, touch_holders
from memories.constants import MemoryState, Tier
from memories.knowledge import Viewpoint, known, local_ids
from memories.models import Remembrance, Transition
from memories.services import manual
from memories.services.reading import enqueue_model_work
from memories.signals import Cause, announce_loss
from worlds.models import Node, Simulation

Kind = Transition.Kind
HOLD_FIELDS = {"confidence", "salience", "behavioral_relevance", "stance"}
MEANING_FIELDS = {"context", "category", "triggers", "effects"}
OWN_FIELDS = HOLD_FIELDS | MEANING_FIELDS | {"importance", "emotional_weight", "tags"}


@transaction.atomic
def add_memory(
    *,
    character: Node,
    simulation: Simulation,
    content: str,
    author: User | None = None,
    story_time: int | None = None,
    place: Node | None = None,
    involved: Sequence[Node] | None = None,
    links: Sequence[UUID] = (),
    **fields: Any,
) -> Remembrance:
    """Add a memory with its text as written, in any tier. `involved` defaults to whom it names."""
    simulation.lock()
    changes = Changes(simulation)
    require_text(content, "content")
    atom = manual.new_atom(changes, content, story_time=story_time, place=place, involved=involved)
    memory = manual.new_remembrance(changes, atom, character, **fields)
    manual.let_narrators_know(changes, atom, [memory])
    memory.linked = _update_links(memory, links, changes, author)
    changes.save()
    enqueue_model_work(simulation, user=author)
    return memory


@transaction.atomic
def revise_memory(
    *,
    memory: Remembrance,
    author: User | None = None,
    override: bool = False,
    move_to: str | None = None,
    pin: bool | None = None,
    **edits: Any,
) -> Remembrance:
    """Edit, move or pin. Edits are OWN_FIELDS, content, add_details, links, place and involved."""
    memory, changes = _locked(memory)
    if memory.is_forgotten:
        raise Conflict(_("This memory is forgotten. Restore it first."), code="forgotten")
    overriding = _require_mutable(memory, override) if edits or move_to else False
    is_shared_change = not edits.keys().isdisjoint({"links", "place", "involved"})
    links = {}
    if "links" in edits:
        links["linked"] = _update_links(memory, edits.pop("links"), changes, author)
    if circumstances := {name: edits.pop(name) for name in ("place", "involved") if name in edits}:
        _revise_circumstances(memory, circumstances)
    if edits or is_shared_change:
        values = _edited_values(memory, edits, changes) | links
        values |= {"is_unrated": False} if "importance" in edits else {}
        if normal_form(values.get("wording", memory.text)) != normal_form(memory.text):
            announce_loss(Remembrance.objects.filter(pk=memory.pk), Cause.REWORDED, author=author)
        changes.by_hand(
            memory, Kind.EDITED, values, author=author, override=overriding, always=is_shared_change
        )
        validate(memory)
    if move_to:
        _move_to_tier(memory, move_to, changes, author)
    if pin is not None:
        kind, values = (Kind.PINNED, pinned()) if pin else (Kind.UNPINNED, {"pinned": False})
        changes.by_hand(memory, kind, values, author=author)
    changes.save()
    if memory.has_own_words and not memory.embedder:
        enqueue_model_work(memory.simulation, user=author)
    return memory


@transaction.atomic
def forget_memory(
    *,
    memory: Remembrance,
    reason: str = Remembrance.Reason.MANUAL,
    author: User | None = None,
    override: bool = False,
) -> Remembrance:
    memory, changes = _locked(memory)
    if reason not in Remembrance.CHOSEN_REASONS:
        raise Invalid(_("Use one of: %s.") % ", ".join(Remembrance.CHOSEN_REASONS), field="reason")
    if not memory.is_forgotten:
        overriding = _require_mutable(memory, override)
        values = forgotten(reason)
        changes.by_hand(memory, Kind.FORGOTTEN, values, author=author, override=overriding)
        changes.save()
    return memory


@transaction.atomic
def restore_memory(*, memory: Remembrance, author: User | None = None) -> Remembrance:
    """Bring a memory back from the archive. It is pinned, or time would take it again at once."""
    memory, changes = _locked(memory)
    changes.by_hand(memory, Kind.RESTORED, pinned(), author=author)
    changes.save()
    return memory


def _locked(stale: Remembrance) -> tuple[Remembrance, Changes]:
    """Read the memory again under the lock, so that no other writer's change is written over."""
    stale.simulation.lock()
    if not (found := for_change(Remembrance.objects.filter(pk=stale.pk))):
        raise NotFound
    found[0].simulation = stale.simulation
    return found[0], Changes(stale.simulation)


def _require_mutable(memory: Remembrance, override: bool) -> bool:
    """Refuse to change a long-term memory without an override. Return whether it was needed."""
    if memory.is_immutable and not override:
        detail = _("A long-term memory does not change, unless you override this.")
        raise Conflict(detail, code="immutable")
    return memory.is_immutable


def _edited_values(memory: Remembrance, edits: dict[str, Any], changes: Changes) -> dict[str, Any]:
    require_editable(edits, OWN_FIELDS | {"content", "add_details"})
    values = manual.with_normal_tags({name: edits[name] for name in edits.keys() & OWN_FIELDS})
    if edits.get("content", memory.text) != memory.text:
        require_text(edits["content"], "content")
        texts, names = (memory.atom.summary, edits["content"]), changes.directory.names
        before, now = (set(names.things_in(text)) for text in texts)
        unnamed = sorted(node.pk.hex for node in before - now)
        values |= {"wording": edits["content"], "gist": "", "unnamed": unnamed}
    if edits.get("add_details"):
        values["details"] = f"{memory.details}\n{edits['add_details']}".strip()
        require_text(values["details"], "add_details")
    if memory.state == MemoryState.FADED and values.keys() & {"importance", "tags"}:
        values["state"] = MemoryState.HELD.value  # Aging will judge it again.
    # What was derived follows the edit. What the author wrote differs from it, and so stays.
    after = copy.copy(memory)
    assign(after, values)
    validate(after)
    derived = changes.reworder.meaning(memory, Tier(memory.tier))
    if after.triggers == derived.get("triggers"):
        after.triggers = []  # They came from the old text, and not from the author.
    fresh = changes.reworder.meaning(after, Tier(memory.tier))
    return {name: fresh[name] for name in fresh if getattr(memory, name) == derived[name]} | values


def _move_to_tier(memory: Remembrance, move_to: str, changes: Changes, author: User | None) -> None:
    if move_to not in list(Tier) or Tier(move_to).depth <= Tier(memory.tier).depth:
        raise Invalid(_("A memory moves forward only: short, medium, long."), field="move_to")
    values = {**changes.reworder.entering(memory, Tier(move_to)), "state": MemoryState.HELD.value}
    kind = Kind.ENGRAVED if move_to == Tier.LONG else Kind.COMPRESSED
    changes.by_hand(memory, kind, values, author=author)


def _update_links(
    memory: Remembrance, memory_ids: Sequence[UUID], changes: Changes, author: User | None
) -> list[str]:
    """Update the far end of each link, and return the new value for this memory's end."""
    if not (memory_ids or memory.linked):
        return []
    wanted, own = set(local_ids(memory.simulation, memory_ids)), str(memory.atom_id)
    viewpoint = Viewpoint(memory.character, memory.simulation)
    if known(viewpoint).filter(atom__in=wanted - {memory.atom_id}).count() != len(wanted):
        detail = _("Link only to other memories that this character holds.")
        raise Invalid(detail, field="linked_memories")
    theirs = memory.simulation.remembrances.filter(character=memory.character)
    for other in for_change(theirs.filter(atom__in=[*wanted, *memory.linked])):
        linked = [pk for pk in other.linked if pk != own] + [own] * (other.atom_id in wanted)
        if set(linked) != set(other.linked):
            changes.by_hand(other, Kind.EDITED, {"linked": linked}, author=author)
    return [str(pk) for pk in dict.fromkeys(local_ids(memory.simulation, memory_ids))]


def _revise_circumstances(memory: Remembrance, circumstances: dict[str, Any]) -> None:
    if memory.turn_id or memory.atom.remembrances.filter(via_narrator=False).count() > 1:
        detail = _("The place and the people are the same for all who remember it. Edit the entry.")
        raise Conflict(detail, code="shared_memory")
    manual.set_circumstances(memory.atom, circumstances)
    touch_holders(memory.atom.remembrances.all())
