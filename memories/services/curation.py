"""What an author does to one character's memories by hand."""

import copy
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from core import limits
from core.errors import Conflict, Invalid, NotFound, validate
from core.models import User
from core.text.language import detect
from memories import extraction
from memories.changes import Changes, for_change, forgotten, pinned, touch_holders
from memories.knowledge import Viewpoint, known
from memories.models import Event, MemoryAtom, Remembrance, Transition
from memories.services.embedding import owe_embedding
from memories.services.forming import hold
from memories.vocabulary import State, Tier, normal_tags
from worlds.directory import require_visible
from worlds.models import EventType, Node, Simulation

Kind = Transition.Kind
OWN_FIELDS = {
    "importance",
    "emotional_weight",
    "tags",
    "context",
    "category",
    "triggers",
    "effects",
}


@transaction.atomic
def add_memory(
    *,
    character: Node,
    simulation: Simulation,
    content: str,
    author: User | None = None,
    tier: str = Tier.SHORT,
    importance: int = 5,
    emotional_weight: int | None = None,
    story_time: int | None = None,
    event_type: str = EventType.EXPERIENCED,
    place: Node | None = None,
    involved: Sequence[Node] | None = None,
    links: Sequence[UUID] = (),
    **fields: Any,
) -> Remembrance:
    """The text stays as written, in any tier. `involved` defaults to whom the text names."""
    simulation.lock()
    changes = Changes(simulation)
    directory = changes.reworder.directory
    _require_text(content, "content")
    require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    require_visible(simulation, [fields.get("told_by")], field="told_by", kind=Node.Kind.CHARACTER)
    if involved is None:
        named = (mention.thing for mention in directory.names.mentions(content))
        involved = [node for node in named if node.kind != Node.Kind.PLACE]

    time = simulation.present if story_time is None else story_time
    event = Event.objects.create(simulation=simulation, story_time=time, text=content)
    spelled_out = directory.spell_out(content)
    keywords = extraction.keywords(spelled_out, detect(spelled_out, simulation.world.language))
    atom = MemoryAtom(simulation=simulation, event=event, summary=content, keywords=keywords)
    _set_circumstances(atom, {"place": place, "involved": involved})

    weight = importance if emotional_weight is None else emotional_weight
    memory = Remembrance(
        simulation=simulation,
        character=character,
        atom=atom,
        sequence=simulation.last_sequence,
        learned_at=time,
        tier=str(tier),
        **hold(EventType.TOLD if fields.get("told_by") else event_type, importance, weight),
        **_tidied(fields),
    )
    validate(memory)
    for name, value in changes.reworder.meaning(memory, Tier(tier)).items():
        setattr(memory, name, getattr(memory, name) or value)
    changes.include(memory)
    changes.save()
    _link(memory, links)
    owe_embedding(simulation, user=author)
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
    """Edit, move or pin. Edits are `content`, `add_details`, `links`, `place`, `involved` and
    the remembrance's own fields."""
    memory, changes = _locked(memory)
    if memory.is_forgotten:
        raise Conflict(_("This memory is forgotten. Restore it first."), code="forgotten")
    overriding = _require_mutable(memory, override) if edits or move_to else False
    if "links" in edits:
        _link(memory, edits.pop("links"))
    if circumstances := {name: edits.pop(name) for name in ("place", "involved") if name in edits}:
        _revise_circumstances(memory, circumstances)
    if edits:
        values = _edited(memory, edits, changes)
        changes.by_hand(memory, Kind.EDITED, values, author=author, override=overriding)
        validate(memory)
    if move_to:
        _move(memory, move_to, changes, author)
    if pin is not None:
        kind, values = (Kind.PINNED, pinned()) if pin else (Kind.UNPINNED, {"pinned": False})
        changes.by_hand(memory, kind, values, author=author)
    changes.save()
    if memory.has_own_words and not memory.embedder:
        owe_embedding(memory.simulation, user=author)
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
    if reason not in Remembrance.Reason.values:
        raise Invalid(_("Use one of: %s.") % ", ".join(Remembrance.Reason.values), field="reason")
    if not memory.is_forgotten:
        overriding = _require_mutable(memory, override)
        changes.by_hand(
            memory, Kind.FORGOTTEN, forgotten(reason), author=author, override=overriding
        )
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
    """Whether the override was needed."""
    if memory.is_immutable and not override:
        detail = _("A long-term memory does not change, unless you override this.")
        raise Conflict(detail, code="immutable")
    return memory.is_immutable


