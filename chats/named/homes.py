"""Finds the simulation that a named chat lives in. A branch of a chat gets a fork of its own."""

from collections.abc import Sequence

from django.db import transaction

from chats.models import Transcript
from chats.named.request import SentChat
from chats.named.stored import StoredChat
from chats.sync.differences import Signed, shared_start
from stories.branches.fork import fork
from worlds import access
from worlds.access import Visit
from worlds.services.worlds import lock_world
from worlds.slugs import free_slug


def home_of(visit: Visit, key: str) -> Visit | None:
    """Return the visit to where a chat began. Every fork has a copy of it, which is not meant."""
    own = Transcript.objects.filter(persona__user=visit.user, persona__world=visit.world, key=key)
    if not key or (slug := own.order_by("pk").values_list("simulation__slug").first()) is None:
        return None
    return access.visit(visit.user, visit.world, slug[0])


@transaction.atomic
def branch_off(parent: Visit, sent: SentChat, lines: Sequence[Signed]) -> Visit:
    """Fork the parent's simulation just before the first line that the branch lacks."""
    lock_world(parent.world)
    if home := home_of(parent, sent.chat):  # Another request was quicker.
        return home
    parent.simulation.lock()
    own = {"persona__user": parent.user, "key": sent.branch_of}
    live = StoredChat(parent.simulation.transcripts.get(**own), parent.directory).live
    shared = shared_start(lines, live)
    later = [number for line in live[shared:] for number in line.turns]
    at_turn = min(later) - 1 if later else None
    taken = set(parent.world.simulations.values_list("slug", flat=True))
    slug = free_slug(sent.title, taken, fallback="branch")
    branch = fork(simulation=parent.simulation, slug=slug, at_turn=at_turn)
    branch.transcripts.filter(**own).update(key=sent.chat)
    return access.visit(parent.user, parent.world, slug)
