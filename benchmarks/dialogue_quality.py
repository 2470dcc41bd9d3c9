"""How dialogues lie in the bands of a set of references.

python benchmarks/dialogue_quality.py REFERENCES GENERATED...   the output of `clinnlp generate --json`
python benchmarks/dialogue_quality.py REFERENCES                turn plans from the references, and from the samples
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from generation.metrics import repetition
from generation.recipes.natural import Natural
from generation.recipes.plan import MATCHED, Planner, planned_metrics
from generation.references.files import read_references
from generation.references.material import Material
from generation.scenarios.scenario import builtin

PLANS = 200


def in_bands(measured: list[dict], material: Material) -> dict:
    found = {}
    for name in (name for name in (*MATCHED, "msttr", "fillers") if name in measured[0]):
        band, values = material.bands[name], [metrics[name] for metrics in measured if metrics[name] is not None]
        inside = sum(not band.distance(value) for value in values)
        found[name] = f"{fmean(values):.3f}, band {band.low:.3f}-{band.high:.3f}, inside {inside}/{len(values)}"
    return found


def of_dialogues(path: Path, material: Material) -> dict:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    written = [row for row in rows if "skipped" not in row]
    repeated, long = map(sum, zip(*(repetition(row["turns"]) for row in written), strict=True))
    shares = [row["provenance"]["model_words"] for row in written]
    return {
        "written": f"{len(written)}/{len(rows)}",
        "lines": fmean(len(row["turns"]) for row in written),
        **in_bands([row["metrics"] for row in written], material),
        "restarts": sum(row["metrics"]["restarts"] for row in written),
        "model_words": f"{fmean(shares):.3f}, least {min(shares):.3f}",
        "repeated_within": round(repeated / long, 3),
        "repeated_across": round(repetition(turn for row in written for turn in row["turns"])[0] / long, 3),
    }


def main(references: Path, *generated: Path) -> None:
    own, language = read_references([references], [], "")
    material = Material(builtin(language), own)
    results = {path.name: of_dialogues(path, material) for path in generated}
    for name, source in {} if generated else {"references": material, "samples": Material(builtin(language))}.items():
        planner = Planner(source)
        plans = [planner.plan(Natural.default_turns, seed)[1] for seed in range(PLANS)]
        results[f"plans from the {name}"] = in_bands([planned_metrics(plan) for plan in plans], material)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