def _require_text(text: str, field: str) -> None:
    if not text.strip() or len(text) > limits.TEXT:
        raise Invalid(_("Write from 1 to %d characters.") % limits.TEXT, field=field)


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    return {**fields, "tags": normal_tags(fields["tags"])} if "tags" in fields else fields


def _edited(memory: Remembrance, edits: dict[str, Any], changes: Changes) -> dict[str, Any]:
    if unknown := edits.keys() - OWN_FIELDS - {"content", "add_details"}:
        raise Invalid(_("This cannot be changed."), field=min(unknown))
    values = _tidied({name: edits[name] for name in edits.keys() & OWN_FIELDS})
    if edits.get("content", memory.text) not in (memory.text, memory.content):
        _require_text(edits["content"], "content")
        values |= {"wording": edits["content"], "gist": ""}
    if edits.get("add_details"):
        values["details"] = f"{memory.details}\n{edits['add_details']}".strip()
        _require_text(values["details"], "add_details")
    if memory.state == State.FADED and values.keys() & {"importance", "tags"}:
        values["state"] = State.HELD.value  # time judges it anew
    # What was derived follows the edit. What the author wrote differs from it, and so stays.
    after = copy.copy(memory)
    for name, value in values.items():
        setattr(after, name, value)
    validate(after)
    derived, fresh = (changes.reworder.meaning(m, Tier(memory.tier)) for m in (memory, after))
    return {name: fresh[name] for name in fresh if getattr(memory, name) == derived[name]} | values


def _move(memory: Remembrance, move_to: str, changes: Changes, author: User | None) -> None:
    if move_to not in list(Tier) or Tier(move_to).depth <= Tier(memory.tier).depth:
        raise Invalid(_("A memory moves forward only: short, medium, long."), field="move_to")
    values = {**changes.reworder.entering(memory, Tier(move_to)), "state": State.HELD.value}
    kind = Kind.ENGRAVED if move_to == Tier.LONG else Kind.COMPRESSED
    changes.by_hand(memory, kind, values, author=author)


def _link(memory: Remembrance, memory_ids: Sequence[UUID]) -> None:
    others = known(Viewpoint(memory.character, memory.simulation)).exclude(pk=memory.pk)
    linked = list(others.filter(atom__in=memory_ids).values_list("pk", flat=True))
    if len(linked) != len(set(memory_ids)):
        detail = _("Link only to other memories that this character holds.")
        raise Invalid(detail, field="linked_memories")
    memory.links.set(linked)


def _revise_circumstances(memory: Remembrance, circumstances: dict[str, Any]) -> None:
    if memory.turn_id or memory.atom.remembrances.count() > 1:
        detail = _("The place and the people are the same for all who remember it. Edit the entry.")
        raise Conflict(detail, code="shared_memory")
    _set_circumstances(memory.atom, circumstances)
    touch_holders(memory.atom.remembrances.all())
    memory.revision += 1


def _set_circumstances(atom: MemoryAtom, given: dict[str, Any]) -> None:
    require_visible(atom.simulation, [given.get("place")], field="location", kind=Node.Kind.PLACE)
    require_visible(atom.simulation, given.get("involved", []), field="involved")
    if "place" in given:
        atom.place = given["place"]
        atom.save()
    if "involved" in given:
        atom.involved.set(given["involved"])
