"""The reader's language, for the words on a page that do not come from the catalogue."""

from django.utils import translation

from analysis.text.language import CODES


def interface_code() -> str:
    code = (translation.get_language() or "")[:2]
    return code if code in CODES else "en"


def in_sentence(label: object) -> str:
    """A label as it is written inside a sentence, where German keeps its capitals."""
    return str(label) if interface_code() == "de" else str(label).lower()


def written_in(code: str) -> translation.override:
    """For what becomes part of a world, and so follows its language and not the reader's."""
    return translation.override(translation.get_supported_language_variant(code))
