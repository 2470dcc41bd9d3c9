"""The `paper` recipe, after Kuan, Parikh and van den Heuvel (arXiv 2604.09645).

Few-shot pairs give the style and a summarised transcript the content. Each topic is one reply, which is shown the
last 150 words so far.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from clinnlp.reading.transcripts import as_text
from generation.recipes.base import Line, Recipe, Variation, derived, shares
from generation.recipes.chunks import chunks_of
from generation.recipes.prompts import Prompt, Text, first_fitting, joined, quoted
from generation.recipes.scripts import write_script
from generation.recipes.tasks import Task
from generation.references.material import STYLE_FILES, Reference

CHUNK_TOKENS = 1000
EXAMPLE_TOKENS = 300
SUMMARY_TOKENS = 120
SUMMARY_TEMPERATURE = 0.3
# The paper's limit, which also holds for a model that takes more.
PROMPT_TOKENS = 8000
CARRY_WORDS = 150


class Paper(Recipe):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shares = shares(self.max_turns, self.scenario.topics)
        self.parts = [topic for topic, _ in self.shares]
        self.source = self.material.content[self.brief.position % len(self.material.content)]
        self.style = self.material.style[:STYLE_FILES]
        self.uses_card = self.settings.same_cases or bool(self.case.description)
        self.basis = list({r.number: r for r in (self.source, *self.style) if not r.is_sample}.values())

    @property
    def case_name(self) -> str:
        return self.case.id if self.uses_card else self.source.name.replace(" ", "-")

    @cached_property
    def passages(self) -> tuple[list[str], list[str]]:
        """An excerpt from the middle of each style reference, and the content in chunks."""
        size = max(50, min(CHUNK_TOKENS, self.backend.context // 2))
        excerpts = [self._chunks(reference, min(size, EXAMPLE_TOKENS)) for reference in self.style]
        return [chunks[(len(chunks) - 1) // 2] for chunks in excerpts], self._chunks(self.source, size)

    def write(self, before: Sequence[Line], part: int, lane: int, seed: int) -> Task[Variation]:
        excerpts, chunks = self.passages
        summaries = []
        for passage in (*excerpts, *chunks):
            summaries.append((yield from self._summary(passage, lane)))
        pairs = [
            (
                self.prompt("paper_example", summary=quoted(summary, f"summary of an excerpt of {reference.name}")),
                quoted(excerpt, f"that excerpt of {reference.name}"),
            )
            for reference, excerpt, summary in zip(self.style, excerpts, summaries, strict=False)
        ]
        topic, lines = self.shares[part]
        options = self._prompts(pairs, summaries[len(excerpts) :], before, part)
        return (
            yield from write_script(
                self, options, lines=lines, topic=topic.key, lane=lane, seed=seed, limit=PROMPT_TOKENS
            )
        )

    def _chunks(self, reference: Reference, size: int) -> list[str]:
        return chunks_of(self.material.labelled(reference.lines), size, self.backend.count)

    def _summary(self, passage: str, lane: int) -> Task[str]:
        """Bullet points. They count as a reference, so they are never stored; dialogues share them in memory."""
        opening = "-" if self.backend.continues else ""
        sampling = {"seed": derived("summary"), "temperature": SUMMARY_TEMPERATURE, "max_tokens": SUMMARY_TOKENS}
        asked = [self.prompt("summary", transcript=passage)]
        request = self.request(asked, opening=opening, lane=lane, shared=True, **sampling)
        completion = yield first_fitting(self.backend, [Prompt(request, [])]).request
        points = [line.strip() for line in (opening + completion.text).splitlines() if line.strip()]
        return "\n".join(points[:-1] if completion.cut_off and len(points) > 1 else points)

    def _prompts(
        self, pairs: list[tuple[Text, Text]], summaries: list[str], before: Sequence[Line], part: int
    ) -> Iterator[list[Text]]:
        """All of it first. Then fewer pairs, ever fewer bullet points from all over the transcript, and less carry."""
        points, (topic, lines) = list(dict.fromkeys("\n".join(summaries).splitlines())), self.shares[part]
        steps = [(count, 1, CARRY_WORDS) for count in range(len(pairs), -1, -1)]
        steps += [(0, 2**power, CARRY_WORDS) for power in range(1, len(points).bit_length() + 1)]
        steps += [(0, steps[-1][1], CARRY_WORDS // divisor) for divisor in (2, 5)]
        for count, stride, words in steps:
            pointer = f"summary of {self.source.name}" + f", one point in {stride}" * (stride > 1)
            carried = quoted(carry(before, words), f"the last {words} words")
            task = joined(
                self.prompt("paper_content", summary=quoted("\n".join(points[::stride]), pointer)),
                self.prompt("paper_case", case=self.card()) if self.uses_card else None,
                self.prompt("paper_carry", carry=carried) if before else None,
                self.prompt("paper_topic", topic=topic.title, turns=lines),
            )
            first, *later = [*(message for pair in pairs[:count] for message in pair), task]
            yield [joined(self.prompt("paper"), first), *later]


def carry(lines: Sequence[Line], left: int) -> str:
    """The last words that were spoken, each line under its speaker."""
    kept: list[Line] = []
    for line in reversed(lines):
        if left > 0:
            words = line["text"].split()[-left:]
            kept.append({**line, "text": " ".join(words)})
            left -= len(words)
    return as_text(reversed(kept))
