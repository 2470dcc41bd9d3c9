"""A child process that expands pasted notes, so that they get an answer at once and the web process needs no torch.

It starts with the first note and ends when idle, or when its parent does. It stays on the CPU, since a GPU belongs
to the workers. A note passes through a pipe and is never written down.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinnlp.errors import Refusal
from expansion.dictionary.stored import dictionary_of
from expansion.expander import Expander, Result

IDLE_SECONDS = 900
ANSWER_SECONDS = 120


class Sidecar:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._timer: threading.Timer | None = None
        self._setup: Hashable = None

    def expand(self, text: str, setup: Hashable, describe: Callable[[], list[Any]]) -> Result:
        """`describe` gives the dictionary's snapshot and the engine's options, and is asked when `setup` changes."""
        with self._lock:
            if not self._process or self._process.poll() is not None:
                command = [sys.executable, "-m", __name__]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
                self._setup = None
            request = {"text": text, "setup": None if setup == self._setup else describe()}
            self._setup = None
            reply = self._ask(self._process, request)
            if "refusal" in reply:
                raise Refusal(reply["refusal"])
            self._setup = setup
            return reply

    def _ask(self, process: subprocess.Popen[str], request: dict[str, Any]) -> dict[str, Any]:
        assert process.stdin and process.stdout  # noqa: PT018
        self._end_after(process, ANSWER_SECONDS)
        with suppress(OSError, ValueError):
            print(json.dumps(request), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            self._end_after(process, IDLE_SECONDS)
            return reply
        process.kill()
        process.wait()
        return {"refusal": "The expander stopped before it answered. Try again; the server's log may say why."}

    def _end_after(self, process: subprocess.Popen[str], seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, process.kill)
        self._timer.daemon = True
        self._timer.start()


expand = Sidecar().expand


def _serve() -> None:
    for request in map(json.loads, sys.stdin):
        try:
            if request["setup"]:
                snapshot, options = request["setup"]
                model = Path(options["model"]) if options["model"] else None
                expander = Expander(dictionary_of(snapshot), **options | {"model": model, "device": "cpu"})
            reply = expander.expand(request["text"], rounds=expander.has_rounds)
        except Refusal as refusal:
            reply = {"refusal": str(refusal)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve()
