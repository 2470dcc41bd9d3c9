"""What went wrong in a run, in words."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from generation.recipes.judging import described


def notes_on(outputs: Iterable[dict[str, Any]]) -> list[str]:
    faults, resampled = Counter[str](), Counter[str]()
    failed = 0
    for output in outputs:
        made = output["provenance"]
        failed += "skipped" in output
        faults.update({} if "skipped" in output else made.get("faults", {}))
        resampled.update(made.get("resampled", {}))
    notes = {
        "Dialogues that failed, each with its reason": f"{failed:,}" * bool(failed),
        "Left in for raters to judge": "; ".join(described(faults)),
        "Thrown away and sampled again": "; ".join(f"{reason}: {count:,}" for reason, count in resampled.most_common()),
    }
    return [f"{title} — {note}." for title, note in notes.items() if note]
