"""Ties each item to what the character knows to have come after it, so that none misleads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from characters.context.items import ContextRequest, Item
from characters.context.memories import MemorySelector
from claims import beliefs
from memories import statements
from memories.models import PairVerdict, Remembrance, Statement
from memories.statements import Sequel

MAX_CHAIN = 4  # An update may have updates of its own.
NEWS = 0.5  # This is the least probability that a sequel tells of a change.
MOSTLY = 0.6  # A memory says no more than its statements if they make up this share of it.


def link_updates(request: ContextRequest, selector: MemorySelector, others: Sequence[Item]) -> None:
    """Give the selected memories their statements, and them and the other items their updates."""
    done: set[int] = set()
    for _step in range(MAX_CHAIN):
        memories = [item for pk, item in selector.items.items() if pk not in done]
        done.update(selector.items)
        _attach_statements(memories)
        if not _link(request, selector, [*memories, *others]):
            break
        others = ()


def _attach_statements(items: Sequence[Item]) -> None:
    stated = defaultdict(list)
    rows = Statement.objects.filter(atom__in=[item.id for item in items], is_doubtful=False)
    for statement in statements.with_dates(rows):
        stated[statement.atom_id].append(statement)
    for item in items:
        memory: Remembrance = item.source
        item.statements = [
            s for s in stated[item.id] if not memory.wording or s.quote in memory.wording
        ]
        quoted = sum(len(statement.quote) for statement in item.statements)
        item.says_only_those = quoted >= MOSTLY * len(memory.full_text.split(": ", 1)[-1])


def _link(request: ContextRequest, selector: MemorySelector, items: Sequence[Item]) -> bool:
    """Return whether any of the items has an update."""
    stated = [each for item in items if not item.is_veiled for each in item.statements]
    if not (stated and PairVerdict.objects.filter(fact__in={s.fact for s in stated}).exists()):
        return False
    later = statements.sequels(stated, statements.heard(request.viewpoint))
    atoms = {sequel.statement.atom_id for some in later.values() for sequel in some}
    held, in_view = selector.of_atoms(atoms, _("Updates another memory")), request.in_view
    # The author may have undone an ending, or not have approved it yet.
    standing = beliefs.held(request.viewpoint, source__fact__in={s.fact for s in stated})
    disputed = set(standing.values_list("source__fact", flat=True))
    for item in items:
        for own, sequel in _shown_with(item, later):
            is_ended = sequel.is_ending and own.fact not in disputed
            update = held.get(sequel.statement.atom_id)
            if update and update.source.turn_id not in in_view:
                update.is_wanted = update.is_wanted or is_ended
                item.updates.append(update)
            if is_ended and not (update and update.is_veiled):
                _mark_outdated(item, sequel, request, is_remembered=update is not None)
    return bool(atoms)


def _shown_with(item: Item, later: dict[int, list[Sequel]]) -> Iterator[tuple[Statement, Sequel]]:
    """Yield what ended each statement or else, if the item is to the point, what may have."""
    for own in item.statements:
        sequels = later.get(own.pk, [])
        ending = next((each for each in sequels if each.is_ending), None)
        is_at_stake = item.is_wanted and own.change < NEWS
        doubts = (each for each in sequels if is_at_stake and each.statement.change >= NEWS)
        if sequel := ending or max(
            doubts, key=lambda each: each.statement.confidence, default=None
        ):
            yield own, sequel


def _mark_outdated(
    item: Item, sequel: Sequel, request: ContextRequest, *, is_remembered: bool
) -> None:
    """Say that it has changed. A change outlives the memory of it, as a belief does."""
    phrases = request.lang.phrases["context"]
    if is_remembered or request.viewpoint.simulation.world.forms_beliefs:
        mark = (
            phrases["outdated"] if is_remembered else phrases["since"].format(sequel.statement.text)
        )
        item.wordings = [each if mark in each else f"{each} [{mark}]" for each in item.wordings]
