"""A case of C++ keeps its flags and headers. One that is stored already stays a case of its IR."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0004_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="flags",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="case",
            name="is_preprocessed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="case",
            name="source_path",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.CreateModel(
            name="Header",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                (
                    "blob",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.blob"),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="headers", to="cases.case"
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
    ]
