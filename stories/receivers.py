from typing import Any

from django.dispatch import receiver

from memories import signals
from memories.models import Remembrance
from stories.appraisals.queue import enqueue_appraisals
from worlds.directory import Directory


@receiver(signals.remembrances_worded)
def appraise_new_wordings(memories: list[Remembrance], directory: Directory, **kwargs: Any) -> None:
    unread = {m.atom_id for m in memories if not (m.is_standing or m.atom.appraisal)}
    enqueue_appraisals(directory.simulation, unread)
