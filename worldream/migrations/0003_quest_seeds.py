from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    for quest in apps.get_model("worldream", "Quest").objects.all():
        quest.seed = quest.pk.hex
        quest.save(update_fields=["seed"])


class Migration(migrations.Migration):
    dependencies = [("worldream", "0002_history")]
    operations = [migrations.RunPython(fill)]
