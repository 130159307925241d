from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0013_generated_code"),
    ]

    operations = [
        migrations.AddField(
            model_name="reduction",
            name="is_of_source",
            field=models.BooleanField(default=False),
        ),
    ]
