"""`clinnlp expand`: a file's snippets with their abbreviations written out."""

from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import UNSTORABLE, File
from expansion.expander import ENGINES, Expander
from expansion.management.options import add_dictionary, dictionary_from
from expansion.snippets import read_snippets


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="text with a snippet a line, or a table or JSONL of id and text")
        parser.add_argument("--engine", choices=ENGINES, default="", help="default: ranker")
        parser.add_argument("--model", type=Path, metavar="DIR", help="a ranker that clinnlp train wrote")
        add_dictionary(parser)

    def handle(self, *args: Any, file: Path, engine: str, model: Path | None, **options: Any) -> None:
        source = File.at(file)
        snippets = read_snippets(source)
        # Before the model loads: a faulty file is reported sooner, and decoding a large one has freed its memory.
        if not (first := next(snippets, None)):
            raise source.refusal("there is no text to expand.")
        expander = Expander(dictionary_from(options), engine, model)
        if not engine and expander.engine.name != "ranker":
            self.progress("The shipped ranker reads only English, so each abbreviation gets its commonest sense.")
        for result in expander.expand_all(chain([first], snippets)):
            if "skipped" in result:
                self.progress(f"Skipped {result['id']}: {result['skipped']}")
            self.report(result, UNSTORABLE.sub("\ufffd", result["expanded"]))
