from typing import Any

from django.db import migrations

from chats.sync.backfill import index_chats


def forwards(apps: Any, schema_editor: Any) -> None:
    personas = apps.get_model("worldream.Persona").objects
    models = apps.get_model("worlds.Turn"), apps.get_model("worldream.Transcript")
    index_chats(personas.using(schema_editor.connection.alias), *models)


class Migration(migrations.Migration):
    dependencies = [("worldream", "0002_transcripts")]

    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
