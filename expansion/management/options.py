"""The options that the expansion commands share."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp.errors import Refusal
from expansion.dictionary.files import open_dictionary
from expansion.dictionary.senses import Dictionary


def add_dictionary(parser: CommandParser) -> None:
    parser.add_argument("--dictionary", type=Path, metavar="FILE", help="your own table of abbreviation and expansion")
    parser.add_argument("--language", default="", help="that dictionary's language, such as nl (default: en)")
    parser.add_argument(
        "--alone", action="store_true", help="use an English one instead of the built-in, not beside it"
    )


def dictionary_from(options: Mapping[str, Any]) -> Dictionary:
    return open_dictionary(options["dictionary"], options["language"], alone=options["alone"])


def add_settings(parser: CommandParser, settings: type) -> None:
    for field in fields(settings):
        option, described = f"--{field.name.replace('_', '-')}", field.metadata["help"].replace("%", "%%")
        if field.type is bool:
            parser.add_argument(option, action="store_true", help=described)
        else:
            parser.add_argument(
                option, type=field.type, default=field.default, help=f"{described} (default: %(default)s)"
            )


def settings_from(options: Mapping[str, Any], settings: type) -> Any:
    return settings(**{field.name: options[field.name] for field in fields(settings)})


def check_unused(folder: Path, *allowed: str) -> None:
    if folder.exists() and any(path.name not in allowed for path in folder.iterdir()):
        raise Refusal(f"{folder} is not empty. Give a new folder.")
