"""Reads the data exports of ChatGPT and Claude, one conversation at a time."""

from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import ijson
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line, sentences
from analysis.text.words import normal_form
from core import limits
from core.input_limits import OverLimit, require_at_most, require_small_json
from profiles.suggestions import Offer
from transfer.importers.chatgpt_markup import without_markers
from transfer.importers.files import items, mapping, string
from transfer.importers.json_stream import elements_in
from transfer.importers.timestamps import LATEST, parse_time
from transfer.manuscript import Format, Manuscript, Session, Unreadable

USER, ASSISTANT = "user", "assistant"
MARKERS = {"mapping": Format.CHATGPT, "chat_messages": Format.CLAUDE}


class SentMessage(NamedTuple):
    role: str
    text: str
    time: int | None


class Dialogue(NamedTuple):
    id: str
    title: str
    time: int
    lines: list[SentMessage]


def conversations_in(data: Any) -> list[Any] | None:
    """Return the conversations of an export, or None if the data is not one."""
    listed = mapping(data).get("conversations", [data]) if isinstance(data, dict) else data
    is_export = any(not MARKERS.keys().isdisjoint(mapping(each)) for each in items(listed))
    return listed if is_export else None


def needs_streaming(text: str) -> bool:
    """Tell whether this is an export with too many short messages to be parsed at once."""
    try:
        require_small_json(text, limits.DOCUMENT_ITEMS)
    except OverLimit:
        return any(f'"{key}"' in text for key in MARKERS)
    return False


def streamed(file: IO[bytes]) -> Iterator[Any]:
    count = 0
    try:
        for conversation in elements_in(file, "conversations"):
            count += 1
            yield conversation
    except (ijson.JSONError, UnicodeError):
        detail = _("The JSON is cut off or damaged after %d conversations.")
        raise Unreadable(detail % count) from None


def read(conversations: Iterable[Any]) -> Manuscript:
    manuscript, talks = Manuscript(""), dict[str, Dialogue]()
    messages = characters = 0
    for number, given in enumerate(map(mapping, conversations), start=1):
        require_at_most(number, limits.RECORDS, _("conversations"))
        kind = next((kind for key, kind in MARKERS.items() if key in given), None)
        manuscript.format = manuscript.format or kind or ""
        parse = _chatgpt if kind == Format.CHATGPT else _claude
        if given.get("is_do_not_remember"):
            manuscript.skip(_("Conversations that were marked as not to be remembered"))
        elif kind and (talk := parse(given, manuscript)).lines:
            talks[talk.id or f"{talk.time}-{len(talks)}"] = talk
            messages += len(talk.lines)
            characters += sum(len(line.text) for line in talk.lines)
            require_at_most(messages, limits.LINES, _("messages"))
            require_at_most(characters, limits.CHAT_BYTES, _("characters of text"))
        else:
            manuscript.skip(_("Conversations with no text"))
    if not manuscript.format:
        raise Unreadable(_("It holds no conversations of ChatGPT or Claude."))
    manuscript.title = "ChatGPT" if manuscript.format == Format.CHATGPT else "Claude"
    for name, talk in sorted(talks.items(), key=lambda pair: pair[1].time):
        _add(manuscript, name[-100:], talk)
    return manuscript


def _add(manuscript: Manuscript, name: str, talk: Dialogue) -> None:
    scene = f"{talk.title[:80]} ({name[-6:]})"
    scene = f"{scene} {name}" if scene in manuscript.sessions else scene
    time = talk.time or None
    began = time or next((line.time for line in talk.lines if line.time), None)
    began = began if began and 0 < began < LATEST else None
    manuscript.sessions[scene] = Session(name, talk.title, began)
    for role, text, sent in talk.lines:
        time = sent or time
        manuscript.add(text, speaker=role, witnesses=(USER, ASSISTANT), scene=scene, time=time)


def _identity(given: dict[str, Any], *keys: str) -> str:
    name = next(filter(None, (string(given.get(key)) for key in keys)), "")
    return "".join(filter(str.isprintable, name[-limits.STATEMENT :])).strip()


def _title(given: Any) -> str:
    return one_line(string(given)[: limits.STATEMENT])[: limits.NAME] or _("Untitled")


