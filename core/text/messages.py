from typing import Any


def text_of(content: Any) -> str | None:
    """Return the text of a message's content, or None if it is no text, list of parts or null."""
    if isinstance(content, list):
        texts = [part.get("text", "") if isinstance(part, dict) else part for part in content]
        return "\n".join(texts) if all(isinstance(text, str) for text in texts) else None
    return "" if content is None else content if isinstance(content, str) else None
