"""The range in which references lie on each metric. Higher is not better: inside the band is."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from generation.metrics import Metrics


class Band(NamedTuple):
    low: float
    median: float
    high: float

    def distance(self, value: float) -> float:
        """How far outside, in widths of the band. One or two references make a band without width."""
        width = max(self.high - self.low, 0.1 * abs(self.median), 0.01)
        return max(self.low - value, value - self.high, 0) / width


def bands_of(measured: Sequence[Metrics], percentile: float = 10) -> dict[str, Band]:
    values = {name: [m[name] for m in measured if m[name] is not None] for name in (measured[0] if measured else ())}
    points = [percentile, 50, 100 - percentile]
    return {name: Band(*np.percentile(np.array(known), points).tolist()) for name, known in values.items() if known}


def distance(metrics: Metrics, bands: Mapping[str, Band], names: Iterable[str]) -> float:
    """The mean distance to the bands, over those of these metrics that are defined."""
    found = [bands[name].distance(value) for name in names if name in bands and (value := metrics[name]) is not None]
    return fmean(found) if found else 0.0
