"""The paper's three kinds of inference, as one loop over any engine that offers its two best rewrites.

A round can only settle abbreviations that are still open. So no text comes round twice, and there are no cycles.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from expansion.drafts import Draft, written_out

STANDARD, ITERATIVE, ELICITIVE = "standard", "iterative", "elicitive"
MODES = {
    STANDARD: "Standard: one pass",
    ITERATIVE: "Iterative: feed the result back until it stays the same",
    ELICITIVE: "Elicitive: then also try the second beam",
}
MAX_ROUNDS = 10


class Beam(NamedTuple):
    # None if it changes something other than an abbreviation.
    draft: Draft | None
    log_likelihood: float
    # What the model wrote, if it writes.
    text: str | None = None


class Round(NamedTuple):
    given: Draft
    # The best first.
    beams: Sequence[Beam]
    # The beam that changed the text, if one did.
    taken: int | None
    result: Draft


Rewrite = Callable[[Sequence[Draft]], Sequence[Sequence[Beam]]]


def infer(rewrite: Rewrite, drafts: Sequence[Draft], mode: str, threshold: float) -> list[list[Round]]:
    """Each draft's rounds. All are rewritten together, and one that is finished leaves the batch."""
    rounds: list[list[Round]] = [[] for _ in drafts]
    active = {index: draft for index, draft in enumerate(drafts) if draft.open}
    for _ in range(1 if mode == STANDARD else MAX_ROUNDS):
        if not active:
            break
        for (index, draft), beams in zip(list(active.items()), rewrite(list(active.values())), strict=True):
            rounds[index].append(latest := _decide(draft, beams, mode, threshold))
            active[index] = latest.result
            if latest.taken is None or not latest.result.open:
                del active[index]
    return rounds


def described(round_: Round) -> dict[str, Any]:
    beams = [
        {
            "text": written_out(draft.text, draft.choices) if text is None and draft else text,
            "log_likelihood": round(log_likelihood, 4),
            "refused": draft is None,
        }
        for draft, log_likelihood, text in round_.beams
    ]
    return {"input": round_.given.reading[0], "beams": beams, "taken": round_.taken}


def remembering(rewrite: Rewrite) -> Rewrite:
    """For trying several modes or thresholds on the same texts, most of whose rounds are the same."""
    known: dict[Any, Sequence[Beam]] = {}

    def remembered(drafts: Sequence[Draft]) -> list[Sequence[Beam]]:
        keys = [(d.text, *(choice[:3] for choice in d.settled), *(c.start for c in d.open)) for d in drafts]
        if new := {key: draft for key, draft in zip(keys, drafts, strict=True) if key not in known}:
            known.update(zip(new, rewrite(list(new.values())), strict=True))
        return [known[key] for key in keys]

    return remembered


def _decide(given: Draft, beams: Sequence[Beam], mode: str, threshold: float) -> Round:
    eligible = [beams[0], *(beam for beam in beams[1:2] if mode == ELICITIVE and beam.log_likelihood > threshold)]
    for place, beam in enumerate(eligible):
        if beam.draft and len(beam.draft.open) < len(given.open):
            return Round(given, beams, place, beam.draft)
    return Round(given, beams, None, beams[0].draft or given)
