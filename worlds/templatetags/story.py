"""Tags for every template: story times, names and addresses, in the world being visited."""

import zlib
from typing import Any

from django import template
from django.template import Context
from django.templatetags.static import static
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from core.text.words import UNSPACED_RUN
from worlds import dates
from worlds.models import Node

register = template.Library()

HUES = 12


@register.simple_tag(takes_context=True)
def world_url(context: Context, name: str, *args: Any) -> str:
    return str(context["world"].url(name, *args))


@register.simple_tag(takes_context=True)
def story_time(context: Context, time: int) -> str:
    return dates.written(time, context["world"].calendar)


@register.simple_tag(takes_context=True)
def story_day(context: Context, time: int) -> str:
    return dates.written_day(time, context["world"].calendar)


@register.simple_tag(takes_context=True)
def ago(context: Context, time: int) -> str:
    return dates.ago(time, context["visit"].simulation.present, context["world"].calendar)


@register.simple_tag(takes_context=True)
def prose(context: Context, text: str) -> SafeString:
    """A user's text, escaped, with each `@handle` as a link."""
    html, position = SafeString(), 0
    for node, start, end in context["visit"].directory.names.handles(text):
        link = format_html(
            '<a class="mention" href="{}">{}</a>', node.get_absolute_url(), node.title
        )
        html += escape(text[position:start]) + link
        position = end
    return html + escape(text[position:])


@register.simple_tag(takes_context=True)
def spelled_out(context: Context, text: str) -> str:
    return str(context["visit"].directory.spell_out(text))


@register.simple_tag
def avatar(node: Node) -> SafeString:
    words = [word for word in node.title.split() if word[0].isalnum()] or [node.title]
    words = [word for word in words if not word.islower()] or words
    if len(words) > 1 and words[0].lower() in ("the", "der", "die", "das"):
        words = words[1:]
    letters = words[0][0] + words[-1][0] if len(words) > 1 else words[0][:2]
    letters = letters[0] if UNSPACED_RUN.match(letters) else letters
    hue = zlib.crc32(node.slug.encode()) % HUES
    return format_html('<span class="avatar hue-{}" aria-hidden="true">{}</span>', hue, letters)


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("worldream/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )
