"""The last reply of a chat on the chat page, and the other versions of it.

A version that is replaced is set aside, so the user can go back to it.
"""

from dataclasses import dataclass
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analysis.text.words import digest
from chats.echoes import without_echoes
from chats.models import TranscriptLine
from chats.page.local_chat import LocalChat, write
from chats.presence import ChatLine, is_plain
from chats.sync.matches import CHARACTER
from core import idempotency
from core.errors import Conflict, NotFound
from core.models import IdempotencyRecord
from stories import entries
from stories.set_aside import restore_entries, set_aside
from worlds.models import Turn

MOST_PARTS = 60  # A reply is looked for among so many entries.


@dataclass(frozen=True)
class LastReply:
    talk: LocalChat
    after: int  # The reply answers the entry of this number.
    parts: list[Turn]  # It is empty while that entry has no answer.

    @classmethod
    def of(cls, talk: LocalChat) -> "LastReply":
        parts: list[Turn] = []
        for turn in talk.turns.reverse()[:MOST_PARTS]:
            # A gap in the numbers means that a line between two replies was deleted.
            if turn.speaker != talk.character or (parts and parts[0].sequence > turn.sequence + 1):
                return cls(talk, turn.sequence, parts)
            parts.insert(0, turn)
        return cls(talk, 0, parts)

    @property
    def text(self) -> str:
        return " ".join(part.body for part in self.parts)

    @property
    def version(self) -> str:
        return digest(self.after, [part.pk for part in self.parts], self.text)

    @property
    def number(self) -> int:
        """Return the number of the first entry, which identifies this version."""
        return self.parts[0].sequence if self.parts else 0

    def versions(self) -> dict[int, list[Turn]]:
        """Return the entries of each version, this one included, the oldest first."""
        later = self.talk.all_turns.filter(sequence__gt=self.after, speaker=self.talk.character)
        branches = TranscriptLine.objects.filter(transcript__scene=self.talk.scene)
        aside = branches.exclude(follows=None).exclude(turns=None).values("turns")
        later = later.exclude(pk__in=aside)
        groups = (list(parts) for _when, parts in groupby(later, lambda turn: turn.set_aside_at))
        return {parts[0].sequence: parts for parts in groups}

    def rows(self, parts: list[Turn] | None = None) -> QuerySet[Turn]:
        return Turn.objects.filter(pk__in=[part.pk for part in parts or self.parts])


@dataclass(frozen=True)
class Attempt:
    """One run of the model for a reply. The page knows its id, and may stop it."""

    id: str
    after: int
    replaces: int  # This is the number of the version that was there, or 0.
    goes_on: bool  # The attempt continues that version.

    @property
    def stop_mark(self) -> str:
        return idempotency.digest_for("stopped", self.id)


def finish(talk: LocalChat, attempt: Attempt, text: str, *, seen: str) -> None:
    """Store what the model wrote, unless the user has stopped it or changed the chat meanwhile."""
    is_plain(text, talk.character, talk.visit.directory)  # The model runs before the transaction.
    with transaction.atomic():
        reply, stops = _locked(talk, attempt.after), IdempotencyRecord.objects
        if reply.version != seen or stops.filter(digest=attempt.stop_mark).exists():
            raise _moved_on()
        _store(reply, attempt, text)


@transaction.atomic
def stop(talk: LocalChat, attempt: Attempt, text: str) -> None:
    """Keep a reply as far as the user saw it, even if the server had got further."""
    reply, visit = _locked(talk, attempt.after), talk.visit
    IdempotencyRecord.objects.get_or_create(digest=attempt.stop_mark)
    if reply.parts and reply.parts[0].external_id == attempt.id:
        earlier = reply.versions().get(attempt.replaces)
        entries.delete_entries(simulation=visit.simulation, entries=reply.rows(), author=visit.user)
        _switch(LastReply(talk, reply.after, []), earlier or [])
        reply = LastReply.of(talk)
    if reply.number != attempt.replaces:
        raise _moved_on()
    _store(reply, attempt, text)


@transaction.atomic
def show_version(talk: LocalChat, number: int) -> None:
    talk.visit.simulation.lock()
    if (parts := (reply := LastReply.of(talk)).versions().get(number)) is None:
        raise NotFound
    if number != reply.number:
        _switch(reply, parts)


def _store(reply: LastReply, attempt: Attempt, text: str) -> None:
    talk, visit = reply.talk, reply.talk.visit
    text = without_echoes(text).removeprefix(f"{talk.character.title}:").strip()
    if text in ("", reply.text):
        return
    is_simple = len(reply.parts) == 1 and is_plain(text, talk.character, visit.directory)
    if attempt.goes_on and is_simple:
        entries.revise_entry(turn=reply.parts[0], body=text, author=visit.user)
        return
    set_aside(visit.simulation, reply.rows(), visit.user)
    resuming = talk.turns.last() if reply.parts else None
    write(talk, ChatLine(CHARACTER, text, talk.character), resuming=resuming)
    first = talk.turns.filter(sequence__gt=reply.after).values("pk")[:1]
    Turn.objects.filter(pk__in=first).update(external_id=attempt.id)


def _switch(reply: LastReply, parts: list[Turn]) -> None:
    """Put another version in the reply's place, and have the cast follow it."""
    talk = reply.talk
    set_aside(talk.visit.simulation, reply.rows(), talk.visit.user)
    if parts:
        restore_entries(talk.visit.simulation, reply.rows(parts))
    write(talk, resuming=talk.turns.last())


def _locked(talk: LocalChat, after: int) -> LastReply:
    talk.visit.simulation.lock()
    if (reply := LastReply.of(talk)).after != after:
        raise _moved_on()
    return reply


def _moved_on() -> Conflict:
    return Conflict(_("The chat has moved on. Look at it again."), code="moved_on")
