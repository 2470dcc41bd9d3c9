"""The figures on the dashboard: agreement, score distributions and accuracy."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from annotation.checks.verdicts import MISSED, Values, verdicts_in
from annotation.models import Criterion, Verdict
from annotation.results.scores import Scores, sampled_strata, strata_of
from annotation.stats.alpha import Agreement, agreement
from annotation.stats.diagnosis import Cause, diagnose
from annotation.stats.estimates import Estimate, group_means, mean
from annotation.stats.grades import Accuracy, GradedSnippet, accuracy
from annotation.stats.readings import read_alpha

ALL_SYSTEMS = "All"


@dataclass(frozen=True)
class Distribution:
    system: str
    # How often each level was given.
    counts: list[int]
    # The mean of the items' means, for ordered scales.
    mean: Estimate | None


@dataclass(frozen=True)
class Summary:
    criterion: Criterion
    heading: str
    agreement: Agreement
    reading: str
    distributions: list[Distribution]
    causes: list[Cause]
    # Only if a rater is excluded.
    with_everyone: Agreement | None


def summaries(scores: Scores, names: Mapping[int, str] | None = None) -> list[Summary]:
    """`names` is what a diagnosis calls the raters, if not by their own."""
    found, names = [], names or scores.names
    for criterion, heading in scores.criteria.items():
        rows, ratings = scores.of(criterion), scores.ratings(criterion)
        result = agreement(ratings)
        systems = scores.items.systems[scores.items.rows(rows["item"])]
        parts = [(ALL_SYSTEMS, rows)] if len(rows) else []
        parts += [(name, rows[systems == code]) for code, name in named_systems(scores) if (systems == code).any()]
        distributions = [_distribution(criterion, name, part) for name, part in parts]
        with_everyone = agreement(scores.everyone.ratings(criterion)) if scores.excluded else None
        causes = diagnose(ratings, result, names)
        found.append(Summary(criterion, heading, result, read_alpha(result), distributions, causes, with_everyone))
    return found


def accuracies(scores: Scores) -> list[tuple[str, Accuracy]]:
    """For all systems and for each; empty if nothing has been graded."""
    grade_ids = [criterion.pk for criterion in scores.criteria if criterion.is_grade]
    if not grade_ids:
        return []
    grades: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for item, span, value in scores.table[np.isin(scores.table["criterion"], grade_ids)][
        ["item", "span", "value"]
    ].tolist():
        grades[item][span].append(value)
    by_system, strata, designs = defaultdict(list), strata_of(scores.study), defaultdict(set)
    settled = consensus_by_item(scores)
    for item in grades.keys() | scores.markers.keys():
        own = settled.get(item, {})
        grades[item].update({span: [value] for (pk, span), value in own.items() if pk in grade_ids})
        marks = [_votes(group, own, scores.markers[item]) for group in scores.marks.get(item, [])]
        system = scores.items.systems[scores.items.rows(np.array(item))]
        graded = GradedSnippet(scores.markers[item], list(grades[item].values()), marks, strata.get(item))
        by_system[system].append(graded)
    if not by_system:
        return []
    for item, system in zip(scores.items.ids.tolist(), scores.items.systems, strict=True) if strata else ():
        designs[system].add(strata[item])
    for of_job, design in product(sampled_strata(scores.study).values() if strata else (), designs.values()):
        if not design.isdisjoint(of_job.values()):  # a stratum counts even if its items have been removed
            design.update(of_job.values())
    everything = [snippet for snippets in by_system.values() for snippet in snippets]
    overall = accuracy(everything, set().union(*designs.values()))
    each = (
        (name, accuracy(by_system[code], designs[code])) for code, name in named_systems(scores) if code in by_system
    )
    return [(ALL_SYSTEMS, overall), *each]


def consensus_by_item(scores: Scores) -> dict[int, Values]:
    """Simulated ratings have none."""
    return {} if scores.simulated else verdicts_in(scores.study, Verdict.Kind.CONSENSUS)


def _votes(marks: list[tuple[int, int]], settled: Values, markers: int) -> int:
    """For a missed abbreviation. A consensus counts as all of the graders, or none."""
    rulings = [markers * settled[key] for span, _ in marks if (key := (MISSED, span)) in settled]
    return rulings[0] if rulings else len({rater for _, rater in marks})


def named_systems(scores: Scores) -> list[tuple[int, str]]:
    names = scores.items.system_names
    return [(code, name or "(no system)") for code, name in enumerate(names)] if len(names) > 1 else []


def _distribution(criterion: Criterion, system: str, rows: np.ndarray) -> Distribution:
    values = criterion.values
    counts = np.bincount(np.searchsorted(values, rows["value"]), minlength=len(values)).tolist()
    if criterion.kind != Criterion.Kind.ORDINAL:
        return Distribution(system, counts, None)
    return Distribution(system, counts, mean(group_means(rows["item"], rows["value"])[1], values[0], values[-1]))
