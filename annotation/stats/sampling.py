"""Drawing a sample of a job's expanded snippets, for physicians to grade."""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

METHODS = {
    "random": "At random",
    "confidence": "Stratified by the model's confidence",
    "ambiguity": "Stratified by ambiguity",
}


def stratum_of(spans: Sequence[Mapping[str, Any]], method: str) -> str:
    """Snippets without expansions are drawn too: only there can graders find that everything was missed."""
    if method == "random":
        return "all"
    if not spans:
        return "nothing expanded"
    if method == "confidence":
        return "some uncertain" if any(span.get("uncertain") for span in spans) else "all certain"
    return "some ambiguous" if any(span.get("alternatives") for span in spans) else "none ambiguous"


def draw(strata: Mapping[str, str], size: int, seed: int, taken: Collection[str] = ()) -> set[str]:
    """Of the keys of `strata` that aren't taken: as many from each stratum, as far as it has them.

    A second draw evens out the first, and together they are still a random sample of each stratum.
    """
    members = defaultdict(list)
    for key, stratum in strata.items():
        members[stratum].append(key)
    chance, queue = random.Random(seed), []
    for keys in members.values():
        chance.shuffle(free := [key for key in keys if key not in taken])
        queue += [(place, chance.random(), key) for place, key in enumerate(free, len(keys) - len(free))]
    return {key for *_, key in sorted(queue)[:size]}
