"""The geometry of the dashboard's charts. Templates turn it into SVG, and the stylesheet colours it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.stats.estimates import Estimate

# The scatter plot's drawing area inside its 560 x 380 view box.
LEFT, RIGHT, TOP, BOTTOM = 52, 540, 14, 330
ACROSS, UP = (LEFT + 8, RIGHT - 8), (BOTTOM - 8, TOP + 8)
MAX_POINTS = 2000
SERIES_STYLES = 8
SHADES = 5
FOREST_ROW, MAX_FOREST_ROWS = 36, 30

Points = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Scatter:
    points: list[dict[str, Any]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    thinned: bool


@dataclass(frozen=True)
class Plot:
    points: list[tuple[float, float]]
    # Points that the axes reach, apart from the line's own.
    also: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]

    @property
    def path(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.points)


def plot(points: Points, also: Points = ()) -> Plot:
    across, up = (round_ticks(min(values), max(values)) for values in zip(*points, *also, strict=True))
    x, y = _axis(across, ACROSS), _axis(up, UP)
    line, rest = ([(x(a), y(b)) for a, b in some] for some in (points, also))
    return Plot(line, rest, [(x(t), f"{t:,.7g}") for t in across], [(y(t), f"{t:.4g}") for t in up])


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, a row each. Places along the axis are percentages of the width."""

    name: str
    title: str
    rows: list[dict[str, Any]]
    ticks: list[tuple[float, str]]
    marks: list[float]
    bottom: int


def forest(
    name: str, title: str, estimates: Sequence[tuple[str, Estimate]], marks: Sequence[float] = (0,)
) -> Forest | None:
    if not (known := [(label, e.figures) for label, e in estimates if e.low is not None][:MAX_FOREST_ROWS]):
        return None
    ends = [*marks, *(end for _, figures in known for end in figures)]
    ticks = round_ticks(min(ends), max(ends))
    x = _axis(ticks, (5, 95), digits=2)
    rows = [
        {"label": label, "y": FOREST_ROW * place, **dict(zip(("value", "low", "high"), map(x, figures), strict=True))}
        for place, (label, figures) in enumerate(known, 1)
    ]
    labels = [(x(tick), f"{tick:.4g}".replace("-", "−")) for tick in ticks]
    return Forest(name, title, rows, labels, list(map(x, marks)), FOREST_ROW * len(rows) + 12)


def level_styles(count: int, *, ordered: bool) -> list[str]:
    if not ordered:
        return [f"series-{index % SERIES_STYLES}" for index in range(count)]
    return [f"level-{round(index * (SHADES - 1) / (count - 1))}" for index in range(count)]


def stacked_bar(counts: list[int], styles: list[str]) -> list[dict[str, Any]]:
    """Segments as percentages of the bar's width."""
    ends = np.cumsum(counts) * 100 / sum(counts)
    widths = np.diff(ends, prepend=0)
    return [
        {"x": round(end - width, 2), "width": round(width, 2), "style": style}
        for end, width, style in zip(ends.tolist(), widths.tolist(), styles, strict=True)
        if width
    ]


def heat(rho: float | None) -> str:
    shade = min(4, int(abs(rho or 0) * 5 + 0.25))
    return f"heat-{'up' if rho and rho > 0 else 'down'}-{shade}" if shade else ""


def scatter(x: np.ndarray, y: np.ndarray, systems: np.ndarray, ids: np.ndarray, scale: list[int]) -> Scatter | None:
    rows = np.flatnonzero(~(np.isnan(x) | np.isnan(y)))
    if not len(rows):
        return None
    ticks = round_ticks(float(x[rows].min()), float(x[rows].max()))
    thinned = len(rows) > MAX_POINTS
    if thinned:
        rows = np.random.default_rng(0).choice(rows, MAX_POINTS, replace=False)
    across, up = _axis(ticks, ACROSS), _axis(scale, UP)
    points = [{"x": across(x[i]), "y": up(y[i]), "series": systems[i] % SERIES_STYLES, "item": ids[i]} for i in rows]
    return Scatter(points, [(across(t), f"{t:.6g}") for t in ticks], [(up(v), str(v)) for v in scale], thinned)


def round_ticks(low: float, high: float) -> list[float]:
    rough = high / 5 - low / 5 or abs(low) / 5 or 1
    unit = 10.0 ** max(-300, math.floor(math.log10(rough)))
    step = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough * 0.999)
    first, last = math.floor(low / step), math.ceil(high / step)
    return [number * step for number in range(first, max(last, first + 1) + 1)]


def _axis(ticks: Sequence[float], ends: tuple[int, int], digits: int = 1) -> Callable[[float], float]:
    """Where a value is drawn, if the first and the last tick are at these ends."""
    return lambda value: round(float(np.interp(value, [ticks[0], ticks[-1]], ends)), digits)
