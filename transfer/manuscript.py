"""Holds a file's content, whatever its format. People go by the names that the file uses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from analysis.heads.head import TokenEncoder
from analysis.passing_time import TimeStep
from analysis.presence.grammar import ANY
from analysis.text.sentences import one_line
from core import limits
from core.errors import Invalid
from core.input_limits import require_at_most
from profiles.suggestions import Offer
from worlds.calendar import GREGORIAN, Calendar


class Format(TextChoices):
    CARD = "card", _("Character card")
    LOREBOOK = "lorebook", _("Lorebook")
    CHAT = "chat", _("SillyTavern chat")
    CHATGPT = "chatgpt", _("ChatGPT export")
    CLAUDE = "claude", _("Claude export")
    PLAY = "play", _("Play or screenplay")
    PROSE = "prose", _("Prose")
    CSV = "csv", _("Spreadsheet")
    ARCHIVE = "archive", _("World archive")


class Unreadable(Invalid):
    code = "unreadable"

    def __init__(self, detail: str, line: int | None = None) -> None:
        where = _("Line %(line)d: %(detail)s") % {"line": line or 0, "detail": detail}
        super().__init__(where if line else detail)


@dataclass(frozen=True)
class Options:
    name: str = ""  # This is the file's name without its extension.
    user: str = "User"  # This name stands in for {{user}}.
    character: str = ""  # This name stands in for {{char}} in a lorebook.
    calendar: Calendar = GREGORIAN
    now: int | None = None  # A year without an era is in the era of this time.
    format: str = ""  # This decides how to read an ambiguous text.
    hidden: bool = True  # A chat's hidden lines are part of the story too.
    ending: str = ""  # This is the file's extension in lower case, such as ".fountain".
    encoder: TokenEncoder | None = None  # The heads use it to judge who comes, goes and whispers.


@dataclass
class Figure:
    name: str
    kind: str = "character"
    aliases: list[str] = field(default_factory=list)
    description: str = ""
    card: dict[str, Any] | None = None
    portrait: bytes | None = None
    gender: str = ANY  # It tells whom a pronoun stands for, and is not stored.
    is_doubtful: bool = False  # It may be no person.


@dataclass(slots=True)
class Entry:
    body: str
    speaker: str | None = None
    narrator: str = ""  # This is who "I" is in narration.
    witnesses: tuple[str, ...] = ()
    scene: str = ""
    time: int | None = None
    is_note: bool = False
    opens: bool = False  # In prose, it is the first after a heading or a break.
    continues: bool = False  # It is of one paragraph or message with the entry before it.
    whole: str = ""  # This is the text of the message that it is the first part of.
    role: str = ""  # In a chat log, it is that of its message, as `chats.sync.matches` has them.
    is_guessed: bool = False
    is_private: bool = False
    doubtful: tuple[str, ...] = ()  # They may have witnessed it.
    may_speak: tuple[str, ...] = ()  # Its speaker is in doubt among them.
    passes: TimeStep | None = None


@dataclass
class LoreEntry:
    """A lore entry. With no `holders`, everyone knows it."""

    content: str
    keys: list[str]
    holders: list[str] | None = None
    is_for_others: bool = False  # Everyone except the holders knows it.
    is_constant: bool = False
    fields: dict[str, Any] = field(default_factory=dict)  # These are V3 fields, without the text.
    book: dict[str, Any] = field(default_factory=dict)


@dataclass
class Memory:
    content: str
    holders: list[str]
    fields: dict[str, Any]
    place: str = ""


@dataclass(frozen=True)
class Session:
    """A conversation of an assistant's export."""

    id: str
    title: str
    time: int | None


@dataclass
class Manuscript:
    format: str
    title: str = ""
    language: str = "en"  # Prose is read by the rules of this language.
    narrator: str = ""  # This is the guess of who says "I" in prose.
    figures: dict[str, Figure] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    lore: list[LoreEntry] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    sessions: dict[str, Session] = field(default_factory=dict)  # The key is the scene's name.
    rows: dict[str, int] = field(default_factory=dict)  # This counts each table of an archive.
    known_as: dict[str, str] = field(default_factory=dict)  # This maps a name to its node's title.
    likely_same: dict[str, str] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)  # The key is the reason.
    notes: list[str] = field(default_factory=list)
    witness_count: int = 0  # This is the sum over all entries.

    def figure(self, written: str) -> Figure:
        name = one_line(written[: limits.TEXT])[: limits.NAME]
        if name not in self.figures and len(self.figures) >= limits.NODES_PER_LIST:
            raise Unreadable(_("It has more than %d names.") % limits.NODES_PER_LIST)
        return self.figures.setdefault(name, Figure(name))

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def add(self, body: str, **fields: Any) -> None:
        for number, part in enumerate(parts_of(body)):
            self.entries.append(entry := Entry(part, **fields))
            if number:
                entry.passes, entry.whole = None, ""
            self.witness_count += len(entry.witnesses)
            require_at_most(len(self.entries), limits.LINES, _("entries"))
            require_at_most(self.witness_count, limits.IMPORT_WITNESSES, _("witnesses"))

    def texts(self) -> Iterator[str]:
        yield from (entry.body for entry in self.entries)
        yield from (each.content for each in self.lore)
        yield from (each.content for each in self.memories)
        yield from (figure.description for figure in self.figures.values())


def parts_of(text: str, size: int = limits.TEXT) -> Iterator[str]:
    """Split a text that is too long for one entry, cutting between words."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            end = max(text.rfind("\n", start, end), text.rfind(" ", start, end)) + 1 or end
        if part := text[start:end].strip():
            yield part
        start = end
