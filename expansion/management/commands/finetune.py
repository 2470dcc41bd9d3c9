"""`clinnlp finetune`: a T5 model from a training set."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from expansion.management import options as shared
from expansion.management.training import TrainingCommand
from expansion.material import gather
from expansion.progress import LONG_SECONDS, describe_estimate
from expansion.settings import PRESETS, FineTuningSettings


class Command(TrainingCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--preset", choices=PRESETS, default="paper", help="overnight stops after 8 hours")
        parser.add_argument("--estimate", action="store_true", help="only say how long it would take")
        shared.add_settings(parser, FineTuningSettings)

    def handle(self, *args: Any, training_set: Path, out: Path, preset: str, **options: Any) -> None:
        settings = shared.settings_from(options, FineTuningSettings, **PRESETS[preset])
        self.check_folder(out)
        material = gather(training_set, shared.dictionary_from(options))
        from expansion.t5.training import FineTuning  # torch is slow to import, so mistakes are reported first

        tuning = FineTuning(material, settings, out, self.reporter())
        estimate = tuning.estimate()
        advice = " --preset overnight stops after 8 hours." * (estimate["seconds"] > LONG_SECONDS)
        if options["estimate"]:
            self.report(estimate, describe_estimate(estimate) + advice)
            return
        self.progress(describe_estimate(estimate) + advice)
        description = tuning.run()
        del tuning  # its optimiser's memory is needed for scoring
        self.finish(material, out, description)
