from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

MERGED_CUES = {
    "polite_address": "formal",
    "familiar_address": "casual",
    "slang": "casual",
    "lively": "eager",
    "curt": "weary",
}


def rename_cues(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Give stored evidence the names of today's cues. Its quotes and all signals stay."""
    rows = apps.get_model("relations", "Conversation").objects.using(schema_editor.connection.alias)
    for pk, evidence in list(rows.values_list("pk", "evidence")):
        renamed = [[name, MERGED_CUES.get(cue, cue), *rest] for name, cue, *rest in evidence]
        if renamed != evidence:
            rows.filter(pk=pk).update(evidence=renamed)


class Migration(migrations.Migration):
    dependencies = [("relations", "0003_date_imported_conversations")]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="is_unread",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.RunPython(rename_cues, migrations.RunPython.noop),
    ]
