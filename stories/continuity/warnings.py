"""Reads the stored warnings, and takes the author's answers to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from analysis.meaning.disclosure import Disclosure
from core.errors import Conflict, NotFound
from core.models import User
from memories.models import MemoryAtom
from memories.recall.statement_index import words_in
from memories.services import shared_memories
from stories import entries
from stories.models import Awareness, ContinuityCheck, Dismissal, Secret, SecretPassage
from stories.secrets.candidates import start_of
from stories.secrets.services import find_atom
from stories.secrets.spread import END, When
from stories.secrets.tracing import who_knows
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn
from worlds.moments import LATEST

Kind = ContinuityCheck.Kind


@dataclass(frozen=True)
class ContinuityWarning:
    turn: Turn
    atom: MemoryAtom  # The entry relies on this memory, or goes against it.
    kind: str
    words: list[str]
    knowers: list[Node]
    excerpt: str  # These are the memory's words from the telling sentence on.

    @property
    def is_forgotten(self) -> bool:
        return self.kind == Kind.FORGOTTEN


def open_warnings(simulation: Simulation) -> QuerySet[ContinuityCheck]:
    dismissed = Dismissal.objects.filter(turn=OuterRef("turn"), atom=OuterRef("atom"))
    rows = simulation.continuity_checks.filter(~Exists(dismissed), atom__isnull=False)
    rows = rows.filter(turn__set_aside_at=None).order_by("turn__sequence")
    return rows.select_related(
        "turn__speaker", "turn__story", "atom__event", "atom__speaker"
    ).defer("atom__embedding")


def described(checks: Sequence[ContinuityCheck], directory: Directory) -> list[ContinuityWarning]:
    """Add the words and the knowers. One whose speaker has come to know it since is left out."""
    pairs = [(check.turn, check.atom) for check in checks if check.atom]
    warnings = []
    for check, (turn, atom), knowers in zip(
        checks, pairs, knowers_before(pairs, directory), strict=True
    ):
        turn.simulation, earlier = directory.simulation, words_in(atom.summary, directory)
        if turn.speaker not in knowers or check.kind in (Kind.DEAD, Kind.HANDED_ON):
            words = [
                word for term, word in words_in(turn.body, directory).items() if term in earlier
            ]
            excerpt = atom.text_from(start_of(turn.body, atom, directory))
            warnings.append(ContinuityWarning(turn, atom, check.kind, words, knowers, excerpt))
    return warnings


def knowers_before(
    pairs: Sequence[tuple[Turn, MemoryAtom]], directory: Directory
) -> list[list[Node]]:
    """Return who knew each memory before its entry. One that reveals a secret goes by that too."""
    if not pairs:
        return []
    subjects: dict[UUID, list[Secret | MemoryAtom]] = {atom.pk: [atom] for _turn, atom in pairs}
    revealing = SecretPassage.objects.filter(
        atom__in=list(subjects), state=SecretPassage.State.CONFIRMED, kind=Disclosure.REVEALS
    )
    for passage in revealing.select_related("secret"):
        subjects[passage.atom_id].append(passage.secret)
    every = list({each.pk: each for some in subjects.values() for each in some}.values())
    spreads = {spread.subject.pk: spread for spread in who_knows(every, directory, LATEST)}
    found = []
    for turn, atom in pairs:
        # What was added by hand after the entry may be dated before it.
        when = When(max(turn.sequence - 1, atom.event.sequence), END.time)
        knowers = (
            knower.by(turn.story_time)
            for each in subjects[atom.pk]
            for knower in spreads[each.pk].knowers
        )
        knowing = {k.character for k in knowers if k.standing_at(when) is Awareness.KNOWS}
        found.append(sorted(filter(None, knowing), key=lambda node: node.title))
    return found


@transaction.atomic
def resolve(*, turn: Turn, memory_id: UUID, add_witness: bool, author: User | None = None) -> None:
    """Give the speaker the memory after all, which is a retcon, or dismiss the warning."""
    simulation = turn.simulation
    simulation.lock()
    atom = find_atom(simulation, memory_id)
    if not simulation.turns.filter(pk=turn.pk).exists():
        raise NotFound
    if not add_witness:
        Dismissal.objects.get_or_create(turn=turn, atom=atom)
    elif turn.speaker is None:
        raise NotFound
    elif atom.remembrances.filter(character=turn.speaker).exists():
        detail = _("%s was there. If it is forgotten, restore it from their archive.")
        raise Conflict(detail % turn.speaker, code="already_witness")
    elif source := atom.event.turn:
        if source.witnesses.contains(turn.speaker):  # The author took the memory from them.
            source.witnesses.remove(turn.speaker)
        entries.set_witness(turn=source, character=turn.speaker, present=True, author=author)
    else:
        holding = atom.remembrances.filter(via_narrator=False)
        holders = [{"character": who} for who in (*(m.character for m in holding), turn.speaker)]
        shared_memories.reassign_memory(atom=atom, holders=holders, author=author)
