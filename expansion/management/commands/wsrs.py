"""`clinnlp wsrs`: a training set from a corpus, with the shards spread over this machine's cores."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from clinnlp import command
from expansion import training_set
from expansion.management import options as shared
from expansion.settings import WsrsSettings


class Command(command.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("corpus", type=Path, nargs="+", help="JSONL (also .gz or .xz), text or tables")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the training set")
        shared.add_dictionary(parser)
        shared.add_settings(parser, WsrsSettings)

    def handle(self, *args: Any, corpus: list[Path], out: Path, **options: Any) -> None:
        dictionary, settings = shared.dictionary_from(options), shared.settings_from(options, WsrsSettings)
        shared.check_unused(out)
        out.mkdir(parents=True, exist_ok=True)
        try:
            with ProcessPoolExecutor(min(settings.shards, os.cpu_count() or 1)) as pool:
                sample = partial(training_set.write_shard, out, corpus, dictionary, settings)
                for number, _ in enumerate(pool.map(sample, range(settings.shards)), 1):
                    self.progress(f"Shard {number} of {settings.shards}")
            summary = training_set.merge_shards(out, dictionary, settings, [path.name for path in corpus])
        finally:
            training_set.remove_shards(out, settings)
        self.report(summary, f"{training_set.describe(summary)} Examples per sense: {out / training_set.SENSES}")
