"""Does the work of a started import, until it is done or cancelled."""

import time
from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from memories import ratings
from transfer.archive import reader
from transfer.importers.files import Zip
from transfer.imports import targets, undo
from transfer.imports.plan import Plan
from transfer.imports.writer import ImportWriter, WriteStep
from transfer.models import Import, ImportStep
from worlds.access import Visit
from worlds.models import World
from worlds.services.worlds import lock_world, update_world

State = Import.State
PAUSE = 0.06  # Other writers get this many seconds between two transactions.
Report = Callable[[int, int], None]


def write(
    source: Import, visit: Visit, plan: Plan, report: Report | None, until: float | None
) -> bool:
    """Write the remaining steps. Return False if the import is cancelled or the time is up."""
    writer, reached = ImportWriter(source, visit, plan), 0
    steps = list(writer.steps())
    source.total = sum(step.size for step in steps)
    for number, (size, step, texts) in enumerate([WriteStep(0, writer.cast), *steps]):
        reached += size
        if number and reached <= source.done:
            continue
        ratings.read_ahead(texts, visit.world.language)
        with transaction.atomic():
            lock_world(visit.world)  # Lock it before the import's row, as deleting a world does.
            # Another worker may have gone on with it, or a restore taken it back.
            if not _running(source).filter(done=source.done).update(total=source.total):
                return False
            step()
            source.done = max(source.done, reached)
            source.save(update_fields=["done", "added"])
        if report:
            report(source.done, source.total)
        if number and _is_past(until):
            return False
        time.sleep(PAUSE if number < len(steps) else 0)
    return True


def unpack(source: Import, total: int, report: Report | None) -> bool:
    """Store an archive in one transaction. Return False if the import has been cancelled."""
    with source.path.open("rb") as file, transaction.atomic():
        if not _running(source).update(state=State.RUNNING):
            return False
        packed, existing = Zip(file), targets.target_of(source)
        if existing and _is_copy(existing.world, reader.world_id_in(packed)):
            world = existing.world
            left = _("That world is here, and stays as it is. To restore it, use another name.")
            source.preview["notes"].append(left)
        else:
            slug = targets.make_room(source, existing)
            step = (lambda done: report(done, total)) if report else (lambda done: None)
            world = reader.unpack(packed=packed, user=source.user, slug=slug, report=step)
            if title := one_line(source.choices.get("title", "")):
                update_world(world=world, title=title)
            source.steps.create(kind="archive", ids=[str(reader.world_id_in(packed))])
            source.added = source.preview["counts"]
        source.simulation, source.done, source.total = world.main, total, total
        source.world, source.run = str(world.pk), world.main.slug
        source.state = State.DONE
        source.save()
    source.path.unlink()
    return True


def take_back(source: Import, until: float | None) -> None:
    source.path.unlink(missing_ok=True)
    for _step in undo.undo(source):
        if _is_past(until):
            return
    source.state = State.FAILED if source.error else State.UNDONE
    source.added, source.done = {}, 0
    source.save(update_fields=["state", "added", "done"])


def _is_copy(world: World, original: object) -> bool:
    made = ImportStep.objects.filter(source__simulation__world=world, kind="archive")
    return world.pk == original or any(step.ids == [str(original)] for step in made)


def _running(source: Import) -> QuerySet[Import]:
    return Import.objects.filter(pk=source.pk, state=State.RUNNING)


def _is_past(until: float | None) -> bool:
    return until is not None and time.monotonic() > until