def _path(parents: dict[str, str], leaf: str) -> list[str]:
    """Return the ids from the root to the leaf. It stops where a damaged tree has a cycle."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf], leaf = None, parents[leaf]
    return list(reversed(path))


def _chatgpt(given: dict[str, Any], manuscript: Manuscript) -> Dialogue:
    require_at_most(len(mapping(given["mapping"])), limits.RECORDS, _("messages in a conversation"))
    nodes = {key: mapping(node) for key, node in mapping(given["mapping"]).items()}
    messages = {key: mapping(node.get("message")) for key, node in nodes.items()}
    parents = {key: string(node.get("parent")) for key, node in nodes.items()}
    if (leaf := string(given.get("current_node"))) not in nodes:
        leaves = sorted(nodes.keys() - set(parents.values()))
        times = {key: parse_time(messages[key].get("create_time")) or 0 for key in leaves}
        leaf = max(leaves, key=times.__getitem__, default="")
    path = _path(parents, leaf)
    reason = _("Messages that were edited away or regenerated")
    manuscript.skip(reason, sum(bool(messages[key]) for key in nodes.keys() - set(path)))
    shown = (_visible(messages[key], manuscript) for key in path if messages[key])
    time, title = parse_time(given.get("create_time")) or 0, _title(given.get("title"))
    return Dialogue(_identity(given, "conversation_id", "id"), title, time, [*filter(None, shown)])


def _visible(message: dict[str, Any], manuscript: Manuscript) -> SentMessage | None:
    content = mapping(message.get("content"))
    role = normal_form(string(mapping(message.get("author")).get("role")))
    given = items(content.get("parts"))
    parts = (part.get("text") if isinstance(part, dict) else part for part in given)
    text = without_markers("\n".join(filter(None, map(string, parts)))).strip()
    kind, recipient = content.get("content_type"), message.get("recipient") or "all"
    if kind == "user_editable_context":
        _offer(manuscript, "recurring_contexts", string(content.get("user_profile")))
        _offer(manuscript, "custom_rules", string(content.get("user_instructions")))
    elif recipient == "bio":
        _offer(manuscript, "recurring_contexts", text)
    is_hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    is_dialogue = role in (USER, ASSISTANT) and kind in ("text", "multimodal_text")
    if is_dialogue and text and recipient == "all" and not is_hidden:
        return SentMessage(role, text, parse_time(message.get("create_time")))
    manuscript.skip(_("Messages that are hidden, empty, thinking or the work of tools"))
    return None


def _offer(manuscript: Manuscript, field: str, text: str) -> None:
    """Suggest the user's sentences for the profile, without ChatGPT's words around the fence."""
    own = text.split("```")[1] if text.count("```") > 1 else text
    offers = (Offer(field, one_line(line)) for line in sentences(own[: limits.NOTE]))
    if len(manuscript.offers) < limits.NODES_PER_LIST:
        manuscript.offers += [o for o in offers if o.value and o not in manuscript.offers]


def _claude(given: dict[str, Any], manuscript: Manuscript) -> Dialogue:
    messages = list(map(mapping, items(given["chat_messages"])))
    require_at_most(len(messages), limits.RECORDS, _("messages in a conversation"))
    by_id = {string(message.get("uuid")): message for message in messages}
    parents = {key: string(message.get("parent_message_uuid")) for key, message in by_id.items()}
    if len(by_id) == len(messages) and any(key and key in by_id for key in parents.values()):
        leaf = string(given.get("current_leaf_message_uuid"))
        messages = [by_id[key] for key in _path(parents, leaf if leaf in by_id else [*by_id][-1])]
        reason = _("Messages that were edited away or regenerated")
        manuscript.skip(reason, len(by_id) - len(messages))
    lines = []
    for message in messages:
        blocks = list(map(mapping, items(message.get("content"))))
        texts = [string(block.get("text")) for block in blocks if block.get("type") == "text"]
        manuscript.skip(_("Thinking, and the work of tools"), len(blocks) - len(texts))
        attached = len(items(message.get("attachments"))) or len(items(message.get("files")))
        manuscript.skip(_("Attached files"), attached)
        if text := ("\n\n".join(texts) if texts else string(message.get("text"))).strip():
            sender = normal_form(string(message.get("sender")))
            role = USER if sender in ("human", USER) else ASSISTANT
            lines.append(SentMessage(role, text, parse_time(message.get("created_at"))))
        else:
            manuscript.skip(_("Messages with no text"))
    time = parse_time(given.get("created_at")) or 0
    return Dialogue(_identity(given, "uuid"), _title(given.get("name")), time, lines)
