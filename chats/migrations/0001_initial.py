from django.db import migrations

from core.migration_operations import MoveModels


class Migration(migrations.Migration):
    dependencies = [
        ("worldream", "0003_index_chats"),
        ("relations", "0003_date_imported_conversations"),
    ]

    operations = [
        MoveModels(
            {
                "worldream.Persona": "Persona",
                "worldream.Transcript": "Transcript",
                "worldream.TranscriptLine": "TranscriptLine",
                "worldream.Sitting": "ConversationSource",
            }
        )
    ]
