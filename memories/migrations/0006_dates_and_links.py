from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce


def fill(apps: Any, schema_editor: Any) -> None:
    events, remembrances, minds = (
        apps.get_model("memories", name).objects for name in ("Event", "Remembrance", "Mind")
    )
    first = remembrances.filter(atom__event=OuterRef("pk")).order_by("sequence").values("sequence")
    events.update(sequence=Coalesce(Subquery(first[:1]), 0))
    for memory in remembrances.exclude(links=None):
        memory.linked = [str(pk) for pk in memory.links.values_list("atom", flat=True)]
        memory.save(update_fields=["linked"])
    for mind in minds.exclude(situation="").select_related("simulation"):
        mind.sequence, mind.story_time = mind.simulation.last_sequence, mind.simulation.story_time
        mind.save(update_fields=["sequence", "story_time"])


class Migration(migrations.Migration):
    dependencies = [("memories", "0005_history")]
    operations = [migrations.RunPython(fill)]
