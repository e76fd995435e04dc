"""Applies a client's edit of a line in mid-chat. It is a retcon of the line's own entries.

If it changes who comes or goes, later entries gain or lose those witnesses and no others. So what
the author has corrected stays corrected. The caller holds the lock.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analysis.presence.room import Part, Room
from chats.presence import ChatLine, ChatRoom, hearers_of
from core.models import User
from stories import entries
from worlds.models import Node, Turn


def apply_edit(chat: ChatRoom, turns: Sequence[Turn], line: ChatLine, author: User) -> list[Turn]:
    """Reword the entries of one line, and return those that it still has."""
    first, speaker = turns[0], line.speaker or turns[0].speaker
    old_text = " ".join(turn.body for turn in turns)
    before = _room_before(chat, first)
    old, new = (replace(before, present=set(before.present)) for _wording in range(2))
    old_parts = chat.follow(old, chat.read(old_text, first.speaker))
    parts = _at_most(len(turns), chat.follow(new, chat.read(line.text, speaker)))
    pairs = zip(old_parts, map(hearers_of, turns), strict=False)
    taken_out = {node for usual, actual in pairs for node in usual.witnesses - actual}

    earlier = [t for t in dict.fromkeys([*first.earlier_wordings, old_text]) if t != line.text]
    Turn.objects.filter(pk=first.pk).update(earlier_wordings=earlier)
    for turn, part in zip(turns, parts, strict=False):
        edits: dict[str, Any] = {"body": part.text.strip(), "speaker": speaker}
        if (hearers := part.witnesses - taken_out) != hearers_of(turn):
            edits["witnesses"] = list(hearers)
        if part.is_note or turn.is_private:
            usual = Turn.Type.DIALOG if speaker else Turn.Type.NARRATION
            edits["type"] = Turn.Type.NOTE if part.is_note else usual
        entries.revise_entry(turn=turn, author=author, **edits)
        Turn.objects.filter(pk=turn.pk).update(
            is_private=part.is_private, is_guessed=turn.is_guessed
        )
    spare = Turn.objects.filter(pk__in=[turn.pk for turn in turns[len(parts) :]])
    entries.delete_entries(simulation=first.simulation, entries=spare, author=author)
    joining, leaving = new.present - old.present, old.present - new.present
    _update_later_witnesses(chat, turns[len(parts) - 1], joining, leaving, author)
    return list(turns[: len(parts)])


def _room_before(chat: ChatRoom, first: Turn) -> Room[Node]:
    own = chat.read(first.body, first.speaker)
    if not first.is_private:
        return chat.new_room(hearers_of(first).union(own.leaving).difference(own.entering))
    if own.spans[0].only is None and not own.spans[0].is_note:  # They had stepped aside earlier.
        room = chat.new_room(chat.cast_after(first))
        room.aside, room.aside_left = frozenset(hearers_of(first)), 1
        return room
    return chat.new_room(chat.cast_after(first).difference(own.entering))


def _at_most(count: int, parts: list[Part[Node]]) -> list[Part[Node]]:
    """No entry can be added in mid-chat, so further parts join the last one.

    That one is then heard only by those who hear all of it.
    """
    if len(parts) <= count:
        return parts
    rest = parts[count - 1 :]
    hearers = frozenset.intersection(*(part.witnesses for part in rest))
    text, is_note = "".join(part.text for part in rest), any(part.is_note for part in rest)
    is_private = any(part.is_private for part in rest)
    return [*parts[: count - 1], Part(text, None, hearers, is_private=is_private, is_note=is_note)]


def _update_later_witnesses(
    chat: ChatRoom, last: Turn, joining: set[Node], leaving: set[Node], author: User
) -> None:
    """Add or remove these witnesses in later entries, until each one's next entrance or exit."""
    for turn in last.scene.turns.filter(sequence__gt=last.sequence).select_related("speaker"):
        if not (joining or leaving):
            return
        moves, hearers = chat.read(turn.body, turn.speaker), hearers_of(turn)
        if turn.is_set_aside:  # It may come back, and must not reach anyone who has left.
            wanted = hearers - leaving
        else:
            joining, leaving = joining - set(moves.entering), leaving - set(moves.entering)
            wanted = hearers - leaving | (set() if turn.is_private else joining)
            joining, leaving = joining - set(moves.leaving), leaving - set(moves.leaving)
        if wanted != hearers:
            entries.revise_entry(turn=turn, witnesses=list(wanted), author=author)
    chat.cast = chat.cast - leaving | joining
    chat.known |= chat.cast
