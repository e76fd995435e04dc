from django.core.management.color import no_style
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from core.encryption import encrypt_if_plain


def encrypt_model_key(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database, model = schema_editor.connection, apps.get_model("core", "ModelServer")
    servers = model.objects.using(database.alias)
    rows = list(servers.all())
    for row in rows:
        row.key = encrypt_if_plain(row.key)
    # An update would leave the old row in PostgreSQL's page. Truncating drops the page.
    for statement in database.ops.sql_flush(no_style(), [model._meta.db_table]):
        schema_editor.execute(statement)
    servers.bulk_create(rows)


class Migration(migrations.Migration):
    dependencies = [("core", "0002_removals_and_failed_jobs")]

    operations = [migrations.RunPython(encrypt_model_key)]
