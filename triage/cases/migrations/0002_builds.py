"""Keeps the builds of a name, and which code judged a run."""

import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelManagers(
            name="implementation",
            managers=[
                ("builds", django.db.models.manager.Manager()),
            ],
        ),
        migrations.RenameField(
            model_name="implementation",
            old_name="build",
            new_name="fingerprint",
        ),
        migrations.AddField(
            model_name="bucket",
            name="fixed_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="implementation",
            name="first_seen",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="implementation",
            name="identity",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="implementation",
            name="newest",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="earlier_builds",
                to="cases.implementation",
            ),
        ),
        migrations.AddField(
            model_name="implementation",
            name="number",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="implementation",
            name="pinned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="implementation",
            name="revision",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="frame_bytes",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="judged_by",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="run",
            name="reason",
            field=models.TextField(blank=True),
        ),
    ]
