from typing import Any

from django.utils.translation import gettext as _

from characters.context.builder import Context
from characters.context.items import Part


def viewer_context(built: Context) -> dict[str, Any]:
    """Return the template context for the viewer: each part, with its span of the token bar."""
    labels = {
        Part.FACTS: _("Known now"),
        Part.PROMISES: _("Open promises"),
        Part.RECENT: _("Recent"),
        Part.RELEVANT: _("Relevant past"),
        Part.FORMATIVE: _("Formative"),
        Part.BELIEFS: _("Beliefs"),
        Part.SKILLS: _("Skills"),
        Part.RELATIONSHIPS: _("Relationships"),
    }
    parts, spent = [], 0
    for part, label in labels.items():
        items = [item for item in built.included if item.part is part]
        tokens = sum(item.tokens for item in items)
        parts.append({"name": part, "label": label, "items": items, "x": spent, "tokens": tokens})
        spent += tokens
    rest = {"name": Part.FADED, "label": _("Headings and gaps"), "tokens": built.tokens - spent}
    stirred = [item for item in (*built.included, *built.omitted) if item.stirred_by]
    return {"built": built, "parts": [*parts, rest | {"x": spent, "items": []}], "stirred": stirred}
