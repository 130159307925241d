"""A case can be its parent with other options."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0006_compilers"),
    ]

    operations = [
        migrations.AlterField(
            model_name="case",
            name="origin",
            field=models.CharField(
                choices=[
                    ("uploaded", "Uploaded"),
                    ("sample", "Sample"),
                    ("captured", "Captured"),
                    ("reduced", "Reduced"),
                    ("generated", "Generated"),
                    ("varied", "Varied"),
                ],
                default="uploaded",
                max_length=16,
            ),
        ),
    ]
