import random
from collections import Counter

import numpy as np
import pytest

from annotation.rating.balance import Option, Tally
from annotation.rating.queue import WINDOW
from annotation.results.quality import circles
from annotation.results.scores import Scores
from annotation.stats.effects import Layout
from annotation.stats.ratings import coded
from tests.cast import Rater, dialogue, new_study


@pytest.mark.standalone
@pytest.mark.parametrize("per_item", [2, 3])
@pytest.mark.parametrize("seed", range(8))
def test_raters_who_come_and_go_stay_linked_and_see_the_systems_evenly(seed, per_item):
    random.seed(seed)
    holders, tallies = {}, [Tally() for _ in range(9)]
    items = [Option(pk, pk // 3 << 22, "ABC"[pk % 3], 0) for pk in range(600)]
    # Three teams that never meet, each with someone who leaves almost at once.
    for team in ([0, 1, 2], [3, 4, 5], [6, 7, 8]):
        for rater in random.sample(team, 83, counts=[40, 40, 3]):
            own = [o for o in items if len(holders.get(o.pk, ())) < per_item and rater not in holders.get(o.pk, ())]
            holders.setdefault(tallies[rater].take(own[:WINDOW], holders, more_follow=True).pk, []).append(rater)
    units, raters = np.array([(pk, rater) for pk, own in holders.items() for rater in own]).T
    assert Layout(coded(units), raters).circles.max() == 0
    assert max(max(t.systems.values()) - min(t.systems[name] for name in "ABC") for t in tallies) <= 3
    assert sum(len(own) > 1 for own in holders.values()) > 0.8 * len(holders)


def test_a_study_that_is_cut_short_has_whole_cases_and_a_late_joiner_is_linked(researcher):
    items = [dialogue(number, case=f"c{number // 2}") for number in range(600)]
    study = new_study(researcher, items=items, raters_per_item=2)
    for name, count in (("first", 40), ("second", 40), ("late", 4)):
        rater = Rater(study, name)
        for _ in range(count):
            rater.submit(rater.open())
    work = study.assignments.counted()
    assert len(set(work.values_list("item__case"))) < 55  # of 300
    assert max(Counter(work.filter(member__name="first").values_list("item__system")).values()) <= 22
    assert circles(Scores(study, simulated=False)) == [["first", "second", "late"]]
