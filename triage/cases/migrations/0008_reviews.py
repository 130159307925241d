import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0007_varied_cases"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="behaviour",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddField(
            model_name="run",
            name="group",
            field=models.CharField(blank=True, default="", max_length=1),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("running", "Running"), ("done", "Done")],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                ("priority", models.SmallIntegerField(default=200)),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("failed_attempts", models.IntegerField(default=0)),
                ("retry_at", models.DateTimeField(blank=True, null=True)),
                ("error", models.TextField(blank=True)),
                ("expected", models.TextField(blank=True, null=True)),
                ("chosen", models.CharField(blank=True, max_length=16)),
                ("studies", models.JSONField(blank=True, default=list)),
                ("studied_by", models.CharField(blank=True, max_length=32)),
                ("is_of_front_ends", models.BooleanField(default=False)),
                ("fault_line", models.IntegerField(blank=True, null=True)),
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="review", to="cases.case"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="cases.worker",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["state", "priority", "id"], name="review_queue")],
            },
        ),
    ]
