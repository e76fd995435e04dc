from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0002_set_aside")]

    operations = [migrations.RenameField("remembrance", "is_overseen", "via_narrator")]
