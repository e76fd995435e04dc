"""Reads SillyTavern's chat logs, both solo and group."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analysis.presence.movements import PresenceSpan, pieces
from analysis.text.language_detection import detect
from analysis.text.names import NameBook, NamedEntity
from core import limits
from core.input_limits import require_at_most
from transfer.importers.files import items, json_in, mapping, string, strings
from transfer.importers.macros import expanded
from transfer.importers.timestamps import parse_time
from transfer.manuscript import Format, Manuscript, Options, Unreadable

_MARKUP = re.compile(
    r"<(think|thinking|style)>(?:(?!<\1>).)*?</\1>"
    r"|</?(?:div|span|p|b|i|em|strong|font|details|summary|img|center)\b[^<>]{0,500}>",
    re.DOTALL | re.IGNORECASE,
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
    room = _Room(log, messages)
    for message in messages:
        said = expanded(message.text, message.speaker or "", min(log.users, default=options.user))
        for part, witnesses in room.hear(message._replace(text=said)):
            manuscript.add(part, speaker=message.speaker, witnesses=witnesses, time=message.time)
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
        text, marks = _MARKUP.subn("", string(mapping(row["mes"]).get("message") or row["mes"]))
        self.manuscript.skip(_("Thinking and HTML tags within messages"), marks)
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
        if kind and kind != "narrator":
            return _("Notices of the app")
        if row.get("is_system") and not self.options.hidden:
            return _("Hidden messages")
        return "" if text else _("Messages with no text")

    def _speaker(self, row: dict[str, Any]) -> str | None:
        if not (name := string(row.get("name")).strip()):
            return None
        if row.get("is_user"):
            self.users.add(name := self.manuscript.figure(name).name)
        elif avatar := string(row.get("original_avatar")):
            is_namesake = avatar not in self.by_avatar and name in self.by_avatar.values()
            own = f"{name} ({PurePosixPath(avatar).stem})" if is_namesake else name
            name = self.by_avatar.setdefault(avatar, own)
        return self.manuscript.figure(name).name


class _Room:
    """Tracks who hears a message: those whom it lists, or else all who have not left."""

    def __init__(self, log: _Log, messages: list[LogMessage]) -> None:
        self.log, everyone = log, list(log.manuscript.figures)
        self.is_group = len(set(everyone) - log.users) > 1
        self.names = NameBook(NamedEntity(name, "", name, is_person=True) for name in everyone)
        self.cast, unseen = set(everyone), set(everyone) - log.users
        for message in messages:  # Someone whose first act is to come in was absent before.
            if not (unseen and self.is_group):
                break
            for part in self._parts(message):
                self.cast -= unseen.intersection(part.entering)
                unseen -= {*part.entering, *part.leaving, message.speaker}

    def hear(self, message: LogMessage) -> Iterator[tuple[str, tuple[str, ...]]]:
        own = {*self.log.users, *filter(None, [message.speaker])}
        if message.present is not None:
            self.cast = own.union(filter(None, map(self.log.named, message.present)))
            yield message.text, tuple(sorted(self.cast))
            return
        self.cast |= own
        for part in self._parts(message):
            self.cast.update(part.entering)
            yield part.text, tuple(sorted(self.cast))
            self.cast -= set(part.leaving) - self.log.users

    def _parts(self, message: LogMessage) -> list[PresenceSpan[str]]:
        if not self.is_group:
            return [PresenceSpan(message.text, [], [])]
        text = unicodedata.normalize("NFC", message.text)
        return pieces(text, self.names.mentions(text), message.speaker, detect(text, "en").code)
