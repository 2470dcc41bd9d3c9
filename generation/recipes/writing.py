"""Taking dialogues from brief to result: variations of each part, the leak check, the choice, and the record."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from generation.backends.requests import TOP_K, TOP_P, Backend
from generation.metrics import measure, signature
from generation.recipes.base import Brief, Line, Recipe, Settings, Variation, derived
from generation.recipes.drafts import Draft
from generation.recipes.judging import RANKED_ON, faults_in, penalty
from generation.recipes.natural import Natural
from generation.recipes.paper import Paper
from generation.recipes.prompts import TooLong
from generation.recipes.single import Single
from generation.recipes.tasks import Task, Tasks
from generation.references.material import Material
from generation.words import words_of

RECIPES: dict[str, type[Recipe]] = {"natural": Natural, "paper": Paper, "single": Single}
# How often a variation is sampled before it is given up.
ATTEMPTS = 3


@dataclass(frozen=True)
class Progress:
    brief: Brief
    draft: Draft
    # The dialogue, once it is finished or has failed.
    output: dict[str, Any] | None


def write_dialogues(
    backend: Backend,
    material: Material,
    settings: Settings,
    work: Iterable[tuple[Brief, Draft]],
    abandoned: Callable[[], bool] = lambda: False,
) -> Generator[Progress, None, None]:
    """Yields after every part, so that it can be saved. A dialogue that awaits a choice is left there."""
    tasks, work = Tasks(backend), iter(work)
    paused: list[tuple[Recipe, Draft]] = []
    under_way = 0

    def start(recipe: Recipe, draft: Draft) -> None:
        tasks.start(_next_part(recipe, draft), lambda _: paused.append((recipe, draft)))

    try:
        backend.reset()
        while not abandoned():
            while under_way < backend.width and (entry := next(work, None)):
                start(RECIPES[entry[0].recipe](backend, material, settings, entry[0]), entry[1])
                under_way += 1
            if not under_way:
                return
            tasks.work()
            while paused:
                recipe, draft = paused.pop(0)
                ended = draft.failure or len(draft.parts) == len(recipe.parts)
                yield Progress(recipe.brief, draft, _output(recipe, draft) if ended else None)
                if ended or draft.offered:
                    backend.release(recipe.brief.id)
                    under_way -= 1
                else:
                    start(recipe, draft)
    finally:
        backend.reset()


def _next_part(recipe: Recipe, draft: Draft) -> Task[None]:
    part = len(draft.parts)
    if part == len(recipe.parts):  # the last choice has been made
        return
    attempts = yield [_vary(recipe, draft.turns, part, lane) for lane in range(recipe.variations)]
    topic, failures = recipe.parts[part], Counter[str]()
    for lane, tried in enumerate(attempts):
        for seed, variation in tried:
            about = {"topic": topic and topic.key, "variation": lane + 1, "seed": seed}
            draft.resampled = dict(
                variation.resampled + Counter(filter(None, [variation.failure])) + Counter(draft.resampled)
            )
            if variation.failure:
                failures[variation.failure] += 1
                draft.rejected.append(about | {"reason": f"it had {variation.failure}"})  # its text may be the leak
                continue
            variation.faults += faults_in(recipe, draft.turns, variation.turns)
            written = {"turns": variation.turns, "prompts": variation.prompts, "given_words": variation.given_words}
            judged = {"faults": dict(variation.faults), "penalty": penalty(recipe, draft.turns, part, variation)}
            draft.offered.append(about | written | judged)
    if len(draft.offered) > 1 and all(offered["turns"] == draft.offered[0]["turns"] for offered in draft.offered):
        for offered in draft.offered:
            offered["faults"]["identical"] = 1
    draft.offered.sort(key=lambda offered: offered["penalty"])
    if not draft.offered:
        reasons = "; ".join(f"{count} had {reason}" for reason, count in failures.most_common())
        draft.failure = f"No candidate{f' for “{topic.title}”' if topic else ''} passed: {reasons}."
    elif not recipe.settings.manual or len(draft.offered) == 1:
        draft.choose(draft.offered[0]["variation"], "ranking")


def _vary(recipe: Recipe, before: list[Line], part: int, lane: int) -> Task[list[tuple[int, Variation]]]:
    """Every attempt at one variation, with its seed. No recipe gets round this leak check."""
    tried = []
    for attempt in range(ATTEMPTS):
        seed = derived(recipe.brief.seed, part, lane, attempt)
        try:
            variation = yield from recipe.write(before, part, lane, seed)
        except TooLong as refusal:
            return [(seed, Variation(failure=str(refusal)))]
        earlier, new = ([line["text"] for line in lines] for lines in (before, variation.turns))
        variation.failure = variation.failure or recipe.material.leaks.failure(earlier, new) or ""
        tried.append((seed, variation))
        if not variation.failure:
            break
    return tried


def _output(recipe: Recipe, draft: Draft) -> dict[str, Any]:
    brief, scenario, material = recipe.brief, recipe.scenario, recipe.material
    turns = [] if draft.failure else draft.turns
    words = sum(len(words_of(turn["text"])) for turn in turns)
    sampling = {"top_p": TOP_P, "top_k": TOP_K if recipe.backend.continues else None}
    settings = asdict(recipe.settings) | {"max_turns": recipe.max_turns, "variations": recipe.variations} | sampling
    output = {
        "id": brief.id,
        "turns": turns,
        "system": f"{Path(recipe.backend.name).name} ({brief.recipe})",
        "case": recipe.case_name,
        "language": scenario.language,
        "metrics": measure(turns, scenario),
        "provenance": {
            **recipe.backend.provenance,
            "recipe": brief.recipe,
            "scenario": {"name": scenario.name, "digest": scenario.digest},
            "references": len(material.own) or "model-written samples",
            "settings": settings,
            "seed": brief.seed,
            "selected_on": list(RANKED_ON) if recipe.variations > 1 else [],
            "metrics_signature": signature(scenario),
            "model_words": 1 - sum(part["given_words"] for part in draft.parts) / words if words else None,
            "faults": dict(sum((Counter(part["faults"]) for part in draft.parts), Counter[str]())),
            "resampled": draft.resampled,
            "parts": draft.parts,
            "rejected": draft.rejected,
        },
    }
    if recipe.basis:
        output["basis"] = ", ".join(reference.name for reference in recipe.basis)
    return output | {"skipped": draft.failure} if draft.failure else output
