"""Keeps an entry in step with the memory that it passes on. The caller holds the lock."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from core.errors import Invalid
from core.models import User
from memories.changes import Changes
from memories.hearsay import retold, source_of
from memories.knowledge import Viewpoint, known, load, local_ids
from memories.models import Remembrance, Telling
from memories.services.retcons import rederive
from worlds import turns
from worlds.clock import ClockHistory
from worlds.models import EventType, Simulation, Turn
from worlds.moments import Moment
from worlds.turns import AppendedTurns, Draft


class Prepared(NamedTuple):
    draft: Draft
    telling: Telling | None = None  # It does not have its turn yet.


def prepare(simulation: Simulation, draft: Draft) -> Prepared:
    if draft.retells is None and not draft.is_lie:
        return Prepared(draft)
    if draft.speaker is None:
        raise Invalid(_("Name who tells it."), field="speaker")
    if draft.type not in (None, Turn.Type.DIALOG) or draft.event_type not in ("", EventType.TOLD):
        raise Invalid(_("A telling is dialog, and its listeners are told."), field="type")
    if draft.is_lie and not draft.body.strip():
        raise Invalid(_("Write what they say instead."), field="body")
    source = _source(simulation, draft) if draft.retells else None
    kinds = Telling.Kind
    kind = kinds.LIE if draft.is_lie else kinds.OWN_WORDS if draft.body else kinds.VERBATIM
    body = retold(source) if source and kind == kinds.VERBATIM else draft.body
    told = replace(draft, body=body, event_type=EventType.TOLD)
    source = _first_hand(source)
    atom = source.atom_id if source else None
    repeats = atom if kind == kinds.VERBATIM else None
    return Prepared(
        told, Telling(source=source, source_atom_id=atom, kind=kind, repeats_id=repeats)
    )


def store(prepared: Sequence[Prepared], appended: AppendedTurns) -> None:
    new = {entry.turn for entry in appended.new}
    for (_draft, telling), turn in zip(prepared, appended.turns, strict=True):
        if telling and turn in new:
            telling.turn = turn
            telling.save()
        new.discard(turn)


def _source(simulation: Simulation, draft: Draft) -> Remembrance:
    teller: Any = draft.speaker
    ids = local_ids(simulation, filter(None, [draft.retells]))
    now = Viewpoint(teller, simulation)
    then = replace(now, moment=Moment(time=draft.story_time))
    if found := load(then, known(then).filter(atom__in=ids)):
        return found[0]
    if known(now).filter(atom__in=ids).exists():
        detail = _("%s did not know this yet at that time.") % teller
        raise Invalid(detail, code="not_yet_known", field="story_time")
    detail = _("%s can tell only what they remember.") % teller
    raise Invalid(detail, code="not_remembered", field="retells")


def require_in_order(simulation: Simulation, first_turn: int) -> None:
    """Refuse new times at which someone would tell what they do not know yet."""
    timed = simulation.turns.filter(sequence__gte=first_turn, is_timed=True)
    if early := timed.filter(story_time__lt=F("telling__source__learned_at")).first():
        detail = _("In entry %(number)d, %(teller)s would pass on what they do not know yet.")
        names = {"number": early.sequence, "teller": early.speaker}
        raise Invalid(detail % names, code="not_yet_known", field="story_time")


def _first_hand(memory: Remembrance | None) -> Remembrance | None:
    """Return the teller's original memory, since having told a thing makes nobody surer of it."""
    if memory is None or memory.turn_id is None:
        return memory
    own = Telling.objects.filter(turn=memory.turn_id, source__character=memory.character_id)
    earlier = own.filter(kind=Telling.Kind.VERBATIM).select_related("source").first()
    return earlier.source if earlier else memory


def edited(turn: Turn, edits: Collection[str], is_lie: bool | None) -> None:
    """Update an entry's telling after the author has changed these fields of the entry."""
    telling = Telling.objects.filter(turn=turn).first()
    if is_lie and (turn.speaker is None or turn.event_type != EventType.TOLD):
        raise Invalid(_("Only what a speaker tells can be a lie."), field="lie")
    if turn.speaker is None or turn.event_type != EventType.TOLD:
        Telling.objects.filter(turn=turn).delete()
    elif telling or is_lie:
        telling = telling or Telling(turn=turn)
        if is_lie or (is_lie is None and telling.is_lie):
            telling.kind = Telling.Kind.LIE
        elif telling.is_lie or "body" in edits or "speaker" in edits:
            telling.kind = Telling.Kind.OWN_WORDS
        if "speaker" in edits:
            telling.source = telling.source_atom = None
        telling.repeats_id = None if "body" in edits else telling.repeats_id
        telling.save()


def follow(sources: QuerySet[Remembrance], changes: Changes, author: User | None = None) -> None:
    """Update the entries that retell these memories, after a retcon of the memories."""
    waiting = list(Telling.objects.filter(source__in=sources))
    while waiting:
        telling = waiting.pop(0)
        turn = changes.simulation.turns.get(pk=telling.turn_id)
        source = source_of(telling, turn) if telling.kind == Telling.Kind.VERBATIM else None
        witnesses = turns.change_turn(turn, {"body": retold(source)} if source else {})
        clock = ClockHistory.since(changes.simulation, turn.sequence)
        rederive(turn, witnesses, changes, clock, author=author)
        changes.save()
        waiting += Telling.objects.filter(source__turn=turn)
