"""`clinnlp metrics`: the automatic metrics of each dialogue in some files."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.conversations import read_conversations
from clinnlp.reading.text import File
from generation.management.options import add_scenario, own_scenario
from generation.metrics import language_of, measure, signature
from generation.scenarios.scenario import builtin

SHOWN = ("alternation", "asl", "spt", "short_turns", "ttr", "msttr", "fillers", "restarts", "topic_coverage")


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="transcripts, or generated dialogues")
        add_scenario(parser, "each dialogue's own")

    def handle(self, *args: Any, files: list[Path], language: str | None, **options: Any) -> None:
        own = own_scenario(options | {"language": language})
        conversations = read_conversations([File.at(path) for path in files])
        width = max((len(conversation.id) for conversation in conversations), default=0) + 2
        if not self.json:
            self.stdout.write("  ".join(["id".ljust(width), *(name.rjust(6) for name in SHOWN)]))
        signatures: dict[str, None] = {}
        for conversation in conversations:
            scenario = own or builtin(language or language_of(conversation.turns, conversation.language))
            found = measure(conversation.turns, scenario)
            cells = [("-" if found[n] is None else f"{found[n]:.3g}").rjust(max(6, len(n))) for n in SHOWN]
            row = {"id": conversation.id, **found, "signature": signature(scenario)}
            self.report(row, "  ".join([conversation.id.ljust(width), *cells]))
            signatures[signature(scenario)] = None
        if not self.json:
            self.stdout.write("\n".join(["", *signatures, "--json gives every metric."]))
