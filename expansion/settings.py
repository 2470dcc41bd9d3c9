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
