"""Everything that a model is trained on."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.language import ENGLISH, language_name
from clinnlp.reading.text import File
from expansion.dictionary.examples import Labelled, read_labelled, shipped
from expansion.dictionary.senses import Dictionary
from expansion.expander import Expander
from expansion.scoring.metrics import summarise
from expansion.scoring.scorer import Scorer
from expansion.scoring.testsets import gold_of
from expansion.training_set import read_training_set
from expansion.wsrs import Snippet

# One snippet in this many is kept out of training, and some of those give the model its first score.
ONE_IN, MAX_HELD_OUT = 50, 200


@dataclass(frozen=True)
class Material:
    dictionary: Dictionary
    training_set: Path
    # Of the training set, to be recorded with the model.
    summary: dict[str, Any]
    # Labelled text, which only a ranker learns from.
    examples: list[Labelled]
    notes: list[Labelled]
    # Never trained on.
    calibration: list[Labelled]

    @property
    def snippets(self) -> Iterator[Snippet]:
        return (snippet for snippet in read_training_set(self.training_set)[1] if not self._is_held_out(snippet))

    @property
    def held_out(self) -> list[Snippet]:
        """From all parts of the set, which is in the order of its corpus."""
        stride = max(1, self.summary["snippets"] // ONE_IN // MAX_HELD_OUT)
        snippets = filter(self._is_held_out, read_training_set(self.training_set)[1])
        return list(islice(snippets, 0, stride * MAX_HELD_OUT, stride))

    def score(self, model: Path) -> dict[str, Any] | None:
        """A trained model's figures on the snippets that were held out, if the set is large enough to have any."""
        golds = [gold_of(str(number), snippet, self.dictionary) for number, snippet in enumerate(self.held_out)]
        if not golds:
            return None
        scorer = Scorer(golds, self.dictionary)
        results = Expander(self.dictionary, model=model).expand_all({"text": gold.text} for gold in golds)
        return summarise([scorer.spans(gold, result["spans"]) for gold, result in zip(golds, results, strict=True)])

    def described(self, settings: Any) -> dict[str, Any]:
        """What a model records of its training. It leaves out paths and file names, which may name a person."""
        return {
            "language": self.dictionary.language,
            "dictionary": self.dictionary.version,
            "settings": asdict(settings) | {"base": Path(settings.base).name},
            "training_set": self.summary | {"sources": len(self.summary["sources"])},
        }

    def _is_held_out(self, snippet: Snippet) -> bool:
        """By its text, so that a sentence that a corpus repeats is never on both sides."""
        spare = self.summary["snippets"] >= 2 * ONE_IN and not snippet.get("corrected")
        return spare and zlib.crc32(snippet["original"].encode()) % ONE_IN == 0


def gather(training_set: Path, dictionary: Dictionary, own: Sequence[File] = ()) -> Material:
    """The shipped examples and notes go with any English dictionary, as far as it has their senses."""
    summary, _ = read_training_set(training_set)
    if summary["language"] != dictionary.language:
        languages = f"{language_name(summary['language'])} and the dictionary {language_name(dictionary.language)}"
        raise Refusal(f"The training set is {languages}. Give the dictionary that it was made with.")
    examples, notes, calibration = (
        shipped(folder) if dictionary.language == ENGLISH else [] for folder in ("examples", "notes", "calibration")
    )
    for text in (text for file in own for text in read_labelled(file)):
        (notes if text.exhaustive else examples).append(text)
    return Material(dictionary, training_set, summary, examples, notes, calibration)
