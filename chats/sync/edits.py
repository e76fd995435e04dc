"""Applies a client's edit of a line in mid-chat. It is a retcon of the line's own entries.

If it changes who comes or goes, later entries gain or lose those witnesses and no others. So what
the author has corrected stays corrected. The caller holds the lock.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from analysis.presence.movements import PresenceSpan
from chats.presence import ChatLine, Room, parts_of
from core.models import User
from stories import entries
from worlds.models import Node, Turn


class Audiences(NamedTuple):
    of_parts: list[set[Node]]
    afterwards: set[Node]  # These are present once the line has ended.


def apply_edit(room: Room, turns: Sequence[Turn], line: ChatLine, author: User) -> list[Turn]:
    """Reword the entries of one line, and return those that it still has.

    No entry can be added in mid-chat. Further parts join the last one, which is then heard only
    by those who hear all of it.
    """
    first, speaker = turns[0], line.speaker or turns[0].speaker
    old_parts = [_whole(turn, room) for turn in turns]
    new_parts = parts_of(line.text, speaker, room.directory)
    before = (_hearers(first) | set(old_parts[0].leaving)) - set(old_parts[0].entering)
    old, new = (_audiences(before, parts, room) for parts in (old_parts, new_parts))
    pairs = list(zip(old.of_parts, map(_hearers, turns), strict=True))
    moving = {node for part in old_parts for node in (*part.entering, *part.leaving)}
    taken_out = {node for usual, actual in pairs for node in usual - actual} - moving

    old_text = " ".join(turn.body for turn in turns)
    earlier = [t for t in dict.fromkeys([*first.earlier_wordings, old_text]) if t != line.text]
    Turn.objects.filter(pk=first.pk).update(earlier_wordings=earlier)
    kept = list(turns[: len(new_parts)])
    for number, turn in enumerate(kept):
        own = slice(number, None if turn is kept[-1] else number + 1)
        body = "".join(part.text for part in new_parts[own]).strip()
        hearers = set.intersection(*new.of_parts[own]) - taken_out
        edits: dict[str, Any] = {"body": body, "speaker": speaker}
        if hearers != _hearers(turn):
            edits["witnesses"] = list(hearers)
        entries.revise_entry(turn=turn, author=author, **edits)
    spare = Turn.objects.filter(pk__in=[turn.pk for turn in turns[len(kept) :]])
    entries.delete_entries(simulation=first.simulation, entries=spare, author=author)
    joining, leaving = new.afterwards - old.afterwards, old.afterwards - new.afterwards
    _update_later_witnesses(room, kept[-1], joining, leaving, author)
    return kept


def _update_later_witnesses(
    room: Room, last: Turn, joining: set[Node], leaving: set[Node], author: User
) -> None:
    """Add or remove these witnesses in later entries, until each one's next entrance or exit."""
    for turn in last.scene.turns.filter(sequence__gt=last.sequence).select_related("speaker"):
        if not (joining or leaving):
            return
        moves, hearers = _whole(turn, room), _hearers(turn)
        if turn.is_set_aside:  # It may come back, and must not reach anyone who has left.
            wanted = hearers - leaving
        else:
            joining, leaving = joining - set(moves.entering), leaving - set(moves.entering)
            wanted = hearers - leaving | joining
            joining, leaving = joining - set(moves.leaving), leaving - set(moves.leaving)
        if wanted != hearers:
            entries.revise_entry(turn=turn, witnesses=list(wanted), author=author)
    room.cast = room.cast - leaving | joining
    room.known |= room.cast


def _audiences(cast: set[Node], parts: Sequence[PresenceSpan[Node]], room: Room) -> Audiences:
    of_parts = []
    for part in parts:
        of_parts.append(cast := cast | set(part.entering))
        cast = cast - (set(part.leaving) - {room.persona})
    return Audiences(of_parts, cast)


def _whole(turn: Turn, room: Room) -> PresenceSpan[Node]:
    """Return an entry as one part, with all who come or go in it."""
    parts = parts_of(turn.body, turn.speaker, room.directory)
    entering = [node for part in parts for node in part.entering]
    return PresenceSpan(turn.body, entering, [node for part in parts for node in part.leaving])


def _hearers(turn: Turn) -> set[Node]:
    """Return its witnesses, without a speaker who is one only for speaking."""
    return set(turn.witnesses.all()) - ({turn.speaker} if turn.speaker_implied else set())
