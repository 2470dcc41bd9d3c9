"""The geometry of the dashboard's charts. Templates turn it into SVG, and the stylesheet colours it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

# The scatter plot's drawing area inside its 560 x 380 view box.
LEFT, RIGHT, TOP, BOTTOM = 52, 540, 14, 330
MAX_POINTS = 2000
SERIES_STYLES = 8
SHADES = 5


@dataclass(frozen=True)
class Scatter:
    points: list[dict[str, Any]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    thinned: bool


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

    def across(value: float) -> float:
        return round(float(np.interp(value, [ticks[0], ticks[-1]], [LEFT + 8, RIGHT - 8])), 1)

    def up(value: float) -> float:
        return round(float(np.interp(value, [scale[0], scale[-1]], [BOTTOM - 8, TOP + 8])), 1)

    points = [{"x": across(x[i]), "y": up(y[i]), "series": systems[i] % SERIES_STYLES, "item": ids[i]} for i in rows]
    return Scatter(points, [(across(t), f"{t:.6g}") for t in ticks], [(up(v), str(v)) for v in scale], thinned)


def round_ticks(low: float, high: float) -> list[float]:
    rough = high / 5 - low / 5 or abs(low) / 5 or 1
    unit = 10.0 ** max(-300, math.floor(math.log10(rough)))
    step = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough * 0.999)
    first, last = math.floor(low / step), math.ceil(high / step)
    return [number * step for number in range(first, max(last, first + 1) + 1)]
