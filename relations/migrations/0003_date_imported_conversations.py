import re
from datetime import UTC, datetime

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# An imported conversation's scene is named after its title, followed by the end of its id.
SCENE_NAME = re.compile(r"(.*) \(.{1,6}\)(?: \S+)?")


def date_imported(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Give conversations that were imported earlier the title and the date of their scenes."""
    database = schema_editor.connection.alias
    conversations = apps.get_model("relations", "Conversation").objects.using(database)
    turns = apps.get_model("worlds", "Turn").objects.using(database)
    sittings = apps.get_model("worldream", "Sitting").objects.using(database)
    for sitting in sittings.exclude(scene=None).select_related("scene"):
        first = turns.filter(scene=sitting.scene, sequence=sitting.first).first()
        if first is None or not (first.external_id or "").startswith("import:"):
            continue
        row = conversations.filter(pk=sitting.conversation_id)
        name = SCENE_NAME.fullmatch(sitting.scene.name)
        row.update(title=name[1] if name else sitting.scene.name)
        if first.is_timed and 0 < first.story_time < first.created_at.timestamp():
            row.update(created_at=datetime.fromtimestamp(first.story_time, UTC))


class Migration(migrations.Migration):
    dependencies = [
        ("relations", "0002_conversation_title"),
        ("worldream", "0001_initial"),
    ]

    operations = [migrations.RunPython(date_imported, migrations.RunPython.noop)]
