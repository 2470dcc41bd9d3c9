"""What clinnlp's management commands share: `--json`, refusals as exit codes, and an up-to-date database."""

import json
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser, call_command

from clinnlp.errors import Refusal
from clinnlp.threads import wait_passively


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }
    json = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="write JSON, and nothing else, to standard output")
        return parser

    def execute(self, *args: Any, **options: Any) -> None:
        self.json = options["json"]
        wait_passively()
        try:
            super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else error) from None

    def report(self, data: Any, text: str) -> None:
        """Write one result: a line of JSON with `--json`, else the text."""
        self.stdout.write(json.dumps(data, allow_nan=False) if self.json else text)
        self.stdout.flush()

    def progress(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def migrate(self) -> None:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
