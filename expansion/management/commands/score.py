"""`clinnlp score`: predictions against gold labels."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import File
from expansion.scoring.files import score_files
from expansion.scoring.metrics import NAMES


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("gold", type=Path, help="JSONL of id, text and spans with their accepted expansions")
        parser.add_argument("predictions", type=Path, help="JSONL or a table of id and spans, or of id and expanded")

    def handle(self, *args: Any, gold: Path, predictions: Path, **options: Any) -> None:
        scores = score_files(File.at(gold), File.at(predictions))
        lines = [f"{label:<28}{_figure(**scores[name])}" for name, label in NAMES.items()]
        counts = ", ".join(f"{name} {count:,}" for name, count in scores["counts"].items())
        self.report(scores, "\n".join([*lines, f"Counts: {counts}."]))


def _figure(value: float | None, low: float, high: float) -> str:
    return "undefined" if value is None else f"{value:6.1%}  (95% interval {low:.1%} to {high:.1%})"
