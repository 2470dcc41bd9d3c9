"""`clinnlp train`: a ranker from a training set."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp.reading.text import File
from expansion.management import options as shared
from expansion.management.training import TrainingCommand
from expansion.material import gather
from expansion.settings import TrainingSettings


class Command(TrainingCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--examples", type=Path, nargs="+", default=[], metavar="FILE", help="your own labelled text"
        )
        shared.add_settings(parser, TrainingSettings)

    def handle(self, *args: Any, training_set: Path, out: Path, examples: list[Path], **options: Any) -> None:
        settings = shared.settings_from(options, TrainingSettings)
        self.check_folder(out)
        material = gather(training_set, shared.dictionary_from(options), [File.at(path) for path in examples])
        from expansion.ranker.training import train  # torch is slow to import, so mistakes are reported first

        self.finish(material, out, train(material, settings, out, self.reporter()))
