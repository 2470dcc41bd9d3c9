"""What `clinnlp train` and `clinnlp finetune` share."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from expansion.management import options as shared
from expansion.management.figures import figure
from expansion.material import Material
from expansion.progress import CHECKPOINT, DRAFT, Report, now_and_then, remove_checkpoint

REPORT_SECONDS = 15


class TrainingCommand(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("training_set", type=Path, help="a folder that clinnlp wsrs wrote")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume in")
        shared.add_dictionary(parser)

    def check_folder(self, out: Path) -> None:
        if not (out / CHECKPOINT).exists():
            shared.check_unused(out, DRAFT)

    def reporter(self) -> Report:
        return now_and_then(lambda now: self.progress(f"Step {now.step:,} of {now.steps:,}. {now}"), REPORT_SECONDS)

    def finish(self, material: Material, out: Path, description: dict[str, Any]) -> None:
        scores = material.score(out)
        remove_checkpoint(out)
        held_out = f"Total accuracy on held-out snippets: {figure(scores['ta']).strip()}.\n" if scores else ""
        self.report(
            description | {"held_out": scores}, f"{held_out}Trained. Use it with: clinnlp expand FILE --model {out}"
        )
