"""Has the language model say who is present, who speaks and who whispers in each scene of prose."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import OnErrorOmit

from analysis.grounding import SourceText
from core.llm import structured
from core.llm.connection import Connection
from core.llm.failures import ModelFailure
from transfer.imports.plan import Plan
from transfer.imports.prose_plan import BY_RULES, Stretch
from transfer.models import Import

if TYPE_CHECKING:
    from transfer.imports.lifecycle import Importing

TASK = """`paragraphs` is a passage of a story, by number. Use only the names in `cast`.
In `present`, list who is bodily there and could hear what is said. One who is only spoken of, or \
written to, is not present. Give a quote that shows each.
In `speakers`, say who speaks the quoted words of each paragraph that has any, and quote their \
first words.
In `asides`, list each paragraph that not all of those present can hear, such as a whisper, with \
all who do hear it, and a quote that shows it."""


class Person(structured.Shape):
    name: str
    quote: str


class Speaker(Person):
    paragraph: int


class Aside(structured.Shape):
    paragraph: int
    heard_by: list[str]
    quote: str


class Presence(structured.Shape):
    present: list[OnErrorOmit[Person]]
    speakers: list[OnErrorOmit[Speaker]] = []
    asides: list[OnErrorOmit[Aside]] = []


def unread_scenes(plan: Plan) -> list[Stretch]:
    """Return the scenes that neither the user nor the model has settled. Each takes one call."""
    asked = plan.proposed.get("scenes", {})
    scenes = plan.stretches if plan.people else []
    return [each for each in scenes if each.by == BY_RULES and str(each.start) not in asked]


def propose(
    importing: "Importing",
    server: Connection,
    most: int | None = None,
    report: Callable[[int, int], None] | None = None,
) -> bool:
    """Ask about some scenes, and return whether more are left. A bad answer changes nothing."""
    source, plan = importing.source, importing.plan
    waiting = unread_scenes(plan)
    rows = Import.objects.filter(pk=source.pk, state=Import.State.PREVIEW)
    cast = {name: figure.aliases for name, figure in plan.people.items()}
    for done, stretch in enumerate(waiting[:most], start=1):
        paragraphs = {n: each.body for n, each in enumerate(stretch.entries, stretch.start)}
        material = {"cast": cast, "paragraphs": paragraphs}
        try:
            answer = structured.ask(
                Presence, TASK, material, purpose="presence", user=importing.user, connection=server
            )
        except ModelFailure as failure:
            if failure.is_outage:
                raise
            answer = Presence(present=[])
        found = _checked(answer, stretch.start, paragraphs, plan).items()
        merged = {kind: source.proposed.get(kind, {}) | new for kind, new in found}
        source.proposed = merged | {"model": server.label}
        if not rows.update(proposed=source.proposed):
            return False
        if report:
            report(done, len(waiting))
    return bool(most and len(waiting) > most)


def _checked(
    answer: Presence, start: int, paragraphs: dict[int, str], plan: Plan
) -> dict[str, dict[str, Any]]:
    """Keep what names the cast and quotes the text. A speaker's quote must be of that paragraph."""
    code = plan.manuscript.language
    scene = SourceText("\n".join(paragraphs.values()), code)

    def originals(names: list[str]) -> list[str]:
        return [plan.original(name) for name in names if name in plan.people]

    present = originals([each.name for each in answer.present if scene.has_quote(each.quote)])
    speakers = {
        str(each.paragraph): plan.original(each.name)
        for each in answer.speakers
        if plan.original(each.name) in present
        and SourceText(paragraphs.get(each.paragraph, ""), code).has_quote(each.quote)
    }
    asides = {
        str(each.paragraph): originals(each.heard_by)
        for each in answer.asides
        if each.paragraph in paragraphs and scene.has_quote(each.quote)
    }
    return {"scenes": {str(start): present}, "speakers": speakers, "asides": asides}
