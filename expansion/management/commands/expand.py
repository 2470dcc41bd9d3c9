"""`clinnlp expand`: a file's snippets with their abbreviations written out."""

from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.reading.text import UNSTORABLE, File
from expansion.expander import Expander
from expansion.inference import MODES
from expansion.management.options import add_engine, dictionary_from
from expansion.snippets import read_snippets


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="text with a snippet a line, or a table or JSONL of id and text")
        add_engine(parser)
        parser.add_argument("--inference", choices=MODES, default="", help="default: elicitive for T5, else standard")
        parser.add_argument("--threshold", type=float, help="the log-likelihood that a second beam must pass")
        parser.add_argument("--rounds", action="store_true", help="with --json, add both beams of each round")

    def handle(self, *args: Any, file: Path, engine: str, model: Path | None, **options: Any) -> None:
        source = File.at(file)
        snippets = read_snippets(source)
        # Before the model loads: a faulty file is reported sooner, and decoding a large one has freed its memory.
        if not (first := next(snippets, None)):
            raise source.refusal("there is no text to expand.")
        how = {name: options[name] for name in ("inference", "threshold")}
        expander = Expander(dictionary_from(options), engine, model, **how)
        if not engine and expander.engine.name == "dictionary":
            self.progress("The shipped ranker reads only English, so each abbreviation gets its commonest sense.")
        for result in expander.expand_all(chain([first], snippets), rounds=options["rounds"]):
            if "skipped" in result:
                self.progress(f"Skipped {result['id']}: {result['skipped']}")
            self.report(result, UNSTORABLE.sub("\ufffd", result["expanded"]))
