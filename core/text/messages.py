from typing import Any


def text_of(content: Any) -> str | None:
    """A chat message's content is a text, a list of parts, or null. None for anything else."""
    if isinstance(content, list):
        texts = [part.get("text", "") if isinstance(part, dict) else part for part in content]
        return "\n".join(texts) if all(isinstance(text, str) for text in texts) else None
    return "" if content is None else content if isinstance(content, str) else None
