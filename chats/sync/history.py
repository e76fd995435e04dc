"""Syncs a story with a window of history that names no chat. It destroys nothing on a guess."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, QuerySet

from analysis.presence.room import LONGEST_ASIDE
from chats.models import Transcript, TranscriptLine
from chats.personas import persona_of
from chats.presence import Chat, ChatRoom
from chats.sync import transcripts
from chats.sync.matches import Match, StoredLine, match
from chats.sync.store import Sync
from chats.visibility import Visibility
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node, Staging


class Guess(NamedTuple):
    found: Match
    transcript: Transcript | None
    erased: set[str]  # These are the marks of erased lines in any chat that is like this one.
    opening: dict[int, StoredLine]  # Other chats have these lines, which come before the match.


def sync_history(visit: Visit, chat: Chat, floating: Container[str] = ()) -> Visibility:
    """Store what is new in a client's history. Sending the same history again changes nothing."""
    persona, story = persona_of(visit)
    marks = [line.mark for line in chat.lines]
    known = stored_marks(visit, marks).keys() - set(marks[-2 * LONGEST_ASIDE :])
    unread = (line for line in chat.lines if line.mark not in known)
    ChatRoom(chat, persona, visit.directory).read_ahead(unread)
    with transaction.atomic():
        visit.simulation.lock()
        sync, opening = _sync(visit, ChatRoom(chat, persona, Directory(visit.simulation)), floating)
        sync.revise()
        placed = opening | sync.append(story)
        assert sync.transcript.scene  # noqa: S101
        return Visibility(sync.room, placed, sync.transcript.scene)


def dry_run(visit: Visit, chat: Chat, floating: Container[str]) -> Visibility | None:
    """Return what `sync_history` would, with nothing written, if it would only add lines."""
    if (persona := persona_of(visit)[0]).pk not in visit.directory.nodes:
        return None
    sync, opening = _sync(visit, ChatRoom(chat, persona, visit.directory), floating)
    return sync.dry_run(opening | sync.found.placed)


def finish_dry_run(visit: Visit, chat: Chat) -> None:
    """Store the lines of a dry run, unless that would set aside those of a later request."""
    persona, story = persona_of(visit)
    with transaction.atomic():
        visit.simulation.lock()
        sync, _opening = _sync(visit, ChatRoom(chat, persona, Directory(visit.simulation)))
        if sync.found.chat and sync.found.only_adds:
            sync.append(story)


def own_transcripts(visit: Visit) -> QuerySet[Transcript]:
    return visit.simulation.transcripts.filter(persona__user=visit.user)


def stored_marks(visit: Visit, marks: Sequence[str]) -> dict[str, bool]:
    """Return those of the marks that the user's chats have, and whether each is still whole."""
    lines = TranscriptLine.objects.filter(transcript__in=own_transcripts(visit), mark__in=marks)
    rows = lines.values_list("pk", "mark", "parts", "removal").annotate(left=Count("turns"))
    cut = {mark for _pk, mark, parts, removal, left in rows if removal or left < parts}
    return {row[1]: row[1] not in cut for row in rows}


def guess_chat(
    among: QuerySet[Transcript],
    marks: Sequence[str],
    addressed: Node | None,
    *,
    is_group: bool,
    floating: Container[str] = (),
) -> Guess:
    """Find the stored chat that these lines belong to, by their words alone."""
    candidates = transcripts.having_any(among, set(marks))
    chats = among.select_related("scene__story").in_bulk(list(candidates))
    scenes = [chat.scene_id for chat in chats.values() if chat.scene_id]
    stagings = Staging.objects.filter(scene__in=scenes, cast=addressed)
    with_them = {None, *(stagings.values_list("scene", flat=True) if addressed else scenes)}
    theirs = {pk for pk, chat in chats.items() if chat.scene_id in with_them}
    found = match(marks, candidates, theirs, is_group=is_group, floating=floating)
    erased = {line.mark for lines in candidates.values() for line in lines if line.is_erased}
    others = (lines for chat, lines in candidates.items() if chat != found.chat)
    known = {line.mark: line for lines in others for line in lines if line.follows is None}
    before = enumerate(marks[: min(found.placed, default=0)])
    opening = {n: known[mark] for n, mark in before if mark in known}
    return Guess(found, chats.get(found.chat), erased, opening)


def _sync(
    visit: Visit, room: ChatRoom, floating: Container[str] = ()
) -> tuple[Sync, dict[int, StoredLine]]:
    chat, marks = room.chat, [line.mark for line in room.chat.lines]
    found, transcript, erased, opening = guess_chat(
        own_transcripts(visit), marks, chat.addressed, is_group=chat.is_group, floating=floating
    )
    if transcript is None:
        persona = visit.user.personas.get(world=visit.world)
        transcript = Transcript(simulation=visit.simulation, persona=persona)
    return Sync(visit, room, transcript, found, erased), opening
