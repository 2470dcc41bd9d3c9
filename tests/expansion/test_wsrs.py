import gzip
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinnlp.errors import Refusal
from clinnlp.reading.text import File
from expansion import training_set
from expansion.dictionary.files import read_dictionary
from expansion.dictionary.senses import Dictionary, Sense
from expansion.material import gather
from expansion.ranker import training
from expansion.settings import TrainingSettings, WsrsSettings
from expansion.wsrs import LongForms, merge, sample_shard
from tests.cast import need_model
from tests.expansion.dutch import CORPUS, DICTIONARY
from tests.live import clinnlp

pytestmark = pytest.mark.standalone
SENSES = [
    Sense("HF", "heart failure"),
    Sense("CHF", "congestive heart failure"),
    Sense("pt", "patient"),
    Sense("w/", "with"),
]
SMALL = Dictionary("small", "en", SENSES)


def sample(documents, **settings):
    return list(sample_shard(documents, SMALL, WsrsSettings(**settings), 0))


def test_long_forms_are_whole_words_and_the_longest_wins():
    text = "İ: Congestive heart failure; the patient's inpatient stay, patient'"
    assert [text[start:end] for start, end, _ in LongForms(SMALL).find(text)] == ["Congestive heart failure", "patient"]


def test_common_pairs_are_thinned_and_a_rare_one_is_kept():
    kept = sample(["The patient is here with us."] * 20_000 + ["The patient has heart failure."])
    assert len(kept) == pytest.approx((2 * 20_000) ** 0.5, rel=0.15)  # keeping the nth takes n tries
    assert kept[-1]["group"] == "hf = heart failure"
    replaced = sum(len(snippet["spans"]) for snippet in kept) / (2 * len(kept))
    assert replaced == pytest.approx(0.95, abs=0.03)


def test_the_offset_sets_how_many_snippets_without_long_forms_are_kept():
    documents = ["Nothing to shorten here with that."] * 20_000
    assert len(sample(documents)) == pytest.approx(17, abs=10)
    assert len(sample(documents, negative_offset=1)) == pytest.approx((2.5 * 20_000) ** 0.4, rel=0.2)


def test_groups_are_capped_across_shards():
    shard = [{"group": "common"}] * 30 + [{"group": "rare"}]
    groups = [snippet["group"] for snippet in merge([lambda: shard] * 2, WsrsSettings(group_cap=5))]
    assert (groups.count("common"), groups.count("rare")) == (5, 2)


@given(
    st.lists(st.sampled_from(["heart failure", "Patient", "with", "x", ".", "Dr.", "\n", "É"])).map(" ".join),
    st.booleans(),
)
def test_undoing_the_spans_gives_the_original(document, lower_case):
    for snippet in sample([document], alpha=0, max_characters=40, lower_case=lower_case):
        text = snippet["text"]
        for span in reversed(snippet["spans"]):
            assert text[span["start"] : span["end"]] == span["abbreviation"]
            text = text[: span["start"]] + span["original"] + text[span["end"] :]
        assert text == snippet["original"]
        assert len(text) <= 40
        assert len(snippet["text"].split()) >= 3


def test_the_command_gives_the_same_bytes_for_a_seed_however_the_corpus_is_packed(tmp_path):
    lines = "\n".join(json.dumps({"text": line}) for line in CORPUS.splitlines()).encode()
    (tmp_path / "nl.csv").write_text(DICTIONARY)
    corpora = {"a.txt": CORPUS.encode("utf-16"), "b.jsonl.xz": lzma.compress(lines), "c.jsonl.gz": gzip.compress(lines)}
    made = []
    for (name, data), seed in zip(corpora.items(), [1, 1, 2], strict=True):
        (tmp_path / name).write_bytes(data)
        options = ["--dictionary", tmp_path / "nl.csv", "--language", "nl", "--seed", seed, "--out", tmp_path / name[0]]
        assert json.loads(clinnlp("wsrs", tmp_path / name, *options, "--json").stdout)["language"] == "nl"
        made.append((tmp_path / name[0] / "snippets.jsonl.gz").read_bytes())
    assert made[0] == made[1] != made[2]


def test_a_setting_out_of_range_is_refused():
    with pytest.raises(Refusal, match="substitution rate must be from 0 to 1"):
        WsrsSettings(substitution_rate=95)


def test_training_that_was_cut_short_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    need_model(TrainingSettings.base)
    dictionary, settings = read_dictionary(File.typed("nl.csv", DICTIONARY), "nl"), WsrsSettings(shards=1)
    (tmp_path / "c.txt").write_text(CORPUS)
    training_set.write_shard(tmp_path, [tmp_path / "c.txt"], dictionary, settings, 0)
    training_set.merge_shards(tmp_path, dictionary, settings, [])
    monkeypatch.setattr(training, "CHECKPOINT_MINUTES", 0)
    steps = []

    def report(progress):
        steps.append(progress.step)
        if progress.step == 2:
            raise KeyboardInterrupt

    def train():
        training.train(gather(tmp_path, dictionary), TrainingSettings(steps=3, batch_size=2), tmp_path / "out", report)

    with pytest.raises(KeyboardInterrupt):
        train()
    train()
    assert steps == [1, 2, 3]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "checkpoint.pt",
        "ranker.json",
        "tokenizer.json",
        "weights.safetensors",
    ]
