from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_via_narrator"),
    ]

    operations = [
        migrations.AddField(
            model_name="memoryatom",
            name="analysis",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="memoryatom",
            name="analysis_version",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
    ]
