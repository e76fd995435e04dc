from django.db import migrations

from core.migration_operations import MoveModels


class Migration(migrations.Migration):
    dependencies = [("worldream", "0003_index_chats")]

    operations = [
        MoveModels(
            {
                "worldream.Import": "Import",
                "worldream.ImportStep": "ImportStep",
                "worldream.Card": "Card",
                "worldream.Provenance": "Provenance",
            }
        )
    ]
