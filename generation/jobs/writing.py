"""The job that writes dialogues. It saves each after every topic, and resumes there."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict

from django.db.models import QuerySet
from django.urls import reverse

from annotation.importing.jobs import queue_send
from annotation.studies.actions import study_of
from clinnlp.errors import Refusal
from clinnlp.jobs.models import Unit
from clinnlp.jobs.runner import Run
from generation.backends.requests import Backend
from generation.backends.server import Server
from generation.choosing import awaiting
from generation.endpoints import address_for
from generation.models import SavedDraft
from generation.recipes.base import Brief, Settings
from generation.recipes.drafts import Draft
from generation.recipes.tally import notes_on
from generation.recipes.writing import write_dialogues
from generation.references.erasure import ERASED
from generation.references.material import Material
from generation.references.stored import references_of
from generation.scenarios.stored import scenario_named


def run_generation(run: Run) -> None:
    parameters = run.job.parameters
    uses = parameters["references"]["uses"] if parameters["references"] else []
    references = references_of(uses)
    if len(references) < len(uses):
        raise Refusal(ERASED)
    material = Material(scenario_named(parameters["scenario"]), references)
    while True:
        while unit := _to_write(run).first():
            _write(run, unit.input["model"], material)
        notes = notes_on(run.job.outputs.iterator())
        with run.writing():
            if not _to_write(run).exists():  # a choice may have come in meanwhile
                return _end(run, notes)


def _to_write(run: Run) -> QuerySet[Unit]:
    return run.job.units.filter(output__isnull=True).exclude(draft__awaits_choice=True).order_by("number")


def _write(run: Run, model: str, material: Material) -> None:
    backend = _backend(run, model, material)
    run.report(activity="Writing dialogues")
    units = {unit.input["id"]: unit for unit in _to_write(run).filter(input__model=model)}

    def work() -> Iterator[tuple[Brief, Draft]]:
        for unit in units.values():
            state = SavedDraft.objects.filter(unit=unit).values_list("state", flat=True).first()
            yield Brief(**{k: v for k, v in unit.input.items() if k not in ("model", "system")}), Draft(**state or {})

    settings = Settings(**run.job.parameters["settings"])
    with closing(write_dialogues(backend, material, settings, work(), run.superseded.is_set)) as steps:
        for step in steps:
            unit = units[step.brief.id]
            with run.writing(activity=f"Writing dialogues: number {step.brief.id} has {len(step.draft.turns)} lines"):
                if step.output:
                    unit.output = step.output | {"system": unit.input["system"]}
                    unit.output["provenance"]["scenario"]["version"] = run.job.parameters["scenario_version"]
                    run.save([unit])
                    SavedDraft.objects.filter(unit=unit).delete()
                    unit.output = None  # ten thousand of them needn't stay in memory
                else:
                    saved = {"state": asdict(step.draft), "awaits_choice": bool(step.draft.offered)}
                    SavedDraft.objects.update_or_create(unit=unit, defaults=saved)


def _backend(run: Run, model: str, material: Material) -> Backend:
    if address := address_for(model, patient_text=bool(material.own) or not run.job.parameters["synthetic"]):
        return Server(address)
    run.report(activity="Loading the model (the first time, it is downloaded)")
    from generation.backends.local import load_model  # a job for a server needs no torch

    return load_model(model)


def _end(run: Run, notes: list[str]) -> None:
    written = run.job.results.exclude(output__has_key="skipped").count()
    summary = {"message": f"Dialogues written: {written:,} of {run.job.total:,}.", "notes": notes}
    if awaiting(run.job).exists():
        run.wait("Choose among the variations, and the job goes on.")
    elif "study" in run.job.parameters and written:
        study, complete = study_of(run.job), written == run.job.total
        notes += [] if complete else ["Not every system wrote every case, so the study is left for you to open."]
        run.finish(summary | {"url": reverse("study", args=[study.slug])})
        queue_send(actor=run.job.owner, study=study, job=run.job, then_open=complete)
    else:
        run.finish(summary)
