from typing import Any

from django.dispatch import receiver

from memories import signals
from memories.models import Remembrance
from stories.appraisals.queue import owe_reading
from worlds.directory import Directory


@receiver(signals.remembrances_worded)
def have_them_read(memories: list[Remembrance], directory: Directory, **kwargs: Any) -> None:
    unread = {m.atom_id for m in memories if not (m.is_standing or m.atom.appraisal)}
    owe_reading(directory.simulation, unread)
