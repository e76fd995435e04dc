from typing import Any

from django.db import migrations, models


def fill_source_atoms(apps: Any, schema_editor: Any) -> None:
    remembrances = apps.get_model("memories", "Remembrance").objects
    atom = remembrances.filter(pk=models.OuterRef("source")).values("atom")
    tellings = apps.get_model("memories", "Telling").objects.using(schema_editor.connection.alias)
    tellings.update(source_atom=models.Subquery(atom))


class Migration(migrations.Migration):
    dependencies = [("memories", "0006_secrets")]

    operations = [migrations.RunPython(fill_source_atoms, migrations.RunPython.noop)]
