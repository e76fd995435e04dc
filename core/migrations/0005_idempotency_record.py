from django.db import migrations

from core.migration_operations import MoveModels


class Migration(migrations.Migration):
    dependencies = [("core", "0004_record_earlier_removals")]

    operations = [MoveModels({"core.Receipt": "IdempotencyRecord"})]
