"""The `single` recipe: ask once for a whole dialogue. It is the baseline for the others."""

import math
from collections.abc import Sequence

from generation.recipes.base import Line, Recipe, Variation
from generation.recipes.scripts import write_script
from generation.recipes.tasks import Task


class Single(Recipe):
    default_turns = 16
    default_variations = 1
    parts = [None]

    def write(self, before: Sequence[Line], part: int, lane: int, seed: int) -> Task[Variation]:
        topics = ", ".join(topic.title for topic in self.scenario.topics)
        prompt = self.prompt("single", case=self.card(), topics=topics, turns=self.max_turns)
        return write_script(self, [[prompt]], lines=self.max_turns, topic=None, lane=lane, seed=seed, limit=math.inf)
