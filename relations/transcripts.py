"""Reads a transcript that was pasted or saved to a file."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from analysis.text.concepts import name_key
from core.errors import Invalid
from core.input_limits import load_json
from core.text.messages import text_of

ROLES = {
    "user": "user me i you human ich nutzer nutzerin benutzer benutzerin 我 用户",
    "assistant": "assistant ai bot model assistent assistentin ki 助手 助理",
    "system": "system developer tool",
}

MAX_NAME_WORDS = 4

_SAID = re.compile(r" said$| hat gesagt$|\s*说$")  # A page that is copied has "ChatGPT said:".
_LABELLED = re.compile(r"(?:\[[^\]]{1,40}\])?(?P<name>[^:：]{1,80})[:：]\**(?P<text>.*)")


def read_transcript(
    text: str, *, user: Iterable[str], counterpart: Iterable[str]
) -> list[dict[str, str]]:
    """Parse lines such as `Me: …` and `Assistant: …`, or a chat API's list of messages as JSON.

    `user` and `counterpart` are further names that the two go by.
    """
    roles = {name: role for role, names in ROLES.items() for name in names.split()}
    roles |= dict.fromkeys(map(name_key, counterpart), "assistant")
    roles |= dict.fromkeys(map(name_key, user), "user")
    if re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return _from_json(text, roles)
    labelled = [_labelled(line) for line in text.splitlines()]
    roles |= dict.fromkeys(_other_speakers([name for name, _text in labelled], roles), "assistant")
    turns: list[tuple[str, list[str]]] = []
    for line, (name, words) in zip(text.splitlines(), labelled, strict=True):
        if role := roles.get(name):
            turns.append((role, [words]))
        elif turns:  # Anything above the first speaker is a title.
            turns[-1][1].append(line)
    if not any(role == "user" for role, _lines in turns):
        detail = _("Begin each of your messages with “Me:”, and each reply with “Assistant:”.")
        raise Invalid(detail, field="transcript")
    return [{"role": role, "content": "\n".join(lines).strip()} for role, lines in turns]


def _labelled(line: str) -> tuple[str, str]:
    """Return the name before a line's colon, if there is one, and the words after it."""
    found = _LABELLED.fullmatch(line.strip())
    name = _SAID.sub("", found["name"].strip("#*>- \t")) if found else ""
    is_name = found and len(name.split()) <= MAX_NAME_WORDS
    return (name_key(name), found["text"]) if found and is_name else ("", line)


def _other_speakers(names: list[str], roles: dict[str, str]) -> list[str]:
    """Return the unknown names, such as "ChatGPT", that reply where no known one does."""
    found, waiting = [], list[str]()
    for name in filter(None, names):
        if role := roles.get(name):
            found += waiting[:1] * (role == "user")
            waiting = []
        else:
            waiting.append(name)
    is_answered = any(roles.get(name) == "assistant" for name in names)
    return [] if is_answered else found + waiting[:1]


def _from_json(text: str, roles: dict[str, str]) -> list[dict[str, str]]:
    detail = _("This JSON is no list of messages with role and content.")
    refusal = Invalid(detail, field="transcript")
    try:
        data = load_json(text)
        listed = data["messages"] if isinstance(data, dict) else data
        pairs = [(roles[name_key(str(item["role"]))], text_of(item["content"])) for item in listed]
    except (ValueError, KeyError, TypeError) as error:
        raise refusal from error
    if any(content is None for _role, content in pairs):
        raise refusal
    return [{"role": role, "content": content or ""} for role, content in pairs]
