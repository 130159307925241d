import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0010_projects"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="native",
            field=models.CharField(
                blank=True, choices=[("right", "Right"), ("wrong", "Wrong")], default="", max_length=8
            ),
        ),
        migrations.CreateModel(
            name="Execution",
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
                ("result", models.JSONField(blank=True, null=True)),
                ("compiler", models.TextField(blank=True)),
                ("verdict", models.CharField(blank=True, max_length=16)),
                ("message", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="executions", to="cases.case"
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="execution",
                        to="cases.run",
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
                "indexes": [models.Index(fields=["state", "priority", "id"], name="execution_queue")],
                "constraints": [
                    models.UniqueConstraint(condition=models.Q(("run", None)), fields=("case",), name="one_gcc_each")
                ],
            },
        ),
    ]
