from django.db import migrations, models

import core.ids


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Removal",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=core.ids.ordered_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("account", "Account"),
                            ("secret", "Secret"),
                            ("membership", "Membership"),
                            ("profile", "Profile"),
                            ("suggestion", "Suggestion"),
                            ("relationship", "Relationship"),
                            ("conversation", "Conversation"),
                            ("claim", "Claim"),
                            ("memory", "Memory"),
                            ("memory_of_entry", "Memory Of Entry"),
                            ("memory_text", "Memory Text"),
                            ("missing_row", "Missing Row"),
                        ],
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                ("account", models.CharField(blank=True, max_length=64)),
                ("key", models.CharField(blank=True, max_length=120)),
                ("options", models.JSONField(blank=True, default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="failures",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="job",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("waiting", "Waiting to retry"),
                    ("failed", "Failed"),
                ],
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="modelserver",
            name="key",
            field=models.TextField(blank=True, verbose_name="key"),
        ),
    ]
