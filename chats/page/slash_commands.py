"""What `/memory-save`, `/sleep` and `/vector` do when they are typed into a chat."""

import re
from typing import Any

from django.utils.translation import gettext as _

from chats import conversations
from chats.page.local_chat import LocalChat
from core.errors import Invalid
from relations import charts, labels, page_context
from relations.companions import Companionship
from relations.prompt import guidance_text
from relations.services import sleep
from relations.services.conversations import read_now

NAMES = ("/memory-save", "/sleep", "/vector")


def is_command(text: str) -> bool:
    is_known = text.lower().split()[0] in NAMES
    return is_known or re.fullmatch(r"/[\w-]+", text, re.ASCII) is not None


def run(talk: LocalChat, typed: str) -> dict[str, Any]:
    """Run a command and return its template context. It is not stored as a line of the chat."""
    relationship = conversations.relationship_in(talk.visit, talk.character)
    shown: dict[str, Any] = {"name": typed.lower(), "url": relationship.get_absolute_url()}
    match shown["name"]:
        case "/memory-save":
            saved = talk.scene and conversations.save(talk.visit, talk.character, talk.scene)
            if not saved:
                raise Invalid(_("Say something first."), field="text")
            signals = read_now(conversation=saved.conversation).signals.items()
            return shown | {"signals": [(labels.DIMENSIONS[n], value) for n, value in signals]}
        case "/sleep":
            layers = sleep.sleep(relationship=relationship)
            return shown | {"layers": page_context.layer_rows(layers.texts)}
        case "/vector":
            now = Companionship(relationship)
            guidance = guidance_text(now.course, now.language)
            drift = [(labels.DIMENSIONS[each.dimension], each) for each in now.course.drift]
            radar = charts.radar_of(now.course.vector)
            return shown | {"radar": radar, "guidance": guidance, "drift": drift}
    raise Invalid(_("The commands are %s, each alone.") % ", ".join(NAMES), field="text")
