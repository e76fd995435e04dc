"""Writes secrets, and what the author says about their passages and about who knows them."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from analysis.meaning.disclosure import Disclosure
from analysis.text.sentences import one_line
from analysis.text.words import normal_form
from core import jobs, limits
from core.errors import Invalid, NotFound
from memories.models import MemoryAtom
from stories import tasks
from stories.continuity.queue import outdate
from stories.models import Secret, SecretPassage, StatedAwareness
from stories.secrets.versions import versions_of
from worlds.clock import moment_at_turn, time_at_turn
from worlds.models import Node, Simulation

State = SecretPassage.State


@transaction.atomic
def create_secret(
    *, simulation: Simulation, text: str = "", memory_id: UUID | None = None
) -> Secret:
    """Write a secret, or adopt a memory. That reveals it, and gives it its words if need be."""
    simulation.lock()
    if simulation.secrets.count() >= limits.SECRETS:
        raise Invalid(_("A simulation can have at most %d secrets.") % limits.SECRETS, field="text")
    atom = find_atom(simulation, memory_id) if memory_id else None
    own_words = wordings_of(atom) if atom else []
    text = _checked(text or next(iter(own_words), ""))
    secret = simulation.secrets.create(text=text, source=atom if text in own_words else None)
    for pk, kind in versions_of([atom])[0].items() if atom else ():
        is_own = atom is not None and pk == atom.pk
        secret.passages.create(
            atom_id=pk, kind=kind, state=State.CONFIRMED if is_own else State.PROPOSED, score=1
        )
    enqueue_search(simulation)
    return secret


def wordings_of(atom: MemoryAtom) -> list[str]:
    """Return a memory's statements, the weightiest first, and then its own text."""
    stated = atom.statements.filter(is_doubtful=False).order_by("-importance", "start")
    return [*stated.values_list("text", flat=True), one_line(atom.summary)[: limits.STATEMENT]]


@transaction.atomic
def reword_secret(*, secret: Secret, text: str) -> Secret:
    """Change its words and search again. What the author has decided stays."""
    secret.simulation.lock()
    if (text := _checked(text)) != secret.text:
        secret.text, secret.source, secret.searched_until = text, None, None
        secret.save()
        secret.passages.filter(state=State.PROPOSED).delete()
        enqueue_search(secret.simulation)
    return secret


@transaction.atomic
def delete_secret(*, secret: Secret) -> None:
    secret.simulation.lock()
    secret.delete()
    outdate(secret.simulation, Q())


@transaction.atomic
def judge_passage(*, secret: Secret, memory_id: UUID, kind: str | None) -> None:
    """Confirm how a memory bears on a secret. With no kind, it does not."""
    secret.simulation.lock()
    values = {"state": State.CONFIRMED, "kind": kind} if kind else {"state": State.REJECTED}
    secret.passages.update_or_create(
        atom=(atom := find_atom(secret.simulation, memory_id)),
        defaults=values,
        create_defaults={"kind": Disclosure.REVEALS} | values,
    )
    outdate(secret.simulation, Q(turn__sequence__gt=atom.event.sequence))


@transaction.atomic
def state_awareness(
    *, secret: Secret, characters: Sequence[Node | None], standing: str | None, turn: int
) -> None:
    """Say where characters, or None for the reader, stand after a turn. No standing unsays it."""
    simulation = secret.simulation
    simulation.lock()
    if not 0 <= turn <= simulation.last_sequence:
        raise Invalid(_("Name a turn from 0 to %d.") % simulation.last_sequence, field="turn")
    before_skip = moment_at_turn(simulation, turn).time
    time = (
        None if not turn else time_at_turn(simulation, turn) if before_skip is None else before_skip
    )
    for character in characters:
        secret.stated.filter(character=character, sequence=turn).delete()
        if standing:
            secret.stated.create(
                character=character, standing=standing, sequence=turn, story_time=time
            )
    outdate(
        simulation, Q(turn__speaker__in=list(filter(None, characters)), turn__sequence__gt=turn)
    )


def rewind(simulation: Simulation, turn: int) -> None:
    """Unsay what was to hold after a turn. The secrets stay. The caller holds the lock."""
    StatedAwareness.objects.filter(secret__simulation=simulation, sequence__gt=turn).delete()
    search_again(simulation, after=turn)


def search_again(simulation: Simulation, *, after: int) -> None:
    """Have the turns after this one searched anew."""
    simulation.secrets.filter(searched_until__gt=after).update(searched_until=after)


def enqueue_search(simulation: Simulation) -> None:
    if simulation.secrets.exists():
        jobs.enqueue(tasks.find_passages, simulation.pk, user=simulation.world.owner)


def find_atom(simulation: Simulation, memory_id: UUID) -> MemoryAtom:
    rows = simulation.atoms.filter(MemoryAtom.copies_of([memory_id]))
    if (atom := rows.select_related("event").first()) is None:
        raise NotFound
    return atom


def _checked(text: str) -> str:
    if not normal_form(text):
        raise Invalid(_("Write the secret as one sentence."), field="text")
    return one_line(text)
