"""Everything that a ranker is trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.language import ENGLISH, language_name
from clinnlp.reading.text import File
from expansion.dictionary.examples import Labelled, read_labelled, shipped
from expansion.dictionary.senses import Dictionary
from expansion.training_set import read_training_set
from expansion.wsrs import Snippet


@dataclass(frozen=True)
class Material:
    dictionary: Dictionary
    snippets: Iterable[Snippet]
    # Of the training set, to be recorded with the model.
    summary: dict[str, Any]
    examples: list[Labelled]
    notes: list[Labelled]
    # Never trained on.
    calibration: list[Labelled]


def gather(training_set: Path, dictionary: Dictionary, own: Sequence[File] = ()) -> Material:
    """The shipped examples and notes go with any English dictionary, as far as it has their senses."""
    summary, snippets = read_training_set(training_set)
    if summary["language"] != dictionary.language:
        languages = f"{language_name(summary['language'])} and the dictionary {language_name(dictionary.language)}"
        raise Refusal(f"The training set is {languages}. Give the dictionary that it was made with.")
    examples, notes, calibration = (
        shipped(folder) if dictionary.language == ENGLISH else [] for folder in ("examples", "notes", "calibration")
    )
    for text in (text for file in own for text in read_labelled(file)):
        (notes if text.exhaustive else examples).append(text)
    return Material(dictionary, snippets, summary, examples, notes, calibration)
