"""These tags render story times, names and URLs for the world being visited."""

import re
import zlib
from typing import Any

from django import template
from django.template import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import conditional_escape, escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from core.ui_language import in_sentence, interface_code
from worlds import dates, time_steps
from worlds.initials import initials
from worlds.models import Node, Simulation, Turn
from worlds.pages import at_moment
from worlds.slider import slider_of

register = template.Library()

HUES = 12
STEPS_SHOWN = 3

register.filter(initials)
register.filter(in_sentence)


@register.simple_tag(takes_context=True)
def world_url(context: Context, name: str, *args: Any) -> str:
    return str(context["visit"].url(name, *args))


@register.simple_tag(takes_context=True)
def node_url(context: Context, node: Node) -> str:
    return str(context["visit"].url_of(node))


@register.simple_tag(takes_context=True)
def story_time(context: Context, time: int | None, turn: int | None = None) -> str:
    """Format a time. With the number of its turn, a story without dates gives the chapter."""
    if time is None:
        return _("Before the story")
    return chapter(context, turn, time) or dates.format_time(time, context["world"].calendar)


@register.simple_tag(takes_context=True)
def story_day(context: Context, time: int | None, turn: int | None = None) -> str:
    if time is None:
        return _("Before the story")
    return chapter(context, turn, time) or dates.format_day(time, context["world"].calendar)


@register.simple_tag(takes_context=True)
def ago(context: Context, time: int, turn: int | None = None) -> str:
    if found := context["visit"].chapters.at(turn, time):
        return str(found.during(interface_code()))
    return dates.ago(time, context["visit"].now, context["world"].calendar)


@register.simple_tag(takes_context=True)
def chapter(context: Context, turn: int | None, time: int | None = None) -> str:
    found = context["visit"].chapters.at(turn, time) if turn else None
    return str(found.label(interface_code())) if found else ""


@register.simple_tag(takes_context=True)
def step_of(context: Context, turn: Turn) -> str:
    return time_steps.describe_step_of(turn, context["world"].calendar)


@register.simple_tag(takes_context=True)
def waiting_steps(context: Context) -> dict[str, Any]:
    """Return the latest entries whose step waits, for those who may decide on them."""
    visit = context["visit"]
    rows = time_steps.waiting(visit.simulation.turns.select_related("story"))
    count = rows.count() if visit.can_edit else 0
    more = max(0, count - STEPS_SHOWN)
    return {"count": count, "latest": rows[more:count], "more": more}


@register.simple_tag(takes_context=True)
def prose(context: Context, text: str) -> SafeString:
    """Escape a user's text and turn each `@handle` into a link."""
    html, position = SafeString(), 0
    for node, start, end in context["visit"].directory.names.handles(text):
        url = node_url(context, node)
        link = format_html('<a class="mention" href="{}">{}</a>', url, node.title)
        html += escape(text[position:start]) + link
        position = end
    return html + escape(text[position:])


@register.filter
def emphasised(html: SafeString) -> SafeString:
    """Render text between asterisks, which role-players use for actions, as italic or bold."""
    bold = re.sub(r"\*\*(?=\S)([^*\n]+)\*\*", r"<strong>\1</strong>", conditional_escape(html))
    return SafeString(re.sub(r"\*(?=\S)([^*\n]+)\*", r"<em>\1</em>", bold))


@register.simple_tag(takes_context=True)
def spelled_out(context: Context, text: str) -> str:
    return str(context["visit"].directory.spell_out(text))


@register.simple_tag
def avatar(node: Node, letters: str = "") -> SafeString:
    if node.has_portrait:
        url = reverse("portrait", args=[node.pk])
        return format_html('<img class="avatar" src="{}" alt="">', url)
    html = '<span class="avatar hue-{}" aria-hidden="true">{}</span>'
    return format_html(html, hue(node), letters or initials(node.title))


@register.filter
def hue(node: Node) -> int:
    return zlib.crc32(node.slug.encode()) % HUES


@register.simple_tag
def icon(name: str) -> SafeString:
    html = '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(html, static("worldream/icons.svg"), name)


@register.simple_tag(takes_context=True)
def slider(context: Context) -> dict[str, Any]:
    return slider_of(context["visit"]) | {"present": at_moment(context["request"], "")}


@register.simple_tag(takes_context=True)
def other_simulations(context: Context) -> list[tuple[Simulation, str]]:
    """Return each simulation with the URL of this page in it, if the world has several."""
    match, runs = context["request"].resolver_match, list(context["world"].simulations.all())
    if len(runs) < 2 or context["visit"].is_player:
        return []
    here = {name: value for name, value in match.kwargs.items() if name not in ("owner", "world")}
    # Entries, memories and this simulation's own nodes have no page in another simulation.
    is_stable = match.url_name and "delete" not in match.url_name
    is_shared = here.keys() <= {"slug"} and is_stable
    if is_shared and here:
        is_shared = not context["world"].nodes.filter(simulation__isnull=False, **here).exists()
    page = [match.url_name, *here.values()] if is_shared else ["world"]
    return [(run, run.url(*page)) for run in runs]


register.filter("time_step", time_steps.describe)
