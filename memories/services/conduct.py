"""Has the local model read entries for their tone and deeds, and stores what it finds."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from analysis.relationships.conduct import read_conduct
from core import embedder
from core.bulk_writes import update_each
from memories import ratings
from memories.changes import touch_holders
from memories.models import MemoryAtom, Remembrance
from memories.services.statements import line_of
from worlds.directory import Directory
from worlds.models import Simulation


def without_conduct() -> QuerySet[MemoryAtom]:
    return MemoryAtom.objects.filter(conduct__isnull=True, event__turn__isnull=False)


def read_and_store(simulation: Simulation, rows: QuerySet[MemoryAtom]) -> bool:
    """Return whether each atom had its model. One whose text was changed meanwhile is left."""
    directory, by_language = Directory(simulation), defaultdict(list)
    atoms = rows.select_related("event__turn", "speaker").defer("embedding", "analysis")
    lines = {atom: line_of(atom, directory, ()) for atom in atoms}
    for atom, line in lines.items():
        by_language[ratings.model_language(line.text, directory.language)].append(atom)
    read = []
    for code, some in by_language.items():
        if encoder := embedder.reading_model(code, wait=True):
            found = read_conduct([lines[atom] for atom in some], directory.people, encoder)
            for atom, conduct in zip(some, found, strict=True):
                atom.conduct = conduct.to_json()
            read += some
    with transaction.atomic():
        simulation.lock()
        now = dict(rows.values_list("pk", "summary"))
        unchanged = [atom for atom in read if now.get(atom.pk) == atom.summary]
        update_each(MemoryAtom, unchanged, ["conduct"])
        touch_holders(Remembrance.objects.filter(atom__in=unchanged))
    return len(read) == len(lines)
