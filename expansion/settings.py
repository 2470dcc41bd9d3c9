"""Settings that are described once, for the command line, the forms and the check of their range."""

from dataclasses import dataclass, field, fields
from typing import Any

from clinnlp.errors import Refusal


def setting(default: Any, help: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True)
class Checked:
    def __post_init__(self) -> None:
        for spec in fields(self):
            low, high = spec.metadata["low"], spec.metadata["high"]
            if low is not None and not low <= getattr(self, spec.name) <= high:
                raise Refusal(f"The setting {spec.name.replace('_', ' ')} must be from {low:,} to {high:,}.")


@dataclass(frozen=True)
class WsrsSettings(Checked):
    """The defaults are the paper's, except that it lower-cases and has as many shards as the web needs."""

    seed: int = setting(1, "The same seed and shards give the same bytes", 0, 2**32)
    shards: int = setting(8, "Parts that are sampled apart, each with its own counters", 1, 256)
    max_sentences: int = setting(3, "Sentences in a snippet, at most", 1, 20)
    max_characters: int = setting(1024, "Characters in a snippet, at most", 20, 20_000)
    alpha: float = setting(1.0, "A snippet whose rarest pair was kept n times is kept with chance (n + 1)^-alpha", 0, 5)
    negative_alpha: float = setting(1.5, "The same exponent for snippets without long forms", 0, 5)
    negative_offset: int = setting(101, "Their chance is (m + offset)^-alpha. On a small corpus, use 1", 1, 100_000)
    substitution_rate: float = setting(0.95, "The chance that a long form is abbreviated", 0, 1)
    period_rate: float = setting(0.5, "The chance that a missing final period is added", 0, 1)
    group_cap: int = setting(1000, "Snippets with the same rarest pair, at most", 1, 1_000_000)
    lower_case: bool = setting(False, "Lower-case everything, as the paper does")


@dataclass(frozen=True)
class SubstitutionSettings(Checked):
    """For making a test set from notes."""

    min_characters: int = setting(40, "Characters in a sentence, at least", 1, 5000)
    max_characters: int = setting(200, "Characters in a sentence, at most", 20, 5000)
    expected: int = setting(10, "A long form that occurs N times is abbreviated with chance expected / N", 1, 10**9)
    per_pair: int = setting(2, "A sentence is taken if one of its pairs was taken fewer times than this", 1, 1000)
    exclude: str = setting("[**", "Sentences that hold any of these, separated by |, are left out")
    seed: int = setting(1, "The same seed gives the same set", 0, 2**32)


@dataclass(frozen=True)
class TrainingSettings(Checked):
    base: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2", "A BERT-type encoder (hub name or folder), or a ranker's folder"
    )
    steps: int = setting(10_000, "Batches to train on", 1, 1_000_000)
    batch_size: int = setting(256, "Texts in a batch", 1, 4096)
    learning_rate: float = setting(3e-4, "The peak, after a warm-up of 5% of the steps", 0, 0.01)
    dropout: float = setting(0.1, "In the encoder's layers", 0, 0.5)
    example_share: float = setting(0.55, "The share of a batch that is example sentences", 0, 0.7)
    note_share: float = setting(0.07, "The share that is labelled notes; the rest is WSRS output", 0, 0.25)
    contrast: float = setting(0.3, "The weight of telling a sense from all others, which helps with unseen ones", 0, 5)
    seed: int = setting(1, "Fixes the batches and the dropout", 0, 2**32)


@dataclass(frozen=True)
class FineTuningSettings(Checked):
    """The defaults are the paper's."""

    base: str = setting("google-t5/t5-small", "A model of the T5 family: a hub name or a folder")
    steps: int = setting(200_000, "Batches to train on", 1, 10_000_000)
    hours: float = setting(0.0, "Stop after this much training, if the steps take longer. 0 sets no limit", 0, 10_000)
    batch_size: int = setting(64, "Snippets in a batch", 1, 4096)
    learning_rate: float = setting(1e-3, "Adafactor's, after the warm-up", 0, 0.1)
    warmup_steps: int = setting(1000, "Steps over which the learning rate rises", 0, 1_000_000)
    decay: bool = setting(False, "Let the learning rate fall to 0 at the end, which helps a short run")
    dropout: float = setting(0.1, "In all layers", 0, 0.5)
    checkpoint_minutes: float = setting(
        5.0, "Time between checkpoints, at which a job also lets others go first", 0, 1440
    )
    seed: int = setting(1, "Fixes the batches and the dropout", 0, 2**32)


# What each changes in the defaults.
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "overnight": {"hours": 8.0, "batch_size": 32, "learning_rate": 5e-3, "warmup_steps": 100, "decay": True},
}
