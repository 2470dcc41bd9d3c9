"""What training a ranker and fine-tuning T5 share: checkpoints, the loss curve and the time to go."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from clinnlp.errors import Refusal
from expansion.progress import CHECKPOINT, DRAFT, Progress, Report

MAX_POINTS = 200


class Course:
    """One run from its first step to its last, however often it is interrupted."""

    def __init__(
        self, folder: Path, run: dict[str, Any], steps: int, minutes_apart: float, report: Report, hours: float = 0
    ) -> None:
        """`run` is the model's description. `hours` ends the run before its last step."""
        self.folder, self.steps, self.hours = folder, steps, hours
        self.run = {part: run[part] for part in ("settings", "training_set")}
        self.step, self.seconds = 0, 0.0
        self._apart, self._report = 60 * minutes_apart, report
        # The last step, the sum of the losses and their number, for stretches of `_width` steps.
        self._stretches: list[list[float]] = []
        self._width = 1
        self._saved_at = self._last = time.monotonic()

    @property
    def share_done(self) -> float:
        return max(self.step / self.steps, self.seconds / (3600 * self.hours) if self.hours else 0)

    @property
    def curve(self) -> list[tuple[int, float]]:
        return [(int(step), round(total / count, 5)) for step, total, count in self._stretches]

    def restore(self) -> dict[str, Any] | None:
        """What the trainer last had saved, if this run was cut short."""
        if not (self.folder / CHECKPOINT).exists():
            return None
        saved = torch.load(self.folder / CHECKPOINT, "cpu", weights_only=True)
        if any(saved["run"][part] != value for part, value in self.run.items()):
            raise Refusal(
                f"{self.folder.name} holds the checkpoint of a run with other settings or data. "
                "Give the same ones to go on from it, or a new folder."
            )
        # Release 0.3 saved a ranker's step with its schedule, and no curve.
        self.step, self.seconds, self._stretches, self._width = saved.get("course") or (
            (saved["schedule"]["last_epoch"], 0.0, [], 1)
        )
        return saved

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._saved_at = self._last = time.monotonic()

    def passed(self, loss: float, device: str, state: Callable[[], dict[str, Any]]) -> None:
        """Call after each step. `state` gives what a checkpoint must hold."""
        if not math.isfinite(loss):
            raise Refusal(f"The loss became {loss} at step {self.step + 1:,}. Start again with a lower learning rate.")
        now = time.monotonic()
        self.step, self.seconds = self.step + 1, self.seconds + now - self._last
        self._record(loss)
        if saving := now - self._saved_at >= self._apart and self.share_done < 1:
            course = (self.step, self.seconds, self._stretches, self._width)
            torch.save(state() | {"run": self.run, "course": course}, self.folder / DRAFT)
            (self.folder / DRAFT).replace(self.folder / CHECKPOINT)
            self._saved_at = time.monotonic()
        self._last, done = now, min(self.share_done, 1)
        left = self.seconds / done - self.seconds
        self._report(Progress(self.step, round(self.step / done), left, device, self.curve, saving))

    def _record(self, loss: float) -> None:
        if not self._stretches or self._stretches[-1][2] >= self._width:
            if len(self._stretches) == MAX_POINTS:
                pairs = zip(self._stretches[::2], self._stretches[1::2], strict=True)
                self._stretches, self._width = [[b[0], a[1] + b[1], a[2] + b[2]] for a, b in pairs], 2 * self._width
            self._stretches.append([0, 0.0, 0])
        _, total, count = self._stretches[-1]
        self._stretches[-1] = [self.step, total + loss, count + 1]
