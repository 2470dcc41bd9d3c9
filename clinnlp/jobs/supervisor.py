"""The background half of `clinnlp serve`: keep a worker alive for each queue, and run the sweeper."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from clinnlp.jobs.sweeper import sweep

log = logging.getLogger(__name__)
GRACE_SECONDS = 5


@contextmanager
def supervising(queues: Sequence[str]) -> Iterator[None]:
    workers = {queue: _start(queue) for queue in queues}
    over = threading.Event()

    def watch() -> None:
        starting = True
        while not over.wait(0 if starting else min(5, settings.JOB_STALE_SECONDS / 4)):
            for queue, worker in workers.items():
                if worker.poll() is not None:
                    log.warning("The %s worker stopped (exit code %s); starting another.", queue, worker.returncode)
                    workers[queue] = _start(queue)
            try:
                sweep(starting=starting)
            except Exception:  # the database may be away for a moment, and the sweeper must outlive that
                log.exception("The sweep for lost jobs failed")
                connection.close()
            starting = False

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join(GRACE_SECONDS)
        for worker in workers.values():
            if worker.stdin:
                worker.stdin.close()
        for worker in workers.values():
            try:
                worker.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()


def _start(queue: str) -> subprocess.Popen[bytes]:
    # The pipe closes however this process ends, even by SIGKILL, so no worker is ever left behind.
    command = [sys.executable, "-m", "clinnlp", "worker", "--queue", queue, "--until-stdin-closes"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True)
