"""Renames two models. Their tables keep their names."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cases", "0003_ids_and_reasons")]

    operations = [
        migrations.AlterModelTable("KeptAnswer", "cases_keptanswer"),
        migrations.RenameModel("KeptAnswer", "CachedAnswer"),
        migrations.AlterModelTable("Find", "cases_find"),
        migrations.RenameModel("Find", "Discovery"),
        migrations.AlterField(
            "Discovery", "campaign", models.ForeignKey("cases.campaign", models.CASCADE, related_name="discoveries")
        ),
        migrations.AlterField(
            "Discovery", "case", models.ForeignKey("cases.case", models.CASCADE, related_name="discoveries")
        ),
    ]
