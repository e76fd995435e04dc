"""Gives the jobs that are waiting the names that their tasks have in their new apps."""

from typing import Any

from django.db import migrations

NAMES = {
    "read_memories": "stories.tasks.appraise_memories",
    "pitch_quests": "characters.tasks.word_quests",
    "save_idle_chat": "chats.tasks.save_idle_chat",
    "copy_sitting_again": "chats.tasks.update_conversation",
    "carry_on_import": "transfer.tasks.run_import",
    "take_back_failed_import": "transfer.tasks.undo_failed_import",
    "propose_presence": "transfer.tasks.propose_presence",
}


def rename_tasks(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("core.Job").objects.using(schema_editor.connection.alias)
    for old, new in NAMES.items():
        jobs.filter(task=f"worldream.tasks.{old}").update(task=new)


class Migration(migrations.Migration):
    dependencies = [("worldream", "0003_index_chats")]

    operations = [migrations.RunPython(rename_tasks)]
