"""How training is going, in a form that needs no torch."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

CHECKPOINT, DRAFT = "checkpoint.pt", "checkpoint.part"
# Longer than a night.
LONG_SECONDS = 12 * 3600
UNITS = [("week", 604_800), ("day", 86_400), ("hour", 3600), ("minute", 60)]


class Progress(NamedTuple):
    step: int
    # Under a time limit, as many as are expected to fit.
    steps: int
    seconds_left: float
    device: str
    # A step, and the mean loss since the point before it.
    curve: list[tuple[int, float]]
    # Whether a checkpoint was written at this step, so that stopping now loses nothing.
    saved: bool

    def __str__(self) -> str:
        return f"Loss {self.curve[-1][1]:.3f}; {duration(self.seconds_left)} to go on the {self.device.upper()}."


Report = Callable[[Progress], None]


def now_and_then(report: Report, seconds: float) -> Report:
    """Passes on the first step, the last, and one every so many seconds."""
    due = 0.0

    def sometimes(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due or progress.step >= progress.steps:
            report(progress)
            due = time.monotonic() + seconds

    return sometimes


def remove_checkpoint(folder: Path) -> None:
    """Last of all, so that a crash while a model is saved or scored doesn't lose its training."""
    for name in (CHECKPOINT, DRAFT):
        (folder / name).unlink(missing_ok=True)


def describe_estimate(estimate: dict[str, Any]) -> str:
    return "Training will take {} on the {}, at {seconds_per_step:.2g} s a step.".format(
        duration(estimate["seconds"]), estimate["device"].upper(), **estimate
    )


def duration(seconds: float) -> str:
    for unit, size in UNITS:
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {unit}s"
    return "a minute or so"
