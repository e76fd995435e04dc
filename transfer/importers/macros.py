"""Expands the macros of cards, lorebooks and chats, such as {{char}}."""

import re

_MACRO = re.compile(r"\{\{([^{}]{0,2000})\}\}|<(bot|char|user)>", re.IGNORECASE)
MOST = 2000  # At most this many are expanded in one text, so that it cannot blow up.
SILENT = ("//", "comment:", "hidden_key:", "original")


def names_character(text: str) -> bool:
    """Tell whether a text has a macro for the character's name."""
    return expanded(text, "A", "") != expanded(text, "B", "")


def expanded(text: str, character: str, user: str) -> str:
    """Expand a card's macros. A random choice gives its first option, and unknown ones stay."""

    def words_for(found: re.Match[str]) -> str:
        written = (found[1] or found[2] or "").strip()
        name, _colon, rest = written.partition(":")
        match name.lower():
            case "char" | "bot" | "charifnotgroup":
                return character or found[0]
            case "user":
                return user
            case "random" | "pick" if rest:
                return re.split("::" if rest.startswith(":") else ",", rest.lstrip(":"))[0].strip()
            case "reverse":
                return rest[::-1]
        return "" if written.lower().startswith(SILENT) else found[0]

    return _MACRO.sub(words_for, text, count=MOST)
