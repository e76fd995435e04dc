import re
from typing import Any

from django.conf import settings
from django.core import checks

from core import embedder


@checks.register()
def embedder_is_known(**kwargs: Any) -> list[checks.CheckMessage]:
    choices = [embedder.OFF, *embedder.MODELS]
    if settings.EMBEDDER_URL and not re.match(r"https?://\S+$", settings.EMBEDDER_URL):
        hint = "Give an address such as http://localhost:11434/v1."
        return [checks.Error("WORLDREAM_EMBEDDER_URL is no address.", hint=hint, id="core.E002")]
    if settings.EMBEDDER in choices or settings.EMBEDDER_URL:
        return []
    return [
        checks.Error(
            f"WORLDREAM_EMBEDDER names an unknown embedder: {settings.EMBEDDER}",
            hint=f"Use one of: {', '.join(choices)}. Or set WORLDREAM_EMBEDDER_URL.",
            id="core.E001",
        )
    ]
