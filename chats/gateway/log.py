"""Keeps a user's latest requests, to show how each was understood and to read the next one by."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from django.db import transaction

from chats.gateway.layout import Kind
from chats.gateway.messages import Sent
from chats.models import GatewayRequest
from chats.presence import Chat
from chats.sync.matches import DEEPEST_FLOATING, USER
from worlds.access import Visit
from worlds.models import Node

KEPT = 50  # So many requests are kept for each user.


def recent(visit: Visit) -> list[GatewayRequest]:
    rows = visit.user.gateway_requests.filter(simulation=visit.simulation)
    return list(rows.exclude(last_line="").only("character", "marks", "floating", "last_line"))


def floating_in(sent: Sequence[Sent], earlier: Sequence[GatewayRequest]) -> set[int]:
    """Return the places of the messages that have kept their distance from a growing chat's end.

    Each member of a group has notes of their own, so each one's latest request is compared.
    """
    marks = [each.mark for each in sent]
    known, neighbours, depths = set(marks), set(pairwise(marks)), set[int]()
    for request in {each.character_id: each for each in reversed(earlier)}.values():
        old, has_moved = request.marks, False
        for depth in reversed(range(1, min(len(old), len(marks)))):
            before, mark = old[-depth - 1], old[-depth]
            is_torn = before in known and (before, mark) not in neighbours
            has_moved = mark == marks[-depth] and (
                is_torn or has_moved or depth in request.floating
            )
            if has_moved:
                depths.add(depth)
    return {len(sent) - depth for depth in depths}


def notes_of_another(
    sent: Sequence[Sent], chat: Chat, earlier: Sequence[GatewayRequest]
) -> set[str]:
    """Return the marks of the lines that only this round's previous request had."""
    if not earlier or earlier[0].character_id == chat.addressed.pk:
        return set()
    old, marks = earlier[0].marks, [each.mark for each in sent]
    own = [line.mark for line in chat.lines if line.role == USER]
    neighbours, is_same_round = set(pairwise(marks)), bool(own) and own[-1] in old
    between = zip(old, old[1:], old[2:], strict=False) if is_same_round else ()
    return {
        mark
        for before, mark, after in between
        if mark not in marks and (before, after) in neighbours
    }


def runs_of(sent: Sequence[Sent], kinds: Sequence[Kind]) -> list[tuple[str, str, int]]:
    keys = (
        (kind.value, "" if kind == Kind.STORY else each.message["role"])
        for each, kind in zip(sent, kinds, strict=True)
    )
    return [(*key, len(list(run))) for key, run in groupby(keys)]


def latest_marks(sent: Sequence[Sent]) -> list[str]:
    return [each.mark for each in sent[-2 * DEEPEST_FLOATING :]]


@transaction.atomic
def save(request: GatewayRequest) -> None:
    request.simulation.lock()
    if Node.objects.filter(pk=request.character_id).exists():
        request.save()
    own = GatewayRequest.objects.filter(user=request.user_id)
    own.filter(pk__in=list(own.values_list("pk", flat=True)[KEPT:])).delete()
