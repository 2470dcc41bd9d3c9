"""The child process that expands pasted notes, so that they get an answer at once and the web process needs no torch.

It stays on the CPU, since a GPU belongs to the workers.
"""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from clinnlp.child import Child, serve
from expansion.dictionary.stored import dictionary_of
from expansion.expander import Expander, Result

child = Child("expansion.sidecar", "The expander")
_loaded: dict[Hashable, Expander] = {}


def expand(text: str, setup: Hashable, describe: Callable[[], list[Any]]) -> Result:
    """`describe` gives the dictionary's snapshot and the engine's options, and is asked when `setup` changes."""
    return child.ask(text, setup, None) or child.ask(text, setup, describe())


def _answer(text: str, setup: Hashable, described: list[Any] | None) -> Result | None:
    if described:
        snapshot, options = described
        model = Path(options["model"]) if options["model"] else None
        _loaded.clear()
        _loaded[setup] = Expander(dictionary_of(snapshot), **options | {"model": model, "device": "cpu"})
    expander = _loaded.get(setup)
    return expander.expand(text, rounds=expander.has_rounds) if expander else None


if __name__ == "__main__":
    serve(_answer)
