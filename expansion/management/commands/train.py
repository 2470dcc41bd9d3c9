"""`clinnlp train`: a ranker from a training set."""

import time
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import File
from expansion.management import options as shared
from expansion.material import gather
from expansion.settings import TrainingSettings

REPORT_SECONDS = 15


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("training_set", type=Path, help="a folder that clinnlp wsrs wrote")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume in")
        parser.add_argument(
            "--examples", type=Path, nargs="+", default=[], metavar="FILE", help="your own labelled text"
        )
        shared.add_dictionary(parser)
        shared.add_settings(parser, TrainingSettings)

    def handle(self, *args: Any, training_set: Path, out: Path, examples: list[Path], **options: Any) -> None:
        settings = shared.settings_from(options, TrainingSettings)
        shared.check_unused(out, "checkpoint.pt", "checkpoint.part")
        material = gather(training_set, shared.dictionary_from(options), [File.at(path) for path in examples])
        from expansion.ranker.training import train  # torch is slow to import, so mistakes are reported first

        reported = 0.0

        def report(step: int, activity: str) -> None:
            nonlocal reported
            if time.monotonic() - reported > REPORT_SECONDS or step == settings.steps:
                self.progress(f"Step {step:,} of {settings.steps:,}. {activity}")
                reported = time.monotonic()

        self.report(train(material, settings, out, report), f"Trained. Use it with: clinnlp expand FILE --model {out}")
