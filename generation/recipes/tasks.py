"""Running many tasks against one back end, so that their requests share its batches.

A task is a generator. It yields a request and is sent the completion, or yields a list of tasks and is sent their
results. So a recipe reads as if it had the model to itself.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any, TypeVar

from generation.backends.requests import Backend, Completion, Request

T = TypeVar("T")
Task = Generator[Any, Any, T]


class Tasks:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.ready: list[Callable[[], None]] = []
        self.waiting: dict[Request, list[Callable[[Completion], None]]] = {}
        self.kept: dict[Request, Completion] = {}

    def start(self, task: Task[T], then: Callable[[T], None]) -> None:
        self._resume(task, then, None)

    def work(self) -> None:
        """Take every task as far as it can go, then let the back end work for a moment."""
        while self.ready:
            self.ready.pop(0)()
        for request, completion in self.backend.collect() if self.waiting else ():
            if request.shared:
                self.kept[request] = completion
            for resume in self.waiting.pop(request):
                resume(completion)

    def _resume(self, task: Task[T], then: Callable[[T], None], value: Any) -> None:
        self.ready.append(partial(self._advance, task, then, value))

    def _advance(self, task: Task[T], then: Callable[[T], None], value: Any) -> None:
        try:
            wanted = task.send(value)
        except StopIteration as stop:
            then(stop.value)
            return
        resume = partial(self._resume, task, then)
        if isinstance(wanted, list):
            self._gather(wanted, resume)
        elif wanted in self.kept:
            resume(self.kept[wanted])
        else:
            if wanted not in self.waiting:
                self.backend.submit(wanted)
            self.waiting.setdefault(wanted, []).append(resume)

    def _gather(self, tasks: list[Task[Any]], resume: Callable[[list[Any]], None]) -> None:
        results: dict[int, Any] = {}

        def finished(number: int, result: Any) -> None:
            results[number] = result
            if len(results) == len(tasks):
                resume([results[n] for n in range(len(tasks))])

        for number, task in enumerate(tasks):
            self.start(task, partial(finished, number))
