"""Analyses the atoms that lack a record of the present version, as after an upgrade."""

from django.db import transaction
from django.db.models import QuerySet

from analysis import VERSION
from core import jobs
from core.batches import in_batches
from memories import analyses, tasks
from memories.models import MemoryAtom
from worlds.directory import Directory
from worlds.models import Simulation

BATCH = 200


def unanalysed() -> QuerySet[MemoryAtom]:
    return MemoryAtom.objects.filter(analysis_version__lt=VERSION)


def enqueue_analysis(simulation: Simulation) -> None:
    jobs.enqueue(tasks.analyse_simulation, simulation.pk, user=simulation.world.owner)


def analyse_missing(*, simulation: Simulation) -> None:
    """Analyse in short transactions. An atom whose text was changed meanwhile is left alone."""
    waiting, directory = unanalysed().filter(simulation=simulation), Directory(simulation)
    for ids in in_batches(list(waiting.values_list("pk", flat=True)), BATCH):
        atoms = list(waiting.filter(pk__in=ids).only(*analyses.COLUMNS))
        analyses.attach(atoms, directory)
        with transaction.atomic():
            simulation.lock()
            for atom in atoms:
                unchanged = waiting.filter(pk=atom.pk, summary=atom.summary)
                unchanged.update(analysis=atom.analysis, analysis_version=atom.analysis_version)
