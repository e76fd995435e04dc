"""Prepares entries for the story page, which sums each up in a line until it is opened."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from analysis.text.language import language
from analysis.text.phrases import listing
from core.ui_language import interface_code
from memories.models import Remembrance
from stories.continuity.warnings import ContinuityWarning, described, open_warnings
from stories.entries import MEMORY_FIELDS
from worlds.access import Visit
from worlds.initials import distinct_initials
from worlds.models import Node, Scene, Turn

SMALL_CAST = 10  # In a cast up to this size, an entry offers every character as a witness.
NAMED_WITNESSES = 4  # A summary lists this many items at most.


class EntryDetails(NamedTuple):
    people: list[tuple[Node, str, bool]]  # Each is (character, initials, is a witness).
    memories: list[Remembrance]


class EntryRow(NamedTuple):
    turn: Turn
    summary: str
    details: EntryDetails | None  # Only an opened entry has them.
    slip: ContinuityWarning | None


def rows_of(visit: Visit, turns: Iterable[Turn], *, opened: int | None) -> list[EntryRow]:
    """Return a row for each entry. The one with the `opened` number has its details."""
    shown, witnesses = list(turns), defaultdict[UUID, list[Node]](list)
    links = Turn.witnesses.through.objects.filter(turn__in=shown)
    for turn_id, node_id in links.values_list("turn", "node"):
        if node := visit.directory.nodes.get(node_id):
            witnesses[turn_id].append(node)
    checks = list(open_warnings(visit.simulation).filter(turn__in=shown))
    warnings = {warning.turn: warning for warning in described(checks, visit.directory)}
    return [
        EntryRow(
            turn,
            _summary(turn, witnesses[turn.pk]),
            _details(visit, turn, set(witnesses[turn.pk])) if turn.sequence == opened else None,
            warnings.get(turn),
        )
        for turn in shown
    ]


def _summary(turn: Turn, witnesses: list[Node]) -> str:
    if turn.memory_erased:
        return _("Its memory was erased.")
    if not witnesses:
        return _("Nobody witnessed this, so nobody remembers it.")
    names = sorted(node.title for node in witnesses if node.pk != turn.speaker_id)
    if not names:
        return _("Heard by nobody else")
    if len(names) > NAMED_WITNESSES:
        more = len(names) - NAMED_WITNESSES + 1
        names[NAMED_WITNESSES - 1 :] = [ngettext("%d other", "%d others", more) % more]
    sentence = _("Heard by %s") if turn.speaker_id else _("Witnessed by %s")
    return sentence % listing(names, language(interface_code()))


def _details(visit: Visit, turn: Turn, witnesses: set[Node]) -> EntryDetails:
    everyone = visit.directory.of_kind(Node.Kind.CHARACTER)
    nearby = _people_of(turn.scene_id) if len(everyone) > SMALL_CAST else None
    lettered = zip(everyone, distinct_initials([n.title for n in everyone]), strict=True)
    offered = [
        (person, letters, person in witnesses)
        for person, letters in lettered
        if person in witnesses or (visit.can_edit and (nearby is None or person.pk in nearby))
    ]
    held = turn.remembrances.filter(via_narrator=False).only(*MEMORY_FIELDS).order_by("pk")
    return EntryDetails(offered, list(held.prefetch_related("character")))


def _people_of(scene_id: int) -> set[UUID]:
    scene = Scene.objects.filter(pk=scene_id).order_by()
    relations = ("cast", "turns__witnesses")
    return {pk for name in relations for pk in scene.values_list(name, flat=True).distinct()}
