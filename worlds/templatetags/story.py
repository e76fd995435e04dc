"""Tags for every template: story times, names and addresses, in the world being visited."""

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

from core.ui_language import in_sentence
from worlds import dates
from worlds.initials import initials
from worlds.models import Node, Simulation
from worlds.pages import at_moment
from worlds.slider import slider_of

register = template.Library()

HUES = 12

register.filter(initials)
register.filter(in_sentence)


@register.simple_tag(takes_context=True)
def world_url(context: Context, name: str, *args: Any) -> str:
    return str(context["visit"].url(name, *args))


@register.simple_tag(takes_context=True)
def node_url(context: Context, node: Node) -> str:
    return str(context["visit"].url_of(node))


@register.simple_tag(takes_context=True)
def story_time(context: Context, time: int | None) -> str:
    return _("Before the story") if time is None else dates.written(time, context["world"].calendar)


@register.simple_tag(takes_context=True)
def story_day(context: Context, time: int | None) -> str:
    return (
        story_time(context, time)
        if time is None
        else dates.written_day(time, context["world"].calendar)
    )


@register.simple_tag(takes_context=True)
def ago(context: Context, time: int) -> str:
    return dates.ago(time, context["visit"].now, context["world"].calendar)


@register.simple_tag(takes_context=True)
def prose(context: Context, text: str) -> SafeString:
    """A user's text, escaped, with each `@handle` as a link."""
    html, position = SafeString(), 0
    for node, start, end in context["visit"].directory.names.handles(text):
        link = format_html(
            '<a class="mention" href="{}">{}</a>', node_url(context, node), node.title
        )
        html += escape(text[position:start]) + link
        position = end
    return html + escape(text[position:])


@register.filter
def emphasised(html: SafeString) -> SafeString:
    """Role-players put what they do between asterisks."""
    bold = re.sub(r"\*\*(?=\S)([^*\n]+)\*\*", r"<strong>\1</strong>", conditional_escape(html))
    return SafeString(re.sub(r"\*(?=\S)([^*\n]+)\*", r"<em>\1</em>", bold))


@register.simple_tag(takes_context=True)
def spelled_out(context: Context, text: str) -> str:
    return str(context["visit"].directory.spell_out(text))


@register.simple_tag
def avatar(node: Node, letters: str = "") -> SafeString:
    if node.has_portrait:
        return format_html(
            '<img class="avatar" src="{}" alt="">', reverse("portrait", args=[node.pk])
        )
    letters = letters or initials(node.title)
    return format_html(
        '<span class="avatar hue-{}" aria-hidden="true">{}</span>', hue(node), letters
    )


@register.filter
def hue(node: Node) -> int:
    return zlib.crc32(node.slug.encode()) % HUES


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("worldream/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag(takes_context=True)
def slider(context: Context) -> dict[str, Any]:
    return slider_of(context["visit"]) | {"present": at_moment(context["request"], "")}


@register.simple_tag(takes_context=True)
def other_runs(context: Context) -> list[tuple[Simulation, str]]:
    """Each simulation of a world that has several, with the address of this page in it."""
    match, runs = context["request"].resolver_match, list(context["world"].simulations.all())
    if len(runs) < 2 or context["visit"].is_player:
        return []
    here = {name: value for name, value in match.kwargs.items() if name not in ("owner", "world")}
    # An entry, a memory or a node of this simulation's own has no page in another.
    is_stable = match.url_name and "delete" not in match.url_name
    is_shared = here.keys() <= {"slug"} and is_stable
    if is_shared and here:
        is_shared = not context["world"].nodes.filter(simulation__isnull=False, **here).exists()
    page = [match.url_name, *here.values()] if is_shared else ["world"]
    return [(run, run.url(*page)) for run in runs]
