"""`clinnlp report`: a study's report, as one HTML file."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.management.studies import add_study, study_named
from annotation.report.document import write_report
from clinnlp import command
from clinnlp.errors import Refusal


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        add_study(parser)
        parser.add_argument("file", type=Path, help="a new file, like report.html")

    def handle(self, *args: Any, study: str, file: Path, ratings: str | None, **options: Any) -> None:
        self.migrate()
        if file.exists():
            raise Refusal(f"{file} exists. Give a new file.")
        file.write_text(write_report(actor=None, study=study_named(study), ratings=ratings), "utf-8")
        self.report({"file": str(file)}, f"Wrote {file}.")
