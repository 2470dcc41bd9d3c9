"""`clinnlp expand`: a file's snippets with their abbreviations written out."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import UNSTORABLE, File
from expansion import commonest
from expansion.snippets import expand_snippet, read_snippets


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="text with a snippet a line, or a table or JSONL of id and text")
        parser.add_argument("--engine", choices=[commonest.NAME], default=commonest.NAME)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        source, count = File.at(file), 0
        for result in map(expand_snippet, read_snippets(source)):
            if "skipped" in result:
                self.progress(f"Skipped {result['id']}: {result['skipped']}")
            self.report(result, UNSTORABLE.sub("\ufffd", result["expanded"]))
            count += 1
        if not count:
            raise source.refusal("there is no text to expand.")
