"""Reads the events out of the timelines that were stored only as sentences."""

import re
from typing import Any

from django.db import migrations, models

TURN = re.compile(r"(regressed|fixed) (?:in (\d+)|after \d+, by \d+)")
ONE_VERSION = re.compile(r"broken (only )?in (\d+)")


def events_in(timeline: str) -> dict[str, str]:
    events = {}
    for words in timeline.split("; "):
        if words.startswith("behaviour"):
            events["changed"] = words
        elif words.startswith("the program is wrong"):
            events["input-fault"] = words
        elif one := ONE_VERSION.fullmatch(words):
            version = int(one[2])
            if one[1]:
                events |= events_in(f"regressed in {version}, fixed in {version + 1}")
            events[f"broken@{version}"] = words
        else:
            for turn in TURN.finditer(words):
                events[turn[1]] = turn[0]
                if turn[2]:
                    events[f"{turn[1]}@{turn[2]}"] = turn[0]
    return events


def fill_events(apps: Any, schema_editor: Any) -> None:
    cases = apps.get_model("cases", "Case").objects
    for timeline in list(cases.exclude(timeline="").values_list("timeline", flat=True).distinct()):
        cases.filter(timeline=timeline).update(events=events_in(timeline))


class Migration(migrations.Migration):
    dependencies = [("cases", "0014_reductions_of_sources")]

    operations = [
        migrations.AddField(model_name="case", name="events", field=models.JSONField(blank=True, default=dict)),
        migrations.RunPython(fill_events),
    ]
