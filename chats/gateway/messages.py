"""Reads one message of a request: its role, its speaker and its words."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from analysis.instructions import instruction_odds
from analysis.presence.messages import Reader
from analysis.presence.notes import REASONING
from chats.echoes import without_echoes
from chats.presence import ChatLine, is_plain, mark_of, moves_anyone
from chats.sync.matches import CHARACTER, NARRATOR, USER
from core import limits
from core.llm.roles import Message
from core.text.messages import text_of
from worlds.directory import Directory
from worlds.models import Node

CHAT_ROLES = {"user": USER, "assistant": CHARACTER, "system": NARRATOR, "developer": NARRATOR}
NARRATORS_NAME = "System"  # SillyTavern signs narration with this.

_NAMED = re.compile(r"([^:：\n]{1,100})(?:: |：|:\n|:$)")


@dataclass(frozen=True)
class Sent:
    message: Message
    role: str  # It is empty for a tool's result or an example.
    text: str  # It is without the speaker's name, a model's reasoning and any pasted context.
    directory: Directory
    speaker: Node | None = None
    namesakes: Sequence[Node] = ()  # Its name fits several, as the client has mangled it.
    is_signed: bool = False  # It is narration, and the client says so.
    has_reasoning: bool = False
    is_judged: bool = True  # What a user asks of the assistant is never taken for an instruction.

    @property
    def is_spoken(self) -> bool:
        return self.role in (USER, CHARACTER) and bool(self.text)

    @property
    def line(self) -> ChatLine:
        return ChatLine(self.role, self.text, self.speaker)

    @cached_property
    def mark(self) -> str:
        return mark_of(self.role, self.text)

    @cached_property
    def odds(self) -> float:
        """Return the probability that it is an instruction."""
        if not self.is_judged:
            return float(self.role == NARRATOR)
        return instruction_odds(self.text, self.directory.people.encoder, self.directory.language)

    @cached_property
    def is_plain(self) -> bool:
        return is_plain(self.text, self.speaker, self.directory)

    def is_kept_from(self, node: Node) -> bool:
        """Tell whether a part of it is a whisper or a thought of others."""
        spans = (
            Reader(self.directory.people, self.directory.language, False)
            .read(self.text, None)
            .spans
        )
        return any(node in s.excluded or (s.only and node not in s.only) for s in spans)

    @cached_property
    def opens_with_a_name(self) -> bool:
        """Tell "Erik comes in" from an instruction to the model, which opens with no name."""
        told = self.text[: limits.NAME].lstrip("*")
        return any(each.start == 0 for each in self.directory.names.mentions(told))

    @property
    def moves_someone(self) -> bool:
        told = self.text[: limits.STATEMENT].lstrip("*")
        return self.opens_with_a_name and moves_anyone(told, None, self.directory)

    @property
    def is_example(self) -> bool:
        return str(self.message.get("name")).startswith("example_")


def read_messages(
    messages: Sequence[Message], members: Sequence[Node], directory: Directory, *, is_judged: bool
) -> list[Sent]:
    """Read a request's messages. `members` are those who are known to answer in this chat."""
    apart = [piece for message in messages for piece in _unmerged(message, members)]
    sent = [_read(message, members, directory, is_judged) for message in apart]
    answering = {*members, *(each.speaker for each in sent if each.role == CHARACTER)}
    own = [each for each in sent if each.role == USER and each.text]
    # A user's "Mira: …" is said to Mira, unless the client signs all lines and Mira is no answerer.
    signs_all = all(_NAMED.match(each.text) for each in own[-4:])
    return [_signed(each, answering) if signs_all and each.role == USER else each for each in sent]


def _unmerged(message: Message, members: Sequence[Node]) -> Iterator[Message]:
    """Split the replies of several members, which some clients join into one message."""
    content = message.get("content")
    if message["role"] != "assistant" or len(members) < 2 or not isinstance(content, str):
        yield message
        return
    name = "|".join(re.escape(member.title) for member in members)
    has_hidden_part = REASONING.search(content)  # Its reasoning may draft a line for anyone.
    pieces = [content] if has_hidden_part else re.split(rf"\n\n(?=(?:{name}): )", content)
    yield from (message | {"content": piece} for piece in pieces)


def _read(message: Message, members: Sequence[Node], directory: Directory, is_judged: bool) -> Sent:
    name = message.get("name")
    name = name[: limits.NAME] if isinstance(name, str) else ""
    role = "" if name.startswith("example_") else CHAT_ROLES.get(message["role"], "")
    text = without_echoes(text_of(message.get("content")) or "").strip()
    sent = Sent(message, role, text, directory, is_judged=is_judged)
    if role == NARRATOR:
        words = text.removeprefix(f"{NARRATORS_NAME}: ")
        return replace(sent, text=words, is_signed=words != text or name == NARRATORS_NAME)
    if name and (bearers := _bearers(name, members, directory)):
        sent = (
            replace(sent, speaker=bearers[0])
            if len(bearers) == 1
            else replace(sent, namesakes=bearers)
        )
    if role == CHARACTER:  # The name may stand before the reasoning, or after it.
        sent = _signed(sent)
        words, count = REASONING.subn("", sent.text)
        sent = replace(sent, text=words.strip(), has_reasoning=bool(count))
        return _signed(sent) if count and not sent.speaker else sent
    return sent


def _signed(sent: Sent, unless: Container[Node | None] = ()) -> Sent:
    """Take the speaker from a name at the start of the text."""
    named = _NAMED.match(sent.text)
    if named and (speaker := sent.directory.character_named(named[1])) and speaker not in unless:
        return replace(sent, speaker=speaker, text=sent.text[named.end() :].strip())
    return sent


def _bearers(name: str, members: Sequence[Node], directory: Directory) -> list[Node]:
    """Return whom a `name` field may mean. Clients put _ for all but ASCII letters and digits."""

    def mangled(written: str) -> str:
        return re.sub(
            r"\W", lambda sign: "_" * (1 + (sign[0] > "\uffff")), written, flags=re.ASCII
        )[:64]

    cast = directory.of_kind(Node.Kind.CHARACTER) if "_" in name else ()
    fitting = [node for node in cast if name in map(mangled, [node.title, *node.aliases])]
    exact = directory.character_named(name)
    return [node for node in fitting if node in members] or fitting or ([exact] if exact else [])
