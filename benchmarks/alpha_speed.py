"""Alpha with its interval on 100,000 items, beside 2,000 bootstrap calls of the krippendorff package."""

import time

import krippendorff
import numpy as np
from simulated import Design, Study

from annotation.stats.alpha import agreement

ITEMS, CALLS = 100_000, 2000

if __name__ == "__main__":
    chance = np.random.default_rng(0)
    agreement(Study(Design(), chance).ratings)  # loads scipy
    study = Study(Design(items=ITEMS, missing=0.1), chance)
    start = time.perf_counter()
    result = agreement(study.ratings)
    ours = time.perf_counter() - start
    print(f"clinnlp: {result.alpha:.4f} ({result.low:.4f} to {result.high:.4f}) in {ours:.3f} s", flush=True)

    counts, start = study.ratings.counts, time.perf_counter()  # counted beforehand, which is the package's fastest way
    alphas = [
        krippendorff.alpha(
            value_counts=counts[chance.integers(len(counts), size=len(counts))], level_of_measurement="ordinal"
        )
        for _ in range(CALLS)
    ]
    theirs, (low, high) = time.perf_counter() - start, np.percentile(alphas, [2.5, 97.5])
    print(f"bootstrap: {low:.4f} to {high:.4f} in {theirs:.0f} s, {theirs / ours:.0f}x")
