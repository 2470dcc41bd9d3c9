"""The options that the expansion commands share."""

from argparse import BooleanOptionalAction
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp.errors import Refusal
from clinnlp.reading.text import File
from expansion.dictionary.files import open_dictionary
from expansion.dictionary.senses import Dictionary
from expansion.engines import ENGINES
from expansion.scoring.gold import read_gold, with_equivalents
from expansion.scoring.marking import Gold


def add_dictionary(parser: CommandParser) -> None:
    parser.add_argument("--dictionary", type=Path, metavar="FILE", help="your own table of abbreviation and expansion")
    parser.add_argument("--language", default="", help="that dictionary's language, such as nl (default: en)")
    parser.add_argument(
        "--alone", action="store_true", help="use an English one instead of the built-in, not beside it"
    )


def dictionary_from(options: Mapping[str, Any]) -> Dictionary:
    return open_dictionary(options["dictionary"], options["language"], alone=options["alone"])


def add_engine(parser: CommandParser) -> None:
    parser.add_argument("--engine", choices=ENGINES, default="", help="default: the model's kind, or else ranker")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a folder that clinnlp train or finetune wrote")
    add_dictionary(parser)


def add_equivalents(parser: CommandParser) -> None:
    parser.add_argument("--equivalents", type=Path, metavar="FILE", help="wordings to accept for each other")
    parser.add_argument("--dictionary-equivalents", action="store_true", help="accept the dictionary's as well")


def gold_from(path: Path, dictionary: Dictionary, options: Mapping[str, Any]) -> list[Gold]:
    equivalents = options["equivalents"] and File.at(options["equivalents"])
    golds = read_gold(File.at(path), dictionary)
    return with_equivalents(golds, equivalents, dictionary if options["dictionary_equivalents"] else None)


def add_settings(parser: CommandParser, settings: type) -> None:
    for field in fields(settings):
        option, described = f"--{field.name.replace('_', '-')}", field.metadata["help"].replace("%", "%%")
        if field.type is bool:
            parser.add_argument(option, action=BooleanOptionalAction, help=described)
        else:
            parser.add_argument(option, type=field.type, help=f"{described} (default: {field.default})")


def settings_from(options: Mapping[str, Any], settings: type, **preset: Any) -> Any:
    given = {field.name: options[field.name] for field in fields(settings) if options[field.name] is not None}
    return settings(**preset | given)


def check_unused(folder: Path, *allowed: str) -> None:
    if folder.exists() and any(path.name not in allowed for path in folder.iterdir()):
        raise Refusal(f"{folder} is not empty. Give a new folder.")
