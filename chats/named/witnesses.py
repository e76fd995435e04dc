"""Applies what a client knows of who is there: its list of members, and its user's corrections."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from chats.models import TranscriptLine
from chats.named.cast import find
from chats.presence import ChatLine, ChatRoom
from chats.sync.matches import USER, StoredLine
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


def apply_stated(
    visit: Visit,
    lines: Sequence[ChatLine],
    placed: Mapping[int, StoredLine],
    edited: Container[int],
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
            wanted |= dict.fromkeys(stored.turns if stated else (), stated)
    turns = visit.simulation.turns.filter(sequence__in=list(wanted)).exclude(type=Turn.Type.NOTE)
    edits = {}
    for turn in turns.prefetch_related("witnesses"):
        hears = {node.slug: True for node in turn.witnesses.all()} | dict(wanted[turn.sequence])
        edits[turn.pk] = {
            "witnesses": [cast[slug] for slug in hears if hears[slug] and slug in cast]
        }
    revise_entries(simulation=visit.simulation, edits=edits, author=visit.user)
    turns.update(is_private=True)  # Their witnesses no longer show who was in the room.
