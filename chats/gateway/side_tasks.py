"""Spots the requests that a client makes for itself, such as for a chat's title or tags."""

import re
from collections.abc import Sequence

from characters.replies.prompts import has_reminder
from chats.gateway.layout import NUDGE, START
from chats.gateway.messages import Sent
from chats.gateway.speakers import GROUP
from chats.models import GatewayRequest
from chats.sync.matches import CHARACTER, NARRATOR, USER
from worlds.access import Visit

QUOTABLE = 20  # A line needs this many characters to count as a quote.

# These are SillyTavern's and Open WebUI's.
_OPENING = re.compile(r"\W{0,3}(?:Ignore previous instructions|Pause your roleplay)|### Task:")
_TRANSCRIPT = re.compile(
    r"<chat_history>|^(?:\|\|>)?(?:assistant|ai|response):", re.IGNORECASE | re.MULTILINE
)


def reason_to_pass_on(visit: Visit, sent: Sequence[Sent]) -> GatewayRequest.Outcome | None:
    """Return why a request needs no memory and leaves none, if that is so."""
    if any(each.role == NARRATOR and has_reminder(each.message) for each in sent):
        return GatewayRequest.Outcome.HAS_MEMORY
    asked = [each for each in sent if each.role == USER]
    if len(asked) > 1 or any(each.role == CHARACTER for each in sent):
        return None
    task = (asked or sent)[-1].text
    if any(sign.search(each.text) for each in asked for sign in (START, NUDGE, GROUP)):
        return None  # It is a whole prompt in one message.
    is_task = _OPENING.match(task) or _OPENING.match(sent[0].text) or _TRANSCRIPT.search(task)
    return GatewayRequest.Outcome.SIDE_TASK if is_task or _quotes_a_chat(visit, task) else None


def _quotes_a_chat(visit: Visit, text: str) -> bool:
    own = visit.simulation.turns.filter(story__in=visit.user.personas.values("story"))
    latest = set(own.order_by("-sequence").values_list("body", flat=True)[:50])
    return sum(len(body) >= QUOTABLE and body in text for body in latest) > 1
