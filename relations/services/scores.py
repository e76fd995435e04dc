from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from core.errors import Invalid
from relations.vector import DIMENSIONS, Resilience


def checked_scoring(
    signals: Mapping[str, float],
    corrections: Sequence[str] = (),
    resilience_type: str | None = None,
) -> dict[str, Any]:
    """Validate the fields of a `Scored` row. A scored resilience counts as tested by default."""
    for name, value in signals.items():
        if name not in DIMENSIONS or not 0 <= value <= 1:
            detail = _("Give from 0 to 1, for one of: %s.") % ", ".join(DIMENSIONS)
            raise Invalid(detail, field=f"signals.{name}")
    if unscored := [name for name in corrections if name not in signals]:
        detail = _("A correction needs the value that was asked for, and there is none for %s.")
        raise Invalid(detail % unscored[0], field="corrections")
    if resilience_type is None:
        is_scored = "resilience" in signals
        resilience_type = Resilience.RELATIONSHIP if is_scored else Resilience.UNTESTED
    if resilience_type not in list(Resilience):
        raise Invalid(_("Use one of: %s.") % ", ".join(Resilience), field="resilience_type")
    return {
        "signals": {name: signals[name] for name in DIMENSIONS if name in signals},
        "corrections": [name for name in DIMENSIONS if name in corrections],
        "resilience_type": str(resilience_type),
    }
