"""Reads SillyTavern's chat logs, both solo and group."""

import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analysis.presence import notes
from analysis.presence.hindsight import Hindsight
from analysis.presence.messages import Reader
from analysis.presence.people import People
from chats.sync.matches import CHARACTER, NARRATOR, USER
from core import limits
from core.input_limits import require_at_most
from transfer.importers.files import items, json_in, mapping, string, strings
from transfer.importers.macros import expanded
from transfer.importers.timestamps import parse_time
from transfer.manuscript import Format, Manuscript, Options, Unreadable

_TAG = re.compile(
    r"</?(?:div|span|p|b|i|em|strong|font|details|summary|img|center)\b[^<>]{0,500}>", re.IGNORECASE
)
HEADER_KEYS = {"user_name", "character_name", "chat_metadata"}


class LogMessage(NamedTuple):
    speaker: str | None
    text: str
    time: int | None
    present: list[str] | None  # These are the file names of their cards.


def is_chat(first: Any) -> bool:
    return isinstance(first, dict) and ("mes" in first or not HEADER_KEYS.isdisjoint(first))


def read(text: str, options: Options) -> Manuscript:
    log = _Log(options)
    messages = [m for number, row in _rows(text) if (m := log.message(row, number))]
    manuscript = log.manuscript
    _add_messages(log, messages)
    if not messages:
        manuscript.notes.append(_("This chat has no messages."))
    return manuscript


def _rows(text: str) -> Iterator[tuple[int, Any]]:
    require_at_most(text.count("\n"), limits.LINES, _("lines"))
    for number, line in enumerate(re.finditer(r".*\n?", text), start=1):
        if line[0].strip():
            yield number, json_in(line[0].rstrip(), number)


class _Log:
    def __init__(self, options: Options) -> None:
        self.options, self.manuscript = options, Manuscript(Format.CHAT, options.name)
        self.users: set[str] = set()
        self.by_avatar: dict[str, str] = {}
        self.listed = 0  # This counts the names in all `present` lists so far.

    def message(self, row: Any, number: int) -> LogMessage | None:
        if not is_chat(row):
            raise Unreadable(_("This is no chat message."), number)
        if "mes" not in row:  # This row is the header.
            if (character := string(row.get("character_name")).strip()) not in ("", "unused"):
                self.manuscript.title = self.manuscript.title or character
            return None
        kind = mapping(row.get("extra")).get("type")
        written = string(mapping(row["mes"]).get("message") or row["mes"])
        shown, hidden = notes.MARKUP.subn("", written)
        text, tags = _TAG.subn("", shown)
        self.manuscript.skip(_("Thinking and HTML tags within messages"), hidden + tags)
        text = text.strip()
        if reason := self._reason_to_skip(row, kind, text):
            self.manuscript.skip(reason)
            return None
        self.manuscript.skip(_("Swipes that were not chosen"), len(items(row.get("swipes"))[1:]))
        if (time := parse_time(row.get("send_date"))) is None:
            self.manuscript.skip(_("Dates that are missing or unreadable. Their messages are kept"))
        present = self._present(row["present"]) if isinstance(row.get("present"), list) else None
        return LogMessage(None if kind == "narrator" else self._speaker(row), text, time, present)

    def named(self, avatar: str) -> str | None:
        """Return the name for a card's file name, which is all there is of a silent member."""
        if avatar.startswith("presence_"):  # These are the extension's own markers.
            return None
        name = self.by_avatar.get(avatar) or PurePosixPath(avatar).stem.strip()
        return self.manuscript.figure(name).name if name else None

    def _present(self, avatars: list[Any]) -> list[str]:
        """Return the names interned, because the same few fill every message's list."""
        self.listed += len(avatars)
        require_at_most(self.listed, limits.IMPORT_WITNESSES, _("witnesses"))
        return list(map(sys.intern, strings(avatars)))

    def _reason_to_skip(self, row: dict[str, Any], kind: Any, text: str) -> str:
        if kind == "comment":
            return _("Comments from outside the story")
        if (extra := mapping(row.get("extra"))).get("tool_invocations"):
            return _("Tool calls")
        is_the_app = row.get("name") == "SillyTavern System" or extra.get("isSmallSys")
        if kind != "narrator" and (kind or (is_the_app and row.get("is_system"))):
            return _("Notices of the app")
        if row.get("is_system") and not self.options.hidden:
            return _("Hidden messages")
        return "" if text else _("Messages with no text")

    def _speaker(self, row: dict[str, Any]) -> str | None:
        if not (name := string(row.get("name")).strip()):
            return None
        together = re.split(r", (?:and )?| (?:and|&) ", name)
        if name not in self.manuscript.figures and set(together) <= self.manuscript.figures.keys():
            return str(together[0])  # An entry has one speaker, as in a play.
        if row.get("is_user"):
            self.users.add(name := self.manuscript.figure(name).name)
        elif avatar := string(row.get("original_avatar")):
            is_namesake = avatar not in self.by_avatar and name in self.by_avatar.values()
            own = f"{name} ({PurePosixPath(avatar).stem})" if is_namesake else name
            name = self.by_avatar.setdefault(avatar, own)
        return self.manuscript.figure(name).name


def _add_messages(log: _Log, logged: list[LogMessage]) -> None:
    """Add each message as one entry for each of its audiences."""
    manuscript, options = log.manuscript, log.options
    user, is_group = (
        min(log.users, default=options.user),
        len(manuscript.figures.keys() - log.users) > 1,
    )
    reader = Reader(
        People.called(manuscript.figures, options.encoder), "en", has_farewells=is_group
    )
    texts = [expanded(each.text, each.speaker or "", user) for each in logged]
    messages = [reader.read(text, each.speaker) for text, each in zip(texts, logged, strict=True)]
    chat = Hindsight(messages, log.users)
    for number, (text, (speaker, _text, time, listed)) in enumerate(
        zip(texts, logged, strict=True)
    ):
        if listed is not None:  # A list of those present is no guess.
            chat.room.present = log.users.union(filter(None, map(log.named, listed)))
            chat.room.doubtful = set()
        elif not is_group:
            chat.room.admit(manuscript.figures.keys() - chat.asleep)
        for n, part in enumerate(chat.hear(number)):
            witnesses = set() if part.is_note else {*part.witnesses, *filter(None, [speaker])}
            manuscript.add(
                part.text,
                speaker=None if part.is_note else speaker,
                witnesses=tuple(sorted(witnesses)),
                time=time,
                is_note=part.is_note,
                continues=n > 0,
                whole="" if n or part.text == text else text,
                role=USER if speaker in log.users else CHARACTER if speaker else NARRATOR,
                is_guessed=is_group and listed is None,
                is_private=part.is_private,
                doubtful=tuple(sorted(part.doubtful - witnesses)),
                passes=None if n else messages[number].passes,
            )
