from typing import Any

from django.conf import settings
from django.core import checks

from core import embedder


@checks.register()
def embedder_is_known(**kwargs: Any) -> list[checks.CheckMessage]:
    choices = [embedder.OFF, *embedder.MODELS]
    if settings.EMBEDDER in choices:
        return []
    return [
        checks.Error(
            f"WORLDREAM_EMBEDDER names an unknown embedder: {settings.EMBEDDER}",
            hint=f"Use one of: {', '.join(choices)}.",
            id="core.E001",
        )
    ]
