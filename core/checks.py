import re
from typing import Any

from django.conf import settings
from django.core import checks

from analysis.encoders.catalogue import MODELS
from core import embedder
from core.llm.connection import is_address, is_key


@checks.register("worldream")
def embedder_is_known(**kwargs: Any) -> list[checks.CheckMessage]:
    choices = [embedder.OFF, *MODELS]
    if settings.EMBEDDER_URL and not re.match(r"https?://\S+$", settings.EMBEDDER_URL):
        hint = "Give an address such as http://localhost:11434/v1."
        return [checks.Error("WORLDREAM_EMBEDDER_URL is no address.", hint=hint, id="core.E002")]
    if settings.EMBEDDER in choices or settings.EMBEDDER_URL:
        return []
    fault = f"WORLDREAM_EMBEDDER names an unknown embedder: {settings.EMBEDDER}"
    hint = f"Use one of: {', '.join(choices)}. Or set WORLDREAM_EMBEDDER_URL."
    return [checks.Error(fault, hint=hint, id="core.E001")]


@checks.register("worldream")
def language_model_is_named(**kwargs: Any) -> list[checks.CheckMessage]:
    faults = {
        "WORLDREAM_LLM_URL is no plain address.": not is_address(settings.LLM_URL),
        "WORLDREAM_LLM_MODEL is not set.": not settings.LLM_MODEL,
        "WORLDREAM_LLM_KEY holds a space or a sign that no key has.": not is_key(settings.LLM_KEY),
    }
    hint = "Give an address such as http://localhost:11434/v1, and the name of a model there."
    found = (fault for fault, applies in faults.items() if applies and settings.LLM_URL)
    return [checks.Error(fault, hint=hint, id="core.E003") for fault in found]
