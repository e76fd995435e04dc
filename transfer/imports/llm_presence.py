"""Asks the language model who is present in each scene of a prose text."""

from collections.abc import Callable

from pydantic import OnErrorOmit

from analysis.grounding import SourceText
from core.llm import structured
from core.llm.client import ModelFailure
from core.llm.connection import Connection
from transfer.imports.lifecycle import Importing
from transfer.imports.plan import BY_RULES, Stretch
from transfer.models import Import

TASK = """Say which of `cast` are bodily present in this passage of a story, and could hear what \
is said in it. One who is only spoken of, or written to, is not present. For each, give a quote \
that shows it."""


class Person(structured.Shape):
    name: str
    quote: str


class Presence(structured.Shape):
    present: list[OnErrorOmit[Person]]


def propose(
    importing: Importing,
    server: Connection,
    most: int | None = None,
    report: Callable[[int, int], None] | None = None,
) -> bool:
    """Ask about scenes, and return whether more are left. A bad answer keeps the rules' guess."""
    source, plan = importing.source, importing.plan
    scenes = dict(source.proposed.get("scenes", {}))
    waiting = [s for s in plan.stretches if s.by == BY_RULES and str(s.start) not in scenes]
    cast = {name: figure.aliases for name, figure in plan.figures.items()}
    rows = Import.objects.filter(pk=source.pk, state=Import.State.PREVIEW)
    for done, stretch in enumerate(waiting[:most] if cast else (), start=1):
        try:
            present = _present_in(stretch, cast, importing, server)
            scenes[str(stretch.start)] = list(map(plan.original, present))
        except ModelFailure as failure:
            if failure.is_outage:
                raise
            scenes[str(stretch.start)] = []
        source.proposed = {"scenes": scenes, "model": server.label}
        if not rows.update(proposed=source.proposed):
            return False
        if report:
            report(done, len(waiting))
    return bool(cast and most and len(waiting) > most)


def _present_in(
    stretch: Stretch, cast: dict[str, list[str]], importing: Importing, server: Connection
) -> list[str]:
    text = "\n".join(entry.body for entry in stretch.entries)
    material = {"cast": cast, "passage": text}
    answer = structured.ask(
        Presence, TASK, material, purpose="presence", user=importing.user, connection=server
    )
    source = SourceText(text, "en")
    return [p.name for p in answer.present if p.name in cast and source.has_quote(p.quote)]
