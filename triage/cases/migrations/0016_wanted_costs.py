from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0015_events"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="wants_costs",
            field=models.BooleanField(default=True),
        ),
    ]
