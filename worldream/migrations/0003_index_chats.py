from typing import Any

from django.db import migrations

from worldream.play.chat.indexing import index_chats


def forwards(apps: Any, schema_editor: Any) -> None:
    personas = apps.get_model("worldream.Persona").objects
    index_chats(apps, personas.using(schema_editor.connection.alias))


class Migration(migrations.Migration):
    dependencies = [("worldream", "0002_transcripts")]

    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
