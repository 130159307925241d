"""Gives buckets a history and undoable merges, lets a find outlive its case, and adds incidents and sent forms."""

import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0008_reviews"),
    ]

    operations = [
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("led_to", models.TextField(blank=True)),
                ("sent_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.AlterModelManagers(
            name="bucket",
            managers=[
                ("with_merged", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="bucket",
            name="given",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="bucket",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="merged",
                to="cases.bucket",
            ),
        ),
        migrations.AddField(
            model_name="discovery",
            name="remnant",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="edited_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="signature",
            name="cause",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="discovery",
            name="case",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="discoveries",
                to="cases.case",
            ),
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("title", "title"),
                            ("status", "status"),
                            ("fixed_in", "version of the fix"),
                            ("upstream_url", "link"),
                            ("note-edited", "edited a note"),
                            ("note-deleted", "deleted a note"),
                            ("merged", "merged in"),
                            ("unmerged", "undid the merge of"),
                            ("split", "split off"),
                            ("split-from", "parted it from"),
                        ],
                        max_length=16,
                    ),
                ),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "bucket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="edits", to="cases.bucket"
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="cases.bucket",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("broker", "Broker"), ("worker", "Worker"), ("toolchain", "Toolchain")], max_length=16
                    ),
                ),
                ("subject", models.TextField(blank=True)),
                ("host", models.TextField(blank=True)),
                ("message", models.TextField()),
                ("since", models.DateTimeField()),
            ],
            options={
                "ordering": ["since", "id"],
                "constraints": [models.UniqueConstraint(fields=("kind", "subject"), name="one_incident_each")],
            },
        ),
    ]
