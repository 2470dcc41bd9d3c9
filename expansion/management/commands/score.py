"""`clinnlp score`: predictions against gold labels."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import File
from expansion.management import figures
from expansion.management import options as shared
from expansion.scoring.metrics import compare, report
from expansion.scoring.predictions import mark_file
from expansion.scoring.scorer import Scorer


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("gold", type=Path, help="labelled snippets: in clinnlp's format, the paper's or CASI's")
        parser.add_argument("predictions", type=Path, help="JSONL or a table of id and spans, or of id and expanded")
        parser.add_argument("--against", type=Path, metavar="FILE", help="other predictions, to compare these with")
        parser.add_argument("--errors", action="store_true", help="also list every error")
        shared.add_equivalents(parser)
        shared.add_dictionary(parser)

    def handle(self, *args: Any, gold: Path, predictions: Path, against: Path | None, **options: Any) -> None:
        dictionary = shared.dictionary_from(options)
        golds = shared.gold_from(gold, dictionary, options)
        scorer = Scorer(golds, dictionary)
        marked = mark_file(scorer, golds, File.at(predictions))
        scores = report(marked)
        lines = [*figures.summary_lines(scores), *figures.split_lines(scores)]
        if against:
            scores["difference"] = compare(marked, mark_file(scorer, golds, File.at(against)))
            lines += figures.difference_lines(scores["difference"])
        if options["errors"]:
            scores["errors"] = [
                {"id": one.id, "abbreviation": one.text[mark.start : mark.end], **mark._asdict()}
                for one in marked
                for mark in one.marks
                if mark.outcome != "right"
            ]
            lines += ["", *map(_error_line, scores["errors"])]
        self.report(scores, "\n".join(lines))


def _error_line(error: dict[str, Any]) -> str:
    given, accepted = (
        error["given"] and f" as {error['given']!r}",
        error["accepted"] and f", for {error['accepted'][0]!r}",
    )
    return f"{error['id']}: {error['outcome']} {error['abbreviation']!r}{given}{accepted or ''}"
