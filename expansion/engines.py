"""The engines: what each must offer, which one a model's folder is for, and loading it."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol

from clinnlp.errors import Refusal
from clinnlp.language import ENGLISH, language_name
from clinnlp.reading.text import quote
from clinnlp.threads import wait_passively
from expansion.commonest import Commonest
from expansion.dictionary.candidates import Candidate
from expansion.drafts import Draft
from expansion.inference import Beam

ENGINES = {"ranker": "ranker", "dictionary": "commonest sense", "t5": "T5"}
THRESHOLD = "threshold.json"


class Engine(Protocol):
    name: str
    # Empty if it suits a dictionary in any language.
    language: str
    # Its defaults.
    inference: str
    threshold: float

    @property
    def provenance(self) -> dict[str, str]: ...

    def passages(self, text: str, candidates: Sequence[Candidate]) -> list[tuple[int, int]]:
        """The stretches of a text that it reads apart."""

    def rewrite(self, drafts: Sequence[Draft]) -> list[list[Beam]]:
        """The best rewrite of each, and the second best if there is one."""


def default_engine(language: str, model: Path | None = None) -> str:
    """The shipped ranker reads only English."""
    if model:
        return "t5" if (model / "config.json").is_file() else "ranker"
    return "ranker" if language == ENGLISH else "dictionary"


def check_languages(model: str, dictionary: str) -> None:
    if model and model != dictionary:
        raise Refusal(
            f"This model reads {language_name(model)} and the dictionary is {language_name(dictionary)}. "
            "Choose two of one language, or the commonest-sense engine (--engine dictionary)."
        )


def load_engine(name: str, model: Path | None, device: str) -> Engine:
    if name not in ENGINES:
        raise Refusal(f"There is no engine {quote(name)}. Choose from {', '.join(ENGINES)}.")
    if name == Commonest.name:
        if model:
            raise Refusal("The commonest-sense engine uses no model.")
        return Commonest()
    if name == "t5" and not model:
        raise Refusal("No T5 model is shipped. Make one with clinnlp finetune, and give its folder as --model.")
    wait_passively()
    return import_module(f"expansion.{name}.engine").load(model, device)  # so that the baseline needs no torch


def saved_threshold(model: Path | None) -> float | None:
    if not model or not (model / THRESHOLD).is_file():
        return None
    try:
        return float(json.loads((model / THRESHOLD).read_text("utf-8"))["threshold"])
    except (ValueError, TypeError, KeyError):
        raise Refusal(f'{model / THRESHOLD} should read like {{"threshold": -1.5}}.') from None


def save_threshold(model: Path, threshold: float) -> None:
    (model / THRESHOLD).write_text(json.dumps({"threshold": threshold}) + "\n", "utf-8")
