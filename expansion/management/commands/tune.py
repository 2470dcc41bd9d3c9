"""`clinnlp tune`: the threshold of elicitive inference, from held-out snippets."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.errors import Refusal
from expansion.engines import save_threshold
from expansion.expander import Expander
from expansion.management import options as shared
from expansion.management.figures import values
from expansion.scoring.metrics import FIGURES
from expansion.scoring.tuning import check_tunable, tune


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("gold", type=Path, help="labelled snippets that you won't report results on")
        parser.add_argument("--save", action="store_true", help="make the best threshold the model's default")
        shared.add_engine(parser)
        shared.add_equivalents(parser)

    def handle(self, *args: Any, gold: Path, engine: str, model: Path | None, save: bool, **options: Any) -> None:
        if save and not model:
            raise Refusal("--save writes into a model's folder. Give it as --model.")
        dictionary = shared.dictionary_from(options)
        check_tunable(golds := shared.gold_from(gold, dictionary, options))
        found = tune(Expander(dictionary, engine, model), golds)
        if save and model:
            save_threshold(model, found["threshold"])
        lines = [f"{'Inference':<10}{'Threshold':>10}{'DR':>8}{'DP':>8}{'EA':>8}{'TA':>8}{'F':>8}"]
        for way in found["ways"]:
            lines.append(f"{way['inference']:<10}{way['threshold'] or '':>10}{values(way, *FIGURES)}{way['f']:>8.1%}")
        self.report(found, "\n".join([*lines, f"The best threshold is {found['threshold']}.{' It is saved.' * save}"]))
