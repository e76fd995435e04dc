"""Proposes the passages that may reveal or deny each secret."""

import heapq
from collections.abc import Iterator
from itertools import chain
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.meaning.disclosure import Bearing, Disclosure, bearings, without_people
from analysis.meaning.premises import Utterance
from core import embedder, jobs
from memories import ratings
from memories.attribution import split_speech
from memories.models import MemoryAtom, Telling
from memories.recall.statement_index import statement_index_of, words_in
from memories.services.reading import unread
from stories import tasks
from stories.models import Secret, SecretPassage
from worlds.directory import Directory
from worlds.models import Simulation

BY_EACH_WAY = 40  # So many memories are read that are near in words, and so many in meaning.
MAX_PROPOSED = 12
# The first search offers whatever may fit. Entries that are written later have to fit well.
FITS, FITS_WELL = 0.6, 0.75


def search_next(simulation: Simulation) -> None:
    """Search for the first secret that is behind, and queue the rest."""
    last, directory = simulation.last_sequence, Directory(simulation)
    behind = simulation.secrets.filter(Q(searched_until=None) | Q(searched_until__lt=last))
    is_unread = embedder.current() and unread().filter(simulation=simulation).exists()
    if is_unread or (secret := behind.first()) is None:
        return  # When the entries have been read, that queues it again.
    found = dict(_proposals(secret, directory))
    with transaction.atomic():
        simulation.lock()
        last = min(last, simulation.last_sequence)  # It may have been rewound meanwhile.
        unchanged = behind.filter(pk=secret.pk, text=secret.text)
        if unchanged.filter(searched_until=secret.searched_until).update(searched_until=last):
            SecretPassage.objects.bulk_create(
                (
                    SecretPassage(secret=secret, atom_id=pk, **found[pk]._asdict())
                    for pk in simulation.atoms.filter(pk__in=found).values_list("pk", flat=True)
                ),
                ignore_conflicts=True,
            )
        if behind.exists():
            jobs.continue_later(tasks.find_passages, simulation.pk)


def _proposals(secret: Secret, directory: Directory) -> Iterator[tuple[UUID, Bearing]]:
    text, is_first = directory.spell_out(secret.text), not secret.searched_until
    rows = directory.simulation.atoms.exclude(pk__in=secret.passages.values("atom"))
    rows = rows if is_first else rows.filter(event__sequence__gt=secret.searched_until)
    near = list(
        chain(_near_in_words(text, rows, directory), _near_in_meaning(text, rows, directory))
    )
    atoms = list(rows.filter(pk__in=near).select_related("speaker").defer("embedding", "analysis"))
    code = ratings.model_language(text, directory.language)
    if not atoms or embedder.current() is None:
        by_words = near[:MAX_PROPOSED] if is_first else ()
        yield from ((pk, Bearing(1 / n, Disclosure.REVEALS, 0)) for n, pk in enumerate(by_words, 1))
        return
    encoder = embedder.reading_model(code, wait=True)
    entailment = embedder.entailment_model(wait=True) if code == "en" else None
    if encoder is None or (code == "en" and entailment is None):
        raise jobs.TryLater
    parts = [
        split_speech(atom.summary, atom.speaker.title if atom.speaker else None) for atom in atoms
    ]
    said = [
        Utterance(words, atom.speaker.title if prefix and atom.speaker else None)
        for atom, (prefix, words) in zip(atoms, parts, strict=True)
    ]
    lies = Telling.objects.filter(turn__events__atoms__in=atoms, kind=Telling.Kind.LIE)
    lie_ids = set(lies.values_list("turn__events__atoms", flat=True))
    judged = zip(
        atoms, parts, bearings(text, said, directory.names, encoder, entailment), strict=True
    )
    for atom, (prefix, _words), found in heapq.nlargest(MAX_PROPOSED, judged, lambda j: j[2].score):
        if found.score >= (FITS if is_first else FITS_WELL):
            kind = Disclosure.DENIES if atom.pk in lie_ids else found.kind
            yield atom.pk, Bearing(found.score, kind, found.start and found.start + len(prefix))


def _near_in_words(text: str, rows: QuerySet[MemoryAtom], directory: Directory) -> list[UUID]:
    terms = frozenset(words_in(text, directory))
    with statement_index_of(directory) as index:
        near = index.near(terms, least=min(2, len(terms)))
    wanted = set(rows.filter(pk__in=near).values_list("pk", flat=True))
    return [pk for pk in near if pk in wanted][:BY_EACH_WAY]


def _near_in_meaning(text: str, rows: QuerySet[MemoryAtom], directory: Directory) -> list[UUID]:
    if (engine := embedder.current(directory.language)) is None or not engine.load(download=True):
        return []
    try:
        sought = engine.embed([text, without_people(text, directory.names)]).mean(axis=0)
    except embedder.EmbedderFailure as failure:
        raise jobs.TryLater from failure
    stored = (
        rows.filter(embedder=engine.name).exclude(embedding=None).values_list("pk", "embedding")
    )
    cosines = ((embedder.from_bytes(bytes(e or b"")) @ sought, pk) for pk, e in stored.iterator())
    return [pk for _cosine, pk in heapq.nlargest(BY_EACH_WAY, cosines)]
