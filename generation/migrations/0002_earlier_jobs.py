"""Lets an unfinished generation job of release 0.2 or earlier resume, with the recipe that it was queued for."""

from pathlib import PurePath
from typing import Any

from django.db import migrations


def describe_anew(apps: Any, _: Any) -> None:
    for job in apps.get_model("jobs", "Job").objects.filter(kind="generation"):
        old = job.parameters
        job.parameters = old | {
            "scenario": old["language"],
            "scenario_version": None,
            "references": None,
            "settings": {"max_turns": old["max_turns"], "temperature": old["temperature"]},
        }
        job.save(update_fields=["parameters"])
        system = {"model": old["model"], "recipe": "single", "system": f"{PurePath(old['model']).name} (single)"}
        units = list(job.units.only("number", "input"))
        for unit in units:
            unit.input |= system | {"position": unit.number - 1}
        job.units.model.objects.bulk_update(units, ["input"], 500)


class Migration(migrations.Migration):
    dependencies = [("generation", "0001_initial")]
    operations = [migrations.RunPython(describe_anew)]
