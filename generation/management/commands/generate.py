"""`clinnlp generate`: synthetic dialogues, to standard output."""

import os
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.errors import Refusal
from clinnlp.reading.transcripts import as_text
from generation.backends.requests import Backend
from generation.management.options import add_scenario, own_scenario
from generation.recipes.base import MAX_COUNT, MAX_SEED, MAX_TURNS, MAX_VARIATIONS, Brief, Settings
from generation.recipes.drafts import Draft
from generation.recipes.tally import notes_on
from generation.recipes.writing import RECIPES, write_dialogues
from generation.references.files import read_references
from generation.references.material import Material
from generation.scenarios.scenario import LANGUAGES, builtin

RANGES = {
    "count": (1, MAX_COUNT),
    "max_turns": (2, MAX_TURNS),
    "variations": (1, MAX_VARIATIONS),
    "temperature": (0.1, 2),
    "seed": (0, MAX_SEED),
    "context": (256, 10**7),
    "at_once": (1, 64),
}


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--model", required=True, help="a name on the Hugging Face hub, a folder, or its name on --server")
        add("--recipe", choices=list(RECIPES), default="natural", help="(default: %(default)s)")
        add("--count", type=int, default=1)
        files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "default": [], "metavar": "FILE"}
        add("--references", **files, help="transcripts; without --style, the first two give style and the rest content")
        add("--style", **files, help="transcripts that give only style")
        add_scenario(parser, "that of the references, or else nl")
        add("--max-turns", type=int, help="lines in a dialogue, at most (default: 48; for single, 16)")
        add("--variations", type=int, help="written per topic, of which the best is kept (default: 4; for single, 1)")
        add("--temperature", type=float, default=Settings.temperature)
        add("--seed", type=int, default=1)
        add("--server", metavar="URL", help="an OpenAI-compatible server; its key is read from CLINNLP_SERVER_KEY")
        add("--context", type=int, help="that server's context length in tokens")
        add("--at-once", type=int, default=1, help="requests that it can take at once (default: 1)")
        add("--inside", action="store_true", help="it is inside your institution, so references may go there")

    def handle(self, *args: Any, **options: Any) -> None:
        for name, (low, high) in RANGES.items():
            if options[name] is not None and not low <= options[name] <= high:
                raise Refusal(f"--{name.replace('_', '-')} runs from {low} to {high}.")
        if options["server"] and (options["references"] or options["style"]) and not options["inside"]:
            raise Refusal("References go only to a server inside your institution. If this one is, add --inside.")
        material = self._material(options)
        settings = Settings(options["max_turns"], options["variations"], options["temperature"])
        briefs = [Brief(str(n + 1), options["recipe"], n, options["seed"] + n) for n in range(options["count"])]
        finished: dict[str, dict[str, Any]] = {}
        records: list[dict[str, Any]] = []
        for progress in write_dialogues(self._backend(options), material, settings, ((b, Draft()) for b in briefs)):
            if progress.output:
                finished[progress.brief.id] = progress.output
                self.progress(f"Finished {len(records) + len(finished)} of {len(briefs)}")
            while dialogue := finished.pop(str(len(records) + 1), None):
                self.report(
                    dialogue, f"# {dialogue['id']}\n{dialogue.get('skipped') or as_text(dialogue['turns'])}\n\n"
                )
                records.append(dialogue | {"turns": []})
        for note in notes_on(records):
            self.progress(note)
        if all("skipped" in record for record in records):
            raise Refusal(f"No dialogue could be written. {records[0]['skipped']}")

    def _material(self, options: dict[str, Any]) -> Material:
        scenario = own_scenario(options)
        chosen = scenario.language if scenario else options["language"]
        references, found = read_references(options["references"], options["style"], chosen or "nl")
        scenario = scenario or builtin(chosen or found or "nl")
        if references:
            masked = sum(len(reference.identifiers) for reference in references)
            self.progress(f"References: {len(references):,}, in {LANGUAGES[found]}. Identifiers masked: {masked:,}.")
        return Material(scenario, references)

    def _backend(self, options: dict[str, Any]) -> Backend:
        """Imported late: torch takes seconds, which --help shouldn't wait for."""
        if not options["server"]:
            from generation.backends.local import load_model

            return load_model(options["model"])
        from generation.backends.server import Address, Server

        if not options["context"]:
            raise Refusal("--server needs --context, the tokens that it takes for a prompt and its reply together.")
        given = {name: options[name] for name in ("model", "context", "inside", "at_once")}
        return Server(Address(options["server"], key=os.environ.get("CLINNLP_SERVER_KEY", ""), **given))
