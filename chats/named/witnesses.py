"""Applies what a client knows of who is there: its list of members, and its user's corrections."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chats.models import TranscriptLine
from chats.named.cast import find
from chats.presence import Chat, ChatLine, ChatRoom
from chats.sync.matches import USER, Match, StoredLine
from core.errors import Invalid
from stories.corrections.revisions import revise_entries
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Turn


def by_slug(line: ChatLine, directory: Directory) -> ChatLine:
    """Return the line with slugs for the names of those who are said to hear it, or not to."""
    stated = {}
    for name, hears in line.heard_by.items():
        if (node := find(directory, name)) is None:
            raise Invalid(_("Nothing in this world is called %s.") % name, field="messages")
        stated[node.slug] = hears
    return replace(line, heard_by=stated) if stated else line


def latecomers(
    lines: Sequence[ChatLine], members: Sequence[Node], directory: Directory
) -> set[Node]:
    """Return who shows no sign of being there as an older group chat begins. They may be newer."""
    if len(members) < 2 or not _is_older(lines):
        return set()
    opening = lines[: 2 * len(members) + 3]
    named = (node for line in opening for node in directory.names.things_in(line.text))
    return set(members).difference(named, (line.speaker for line in opening))


def follow_roster(room: ChatRoom, roster: Mapping[str, bool]) -> None:
    """Send out whom the client says is away, and let in who was away before.

    In an older chat that is new to us, they are taken to have been there until its last question.
    """
    chat = room.chat
    room.cast |= {member for member in chat.members if roster.get(member.slug) is False}
    if roster or not (chat.goes_on or _is_older(chat.lines)):
        room.cast.difference_update(chat.away)


def _is_older(lines: Sequence[ChatLine]) -> bool:
    return sum(line.role == USER for line in lines) > 1


def deaf_before(
    chat: Chat, found: Match, stored: Sequence[StoredLine], turns: QuerySet[Turn]
) -> dict[int, dict[str, bool]]:
    """Return who did not hear the lines that are stored anew, having been moved or reworded.

    They may be in the room now, but were not when it was said.
    """
    displaced = [*(line for line in stored if line.follows is not None), *found.set_aside]
    same, replaced = {(n.mark, n.speaker): n for n in displaced}, iter(found.set_aside)
    deaf = {}
    for position, line in list(enumerate(chat.lines))[found.first_new :] if chat.is_group else ():
        slug, old = line.speaker.slug if line.speaker else "", next(replaced, None)
        if twin := same.get((line.mark, slug)):
            parts = turns.filter(sequence__in=twin.turns)
        elif old and (old.mark[0], old.speaker) == (line.role, slug):
            parts = turns.filter(sequence__in=old.turns, is_private=False)
        else:
            continue
        if heard := set(parts.values_list("witnesses", flat=True)):
            deaf[position] = {node.slug: False for node in chat.members if node.pk not in heard}
    return deaf


def apply_stated(
    visit: Visit,
    lines: Sequence[ChatLine],
    placed: Mapping[int, StoredLine],
    edited: Container[int],
    deaf: Mapping[int, Mapping[str, bool]],
    directory: Directory,
) -> None:
    """Give lines the witnesses that the client states, where it did not state just those before."""
    cast = {node.slug: node for node in directory.of_kind(Node.Kind.CHARACTER)}
    wanted: dict[int, Mapping[str, bool]] = {}
    for position, stored in placed.items():
        if (stated := lines[position].heard_by) != stored.heard_by or (
            stated and position in edited
        ):
            TranscriptLine.objects.filter(pk=stored.id).update(heard_by=dict(stated))
        elif position not in deaf:
            continue
        if stated := {**deaf.get(position, {}), **stated}:
            wanted |= dict.fromkeys(stored.turns, stated)
    turns = visit.simulation.turns.filter(sequence__in=list(wanted)).exclude(type=Turn.Type.NOTE)
    edits = {}
    for turn in turns.prefetch_related("witnesses"):
        hears = {node.slug: True for node in turn.witnesses.all()} | dict(wanted[turn.sequence])
        edits[turn.pk] = {
            "witnesses": [cast[slug] for slug in hears if hears[slug] and slug in cast]
        }
    revise_entries(simulation=visit.simulation, edits=edits, author=visit.user)
    turns.update(is_private=True)  # Their witnesses no longer show who was in the room.
