"""The reader's language, for the words on a page that do not come from the catalogue."""

from django.utils.translation import get_language

from core.text.language import CODES


def interface_code() -> str:
    code = (get_language() or "")[:2]
    return code if code in CODES else "en"


def in_sentence(label: object) -> str:
    """A label as it is written inside a sentence, where German keeps its capitals."""
    return str(label) if interface_code() == "de" else str(label).lower()
