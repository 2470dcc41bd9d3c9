import json

import pytest

from generation.metrics import measure
from generation.recipe import plan, split_turns
from tests.cast import TEST_MODEL, client_of, need_model, run_queued
from tests.live import clinnlp

pytestmark = pytest.mark.standalone


def test_a_reply_is_split_into_turns_and_stray_lines_are_counted():
    turns, unlabelled = split_turns("Arts: Dag.\n\n**patiënt:**\nMoe.\nPlan: rust\nArts:", ["Arts", "Patiënt"])
    assert turns == [{"speaker": "Arts", "text": "Dag."}, {"speaker": "Patiënt", "text": "Moe.\nPlan: rust"}]
    assert unlabelled == 1


def test_metrics_of_a_small_dialogue():
    lines = [("A", "Hoe gaat het nu?"), ("P", "Goed."), ("P", "Het gaat."), ("A", "Fijn")]
    found = measure([{"speaker": speaker, "text": text} for speaker, text in lines])
    assert found == {"alternation": 2 / 3, "words_per_turn": 8 / 3, "short_turns": 2 / 3, "ttr": 6 / 8, "msttr": None}


def test_msttr_counts_full_segments_only():
    text = " ".join(["a"] * 50 + [f"w{number}" for number in range(50)] + ["b"] * 49)
    assert measure([{"speaker": "A", "text": text}])["msttr"] == pytest.approx((1 / 50 + 1) / 2)


def test_a_researchers_own_case_stays_out_of_the_case_name():
    units = plan("nl", 3, 7, ["Mevrouw Jansen", "Meneer Bos"])
    assert [unit["seed"] for unit in units] == [7, 8, 9]
    assert units[0]["case"] == units[2]["case"] != units[1]["case"]
    assert "Jansen" not in units[0]["case"]


def test_the_command_and_the_job_write_the_same_dialogue_for_a_seed(researcher):
    need_model()
    done = clinnlp(
        "generate", "--model", TEST_MODEL, "--recipe=single", "--language=en", "--max-turns=2", "--seed=6", "--json"
    )
    dialogue = json.loads(done.stdout)
    assert dialogue["turns"][0]["speaker"] == "Doctor"
    assert dialogue["provenance"].items() >= {"model": TEST_MODEL, "seed": 6, "recipe": "single"}.items()
    assert len(dialogue["provenance"]["revision"]) == 40

    parameters = {"model": TEST_MODEL, "language": "en", "max_turns": 2, "seed": 6, "count": 1}
    client_of(researcher).post(
        "/api/v1/jobs/", {"kind": "generation", "parameters": parameters}, content_type="application/json"
    )
    assert run_queued().outputs[0] == dialogue


def test_a_model_that_cannot_be_loaded_fails_the_job_with_reason_and_remedy(researcher, tmp_path):
    body = {"kind": "generation", "parameters": {"model": str(tmp_path)}}
    client_of(researcher).post("/api/v1/jobs/", body, content_type="application/json")
    job = run_queued()
    assert (job.state, job.done) == ("failed", 0)
    assert "could not be loaded" in job.error
    assert "Check the name or folder" in job.error
