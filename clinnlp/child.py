"""A child process that answers one request at a time, for work that must stay out of the web process.

It starts with the first request and ends when idle, or when its parent does. Requests pass through a pipe and are
never written down.
"""

import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clinnlp.errors import Refusal

IDLE_SECONDS = 900
ANSWER_SECONDS = 120


class Child:
    def __init__(self, module: str, name: str) -> None:
        """The module calls `serve` when it is run. `name` is what a message calls it."""
        self.module, self.name = module, name
        self.process: subprocess.Popen[bytes] | None = None
        self._lock, self._timer = threading.RLock(), threading.Timer(0, int)

    def start(self) -> None:
        """Early, if a request is likely to follow. It doesn't wait for the process, nor for a request under way."""
        if self._lock.acquire(blocking=False):
            try:
                if not self.process or self.process.poll() is not None:
                    command = [sys.executable, "-m", self.module]
                    self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                    self._end_after(self.process, IDLE_SECONDS)
            finally:
                self._lock.release()

    def ask(self, *request: Any) -> Any:
        with self._lock:
            self.start()
            process = self.process
            assert process and process.stdin and process.stdout  # noqa: PT018
            self._end_after(process, ANSWER_SECONDS)
            try:
                process.stdin.write(pickle.dumps(request))
                process.stdin.flush()
                reply = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                process.kill()
                process.wait()
                raise Refusal(
                    f"{self.name} stopped before it answered. Try again; the server's log may say why."
                ) from None
            self._end_after(process, IDLE_SECONDS)
        if isinstance(reply, Refusal):
            raise reply
        return reply

    def _end_after(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        self._timer.cancel()
        self._timer = threading.Timer(seconds, process.kill)
        self._timer.daemon = True
        self._timer.start()


def serve(answer: Callable[..., Any]) -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    # An error's message may quote a note.
    sys.excepthook = lambda kind, _, place: print(*traceback.format_tb(place), kind.__name__, sep="")
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError):
        while True:
            try:
                reply = answer(*pickle.load(sys.stdin.buffer))
            except Refusal as refusal:
                reply = Refusal(str(refusal))
            replies.write(pickle.dumps(reply))
            replies.flush()
