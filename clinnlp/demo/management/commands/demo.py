"""`clinnlp demo`: create the demo studies and exit."""

from typing import Any

from clinnlp import command
from clinnlp.demo.studies import SLUGS, create_demo


class Command(command.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        self.migrate()
        create_demo()
        self.report({"studies": SLUGS}, f"Ready, with simulated ratings: {' and '.join(SLUGS)}.")
