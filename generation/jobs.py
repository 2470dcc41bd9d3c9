"""The generation job, as a worker runs it."""

from clinnlp.jobs.runner import Run
from generation.backend import load_model
from generation.recipe import Settings, write_dialogue


def run_generation(run: Run) -> None:
    parameters = run.job.parameters
    run.report(activity="Loading the model (the first time, it is downloaded)")
    model = load_model(parameters["model"])
    run.report(activity="Writing dialogues")
    settings = Settings(parameters["language"], parameters["max_turns"], parameters["temperature"])
    for [unit] in run.pending(1):
        unit.output = write_dialogue(model, settings, unit.input, abandoned=run.superseded.is_set)
        run.save([unit])
    outputs = list(run.job.outputs)
    empty = sum("skipped" in output for output in outputs)
    cut_off = sum(output["provenance"]["cut_off"] for output in outputs)
    one_sided = sum(len({turn["speaker"] for turn in output["turns"]}) == 1 for output in outputs)
    faults = {"Empty": empty, "Cut off at the token limit": cut_off, "With only one speaker": one_sided}
    notes = [f"{fault}: {count}." for fault, count in faults.items() if count]
    run.finish({"message": f"Dialogues written: {len(outputs) - empty}.", "notes": notes})
