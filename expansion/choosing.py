"""What the engines that choose among a dictionary's senses share: from probabilities to their two best rewrites."""

from collections.abc import Iterator, Sequence
from math import log

from expansion.dictionary.candidates import Candidate
from expansion.dictionary.senses import Sense
from expansion.drafts import Choice, Draft
from expansion.inference import STANDARD, Beam

TINY = 1e-30

# A candidate's senses with their probabilities, the likeliest first.
Ranking = list[tuple[float, Sense]]


class Chooser:
    # Below this confidence, the best guess is reported and not applied.
    certain: float
    # Iterating gains the ranker nothing, and a lower threshold loses precision: see docs/inference.md.
    inference = STANDARD
    threshold = -0.5

    def weigh(self, texts: Sequence[str], found: Sequence[Sequence[Candidate]]) -> list[list[float]]:
        """For each candidate of each text in turn, the probabilities of its senses."""
        raise NotImplementedError

    def passages(self, text: str, candidates: Sequence[Candidate]) -> list[tuple[int, int]]:
        return [(0, len(text))]

    def rewrite(self, drafts: Sequence[Draft]) -> list[list[Beam]]:
        chances = iter(self.weigh([d.reading[0] for d in drafts], [d.reading[1] for d in drafts]))
        return [list(self._beams(draft, [_ranked(next(chances), c) for c in draft.open])) for draft in drafts]

    def _beams(self, draft: Draft, rankings: list[Ranking]) -> Iterator[Beam]:
        """The first takes each likeliest option. The second also expands the word that it was least sure to leave.

        Only certain guesses are settled, so a later round weighs the others again, in a text that says more.
        """
        pairs = list(zip(draft.open, rankings, strict=True))
        choices = [self._choice(candidate, ranking) for candidate, ranking in pairs if ranking[0][1].expansion]
        certain, guesses = [c for c in choices if not c.uncertain], [c for c in choices if c.uncertain]
        log_likelihood = sum(log(max(ranking[0][0], TINY)) for ranking in rankings)
        yield Beam(draft.with_choices(certain, guesses), log_likelihood)
        left = [
            (log(max(ranking[1][0], TINY) / max(ranking[0][0], TINY)), candidate, ranking)
            for candidate, ranking in pairs
            if not ranking[0][1].expansion and len(ranking) > 1
        ]
        if left:
            cost, candidate, ranking = max(left, key=lambda option: option[0])
            yield Beam(
                draft.with_choices([*certain, self._choice(candidate, ranking[1:])], guesses), log_likelihood + cost
            )

    def _choice(self, candidate: Candidate, ranking: Ranking) -> Choice:
        (chance, best), *others = ranking
        alternatives = [(sense.expansion, p) for p, sense in others if sense.expansion]
        return Choice(candidate.start, candidate.end, best.expansion, best, chance, chance < self.certain, alternatives)


def _ranked(chances: list[float], candidate: Candidate) -> Ranking:
    return sorted(zip(chances, candidate.senses, strict=True), key=lambda pair: -pair[0])
