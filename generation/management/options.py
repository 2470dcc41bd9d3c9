"""The options that the dialogue commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp.errors import Refusal
from clinnlp.reading.text import File
from generation.scenarios.scenario import LANGUAGES, Scenario, read_scenario


def add_scenario(parser: CommandParser, default: str) -> None:
    described = f"picks the built-in scenario (default: {default})"
    parser.add_argument("--language", type=str.lower, choices=list(LANGUAGES), help=described)
    parser.add_argument("--scenario", type=Path, metavar="FILE", help="your own prompts, topics, lexicons and cases")


def own_scenario(options: Mapping[str, Any]) -> Scenario | None:
    if not options["scenario"]:
        return None
    scenario = read_scenario(File.at(options["scenario"]).lines().read())
    if options["language"] not in (None, scenario.language):
        raise Refusal(f"{options['scenario'].name} is in {LANGUAGES[scenario.language]}. Leave out --language.")
    return scenario
