"""Brings a named chat up to date, in batches, so that a long one holds up no other writer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from chats.echoes import without_echoes
from chats.models import Transcript, TranscriptLine
from chats.named import homes, witnesses
from chats.named.cast import cast_of
from chats.named.request import SentChat, SentMessage
from chats.named.stored import StoredChat
from chats.personas import story_of
from chats.presence import Chat, ChatLine, ChatRoom
from chats.sync.differences import Signed, differences
from chats.sync.history import guess_chat, own_transcripts
from chats.sync.matches import LEAST_SHARED, NARRATOR, USER, Match
from chats.sync.store import Sync
from chats.visibility import Visibility
from core.errors import Conflict
from worlds.access import Visit
from worlds.directory import Directory
from worlds.models import Node

FEW, BATCH, BATCH_CHARACTERS = 10, 100, 30_000


class Synced(NamedTuple):
    visit: Visit
    cast: dict[str, Node]
    stored: StoredChat
    pending: int  # So many of the messages have not been stored yet.
    heard: Visibility | None  # It is None while some are pending.


def sync_named(visit: Visit, sent: SentChat) -> Synced:
    """Store what has changed. `visit` is where a new chat goes; a known one stays where it is."""
    home = homes.home_of(visit, sent.chat)
    parent = None if home else homes.home_of(visit, sent.branch_of)
    if sent.after and not home:
        raise _out_of_step()
    visit = home or parent or visit
    cast = cast_of(visit, sent)
    lines = [_line(message, sent, cast) for message in sent.messages]
    if parent:
        visit = homes.branch_off(parent, sent, _signed(lines))
    return _NamedSync(visit, sent, cast, lines).run()


def _line(message: SentMessage, sent: SentChat, cast: Mapping[str, Node]) -> ChatLine:
    usual = "" if message.role == USER else sent.members[0].name
    speaker = None if message.role == NARRATOR else cast[message.name or usual]
    return ChatLine(message.role, without_echoes(message.text), speaker, message.heard_by)


def _signed(lines: Sequence[ChatLine]) -> list[Signed]:
    return [(line.mark, line.speaker.slug if line.speaker else "") for line in lines]


def _out_of_step() -> Conflict:
    detail = _("The chat has no message of this id. Send all its messages, without `after`.")
    return Conflict(detail, code="unknown_message", field="after")


class _NamedSync:
    def __init__(
        self, visit: Visit, sent: SentChat, cast: dict[str, Node], lines: list[ChatLine]
    ) -> None:
        self.visit, self.sent, self.cast, self.persona = visit, sent, cast, cast[""]
        self.story, self.directory = story_of(visit), Directory(visit.simulation)
        self.members = [cast[member.name] for member in sent.members]
        self.present = {cast[member.name] for member in sent.members if not member.away}
        self.lines = [witnesses.by_slug(line, self.directory) for line in lines]

    def run(self) -> Synced:
        left = self.sent.limit or len(self.lines)
        while True:
            self._read_ahead(left)
            with transaction.atomic():
                self.visit.simulation.lock()
                self.directory = Directory(self.visit.simulation)
                stored, chat, found = self._compare(left)
                left -= len(chat.lines) - found.first_new
                room = self._store(stored, chat, found)
                if not chat.goes_on or left <= 0:
                    return self._result(stored.transcript, room)

    def _read_ahead(self, most: int) -> None:
        """Run the models before the lock is taken. A few changes are read without comparing."""
        if self.sent.after and len(self.lines) <= FEW:
            chat, start = Chat(self.lines, self.members[0], self.members, user=self.persona), 0
        else:
            _stored, chat, found = self._compare(most)
            start = found.first_new
        ChatRoom(chat, self.persona, self.directory).read_ahead(chat.lines[start:])

    def _compare(self, most: int) -> tuple[StoredChat, Chat, Match]:
        """Return what is stored, the chat up to the end of the next batch, and how they differ."""
        stored = StoredChat(self._transcript(), self.directory)
        if self.sent.after and self.sent.after not in stored.ids:
            raise _out_of_step()
        kept = stored.as_sent(stored.ids.index(self.sent.after) + 1) if self.sent.after else []
        lines = [*kept, *self.lines]
        self.length = len(lines)
        found = differences(stored.transcript.pk, _signed(lines), stored.lines)
        end, size = found.first_new, 0
        while end < min(len(lines), found.first_new + min(most, BATCH)) and size < BATCH_CHARACTERS:
            end, size = end + 1, size + len(lines[end].text)
        speakers = [line.speaker for line in lines if line.speaker and line.role != USER]
        roster = (self.directory.character_named(f"@{slug}") for slug in stored.transcript.roster)
        everyone = list(dict.fromkeys([*self.members, *speakers, *filter(None, roster)]))
        addressed = self.cast[self.sent.speaker] if self.sent.speaker else everyone[0]
        late = () if stored.lines else witnesses.latecomers(lines, everyone, self.directory)
        chat = Chat(
            lines[:end],
            addressed,
            everyone if len(everyone) > 1 else (),
            is_for_all=not self.sent.speaker,
            user=self.persona,
            listed=self.members,
            latecomers=late,
            away=set(everyone) - self.present,
            goes_on=end < len(lines),
        )
        return stored, chat, found

    def _transcript(self) -> Transcript:
        """Return the transcript. A new chat takes over one that the gateway or an import began."""
        own = own_transcripts(self.visit).select_related("scene__story")
        if named := own.filter(key=self.sent.chat).first():
            return named
        marks = [line.mark for line in self.lines]
        guess = guess_chat(own.filter(key="").exclude(scene=None), marks, None, is_group=True)
        shared = sum(line.is_whole for line in guess.found.placed.values())
        if guess.transcript and shared >= LEAST_SHARED and shared > len(guess.found.set_aside):
            guess.transcript.key = self.sent.chat
            return guess.transcript
        persona = self.visit.user.personas.get(world=self.visit.world)
        return Transcript(simulation=self.visit.simulation, persona=persona, key=self.sent.chat)

    def _store(self, stored: StoredChat, chat: Chat, found: Match) -> ChatRoom:
        room, transcript = ChatRoom(chat, self.persona, self.directory), stored.transcript
        deaf = witnesses.deaf_before(chat, found, stored.lines, self.visit.simulation.turns.all())
        lines = TranscriptLine.objects.filter(transcript__in=own_transcripts(self.visit))
        erased = set(
            lines.filter(removal=TranscriptLine.Removal.ERASED).values_list("mark", flat=True)
        )
        sync = Sync(self.visit, room, transcript, found, erased)
        sync.revise()
        witnesses.follow_roster(room, transcript.roster)
        placed = sync.append(self.story, one_line(self.sent.title))
        if not chat.goes_on:
            transcript.roster = {node.slug: node not in chat.away for node in chat.members}
        transcript.save()
        witnesses.apply_stated(self.visit, chat.lines, placed, found.edited, deaf, self.directory)
        return room

    def _result(self, transcript: Transcript, room: ChatRoom) -> Synced:
        stored, heard = StoredChat(transcript, self.directory), None
        if transcript.scene and not room.chat.goes_on:
            heard = Visibility(room, dict(enumerate(stored.live)), transcript.scene)
        return Synced(self.visit, self.cast, stored, self.length - len(room.chat.lines), heard)
