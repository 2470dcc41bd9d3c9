"""`clinnlp generate`: synthetic dialogues, to standard output."""

from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from clinnlp.errors import Refusal
from clinnlp.reading.transcripts import as_text
from generation import recipe


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--model", required=True, help="a name on the Hugging Face hub, or a folder")
        parser.add_argument("--recipe", choices=[recipe.NAME], required=True)
        parser.add_argument("--count", type=int, default=1)
        parser.add_argument("--language", choices=list(recipe.scenarios()), default=recipe.Settings.language)
        parser.add_argument("--max-turns", type=int, default=recipe.Settings.max_turns)
        parser.add_argument("--seed", type=int, default=1)

    def handle(
        self, *args: Any, model: str, count: int, language: str, max_turns: int, seed: int, **options: Any
    ) -> None:
        if not (1 <= count <= recipe.MAX_COUNT and 2 <= max_turns <= recipe.MAX_TURNS and 0 <= seed <= recipe.MAX_SEED):
            raise Refusal(
                f"--count runs from 1 to {recipe.MAX_COUNT}, --max-turns from 2 to {recipe.MAX_TURNS}, "
                f"and --seed from 0 to {recipe.MAX_SEED}."
            )
        from generation.backend import load_model  # torch takes seconds to import, which --help shouldn't wait for

        loaded = load_model(model)
        for unit in recipe.plan(language, count, seed):
            self.progress(f"Writing dialogue {unit['id']} of {count}")
            dialogue = recipe.write_dialogue(loaded, recipe.Settings(language, max_turns), unit)
            self.report(dialogue, f"# {dialogue['id']}\n{dialogue.get('skipped') or as_text(dialogue['turns'])}\n\n")
