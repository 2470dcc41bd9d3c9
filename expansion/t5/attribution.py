"""Finding which words of a model's rewrite stand for which abbreviation, and proving that nothing else changed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from expansion.dictionary.candidates import Candidate
from expansion.dictionary.senses import Sense, plain
from expansion.scoring.alignment import TOKEN

TOKENS = re.compile(TOKEN)
# The most tokens in a wording that the dictionary lacks.
MAX_UNKNOWN = 12

Words = tuple[str, ...]


class Replacement(NamedTuple):
    # Which of the candidates.
    place: int
    # Where its long form is in the output.
    start: int
    end: int
    wording: str
    # None if the dictionary has no such wording.
    sense: Sense | None


# The first token, the cost, the token after the last, and what was replaced.
Option = tuple[int, float, int, tuple[Replacement, ...]]


def replacements(
    text: str, candidates: Sequence[Candidate], output: str, legible: Callable[[str], str]
) -> tuple[Replacement, ...] | None:
    """What was put for candidates, or None if the output differs anywhere else, letter case and spacing aside.

    Of several readings, the one with the fewest words that the dictionary doesn't account for is taken.
    """
    tokens = list(TOKENS.finditer(output))
    words, shown = tuple(token[0].casefold() for token in tokens), legible(text)
    if words == _words(shown):
        return ()

    def options(place: int, candidate: Candidate, places: Iterable[int]) -> Iterator[Option]:
        """The ways to read the candidate from each of these tokens on."""
        seen = shown[candidate.start : candidate.end]
        written, is_hidden = _words(seen), seen.count(" ") > text[candidate.start : candidate.end].count(" ")
        exact = {_words(legible(w)): (w, s) for s in reversed(candidate.senses) for w in s.wordings if w}
        # "4.6" is not "4-6", so only a wording without digits may differ in its punctuation.
        loose = {plain(w): sense for w, sense in exact.values() if not re.search(r"\d", w)}
        longest = max([MAX_UNKNOWN, *map(len, exact)])
        for at in places:
            if words[at : at + len(written)] == written:
                yield at, 0, at + len(written), ()
            for stop in range(at + 1, min(len(words), at + longest) + 1):
                put, start, end = words[at:stop], tokens[at].start(), tokens[stop - 1].end()
                wording = output[start:end].strip("- ")  # "45yo" becomes "45-year-old"
                if is_hidden:  # the model saw only "g" of "µg", so what it put is passed over
                    yield at, 1 + len(put) / 100, stop, ()
                elif put in exact and put != written:
                    yield at, 0, stop, (Replacement(place, start, end, *exact[put]),)
                elif (key := plain(wording)) and not _holds(put, written):
                    if key in loose and _is_bare(wording):
                        yield at, 0.1, stop, (Replacement(place, start, end, wording, loose[key]),)
                    elif not any(_holds(put, known) for known in exact):
                        yield at, 1 + len(put) / 100, stop, (Replacement(place, start, end, wording, None),)

    # For each number of output tokens that the text so far can account for, the cheapest way.
    starts = [*(candidate.start for candidate in candidates), len(text)]
    first = _words(shown[: starts[0]])
    ways: dict[int, tuple[float, tuple[Replacement, ...]]] = (
        {len(first): (0, ())} if words[: len(first)] == first else {}
    )
    for place, candidate in enumerate(candidates):
        fixed, earlier, ways = _words(shown[candidate.end : starts[place + 1]]), ways, {}
        for at, extra, stop, new in options(place, candidate, earlier):
            (cost, made), after = earlier[at], stop + len(fixed)
            if words[stop:after] == fixed and (after not in ways or cost + extra < ways[after][0]):
                ways[after] = (cost + extra, made + new)
    return ways[len(words)][1] if len(words) in ways else None


def _words(text: str) -> Words:
    return tuple(token.casefold() for token in TOKENS.findall(text))


def _holds(put: Words, part: Words) -> bool:
    """If the part is the abbreviation or a long form of it, then the rest is an addition to the text."""
    return any(put[at : at + len(part)] == part for at in range(len(put)))


def _is_bare(wording: str) -> bool:
    """Without punctuation, "the" or "of" at either end, which would be an addition to the text."""
    words = _words(wording)
    return all(word.isalnum() and word not in {"the", "of"} for word in (words[0], words[-1]))
