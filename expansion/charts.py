"""The geometry of line charts. A template turns it into SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.results.charts import BOTTOM, LEFT, RIGHT, TOP, round_ticks

Points = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Plot:
    points: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plot(points: Points, *, from_zero: bool = False) -> Plot:
    xs, ys = zip(*points, strict=True)
    across, up = (round_ticks(0 if from_zero else min(values), max(values)) for values in (xs, ys))

    def x(value: float) -> float:
        return round(float(np.interp(value, [across[0], across[-1]], [LEFT + 8, RIGHT - 8])), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, [up[0], up[-1]], [BOTTOM - 8, TOP + 8])), 1)

    return Plot(
        [(x(a), y(b)) for a, b in points], [(x(t), f"{t:,.7g}") for t in across], [(y(t), f"{t:.4g}") for t in up]
    )
