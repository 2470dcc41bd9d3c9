"""The job that trains a ranker. After a crash or a cancellation it goes on from its last checkpoint."""

import time

from clinnlp.jobs.runner import Run
from expansion.dictionary.stored import dictionary_in
from expansion.jobs.expanding import folder_of
from expansion.material import gather
from expansion.ranker.training import train
from expansion.settings import TrainingSettings

REPORT_SECONDS = 1


def run_training(run: Run) -> None:
    settings = TrainingSettings(**run.job.parameters["settings"])
    source = folder_of(run.job.parameters["training_set"], "training set")
    run.report(activity="Loading the encoder (the first time, it is downloaded) and the texts", total=settings.steps)
    reported = 0.0

    def report(step: int, activity: str) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS or step == settings.steps:
            run.report(done=step, activity=activity)
            reported = time.monotonic()

    assert run.job.folder
    description = train(gather(source, dictionary_in(source)), settings, run.job.folder, report)
    run.finish(description | {"message": "Trained. Choose it as the engine for a note or a job."})
