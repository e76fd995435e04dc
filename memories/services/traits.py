from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.concepts import concept, name_key
from analysis.text.sentences import one_line
from core import limits
from core.errors import Invalid, require_editable, require_words, validate
from memories.changes import Changes, for_change, touch
from memories.knowledge import Viewpoint
from memories.models import Disposition
from memories.traits import CONDITIONS, Traits
from worlds.directory import require_visible
from worlds.models import Node, Simulation


@transaction.atomic
def set_traits(*, character: Node, simulation: Simulation, **given: Any) -> Traits:
    """Change any of the traits, or the `states`, from now on. What has happened stays."""
    simulation.lock()
    require_visible(simulation, [character], field="character", kind=Node.Kind.CHARACTER)
    before = asdict(Viewpoint(character, simulation).traits)
    require_editable(given, before.keys())
    values = _normalised(before | given)
    row = Disposition(simulation=simulation, character=character, **simulation.stamp, **values)
    validate(row)
    if values != _normalised(before):
        row.save()
        _update_pinned_deadlines(character, simulation)
        touch([(simulation.pk, character.pk)])
    return row.traits


@transaction.atomic
def switch_states(
    *, character: Node, simulation: Simulation, on: Iterable[str] = (), off: Iterable[str] = ()
) -> Traits:
    """Switch states on or off. The others stay as they are now, whatever the caller last saw."""
    simulation.lock()
    ending = set(map(concept, off))
    current = Viewpoint(character, simulation).traits.states
    staying = [state for state in current if concept(state) not in ending]
    return set_traits(character=character, simulation=simulation, states=[*staying, *on])


def _normalised(values: dict[str, Any]) -> dict[str, Any]:
    lists = {name: _distinct(values[name], name) for name in ("selective_memory", "states")}
    return values | lists | {"memory_conditions": _conditions(values["memory_conditions"])}


def _distinct(names: Iterable[str], field: str) -> list[str]:
    by_meaning: dict[str, str] = {}
    for name in filter(None, map(one_line, names)):
        by_meaning.setdefault(concept(name), name)
    require_words(by_meaning.values(), field)
    return list(by_meaning.values())


def _conditions(given: Mapping[str, str]) -> dict[str, str]:
    states = _distinct(given, "memory_conditions")
    if len(states) < len(given):
        raise Invalid(_("Name each state once."), field="memory_conditions")
    require_words(given.values(), "memory_conditions", length=limits.NAME)
    known = {name_key(condition): condition.value for condition in CONDITIONS}
    effects = (known.get(name_key(effect), one_line(effect)) for effect in given.values())
    return dict(zip(states, effects, strict=True))


def _update_pinned_deadlines(character: Node, simulation: Simulation) -> None:
    """Recompute deadlines, as the memory quality decides whether a pinned memory has one."""
    changes = Changes(simulation)
    for memory in for_change(simulation.remembrances.filter(character=character, pinned=True)):
        changes.include(memory)
    changes.save()
