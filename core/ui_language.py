"""Helpers for the words on a page that do not come from the translation catalogue."""

from django.utils import translation

from analysis.text.language import CODES


def interface_code() -> str:
    code = (translation.get_language() or "")[:2]
    return code if code in CODES else "en"


def in_sentence(label: object) -> str:
    """Return a label as it is written inside a sentence, where German keeps its capitals."""
    return str(label) if interface_code() == "de" else str(label).lower()


def written_in(code: str) -> translation.override:
    """Translate into a world's language, for text that becomes part of that world."""
    return translation.override(
        translation.get_supported_language_variant(code if code in CODES else "en")
    )
