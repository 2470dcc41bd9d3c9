"""Expanding snippets: find the candidates, let an engine decide on them, and write the certain ones out."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.language import language_name, other_language
from clinnlp.reading.text import check_text, quote
from expansion.dictionary.candidates import Candidate, Finder
from expansion.dictionary.files import open_dictionary
from expansion.dictionary.senses import Dictionary
from expansion.drafts import Choice, Draft, written_out
from expansion.engines import check_languages, default_engine, load_engine, saved_threshold
from expansion.inference import ELICITIVE, MODES, STANDARD, Rewrite, Round, described, infer, remembering

# Snippets are weighed together until they hold this much text.
BATCH_CHARACTERS = 60_000
MAX_CANDIDATES = 40_000
MAX_ALTERNATIVES = 5
LOWEST_THRESHOLD = -100

Result = dict[str, Any]
# A text's drafts by where each starts in it, or else the reason to skip it.
Examined = tuple[dict[int, Draft], str]


class Expander:
    def __init__(
        self,
        dictionary: Dictionary,
        engine: str = "",
        model: Path | None = None,
        device: str = "",
        *,
        inference: str = "",
        threshold: float | None = None,
    ) -> None:
        check_inference(inference, threshold)
        self.engine = load_engine(engine or default_engine(dictionary.language, model), model, device)
        check_languages(self.engine.language, dictionary.language)
        self.dictionary, self._finder = dictionary, Finder(dictionary)
        self.inference = inference or (self.engine.inference if threshold is None else ELICITIVE)
        self.threshold = next(t for t in (threshold, saved_threshold(model), self.engine.threshold) if t is not None)

    @property
    def provenance(self) -> dict[str, Any]:
        how = {"inference": self.inference} | ({"threshold": self.threshold} if self.inference == ELICITIVE else {})
        return {"engine": self.engine.name, "dictionary": self.dictionary.version, **self.engine.provenance, **how}

    @property
    def has_rounds(self) -> bool:
        """Whether its rounds say anything that its spans don't."""
        return self.inference != STANDARD or self.engine.name == "t5"

    def expand(self, text: str, *, rounds: bool = False) -> Result:
        return next(self.expand_all([{"text": text}], rounds=rounds))

    def expand_all(self, snippets: Iterable[dict[str, str]], *, rounds: bool = False) -> Iterator[Result]:
        """Each snippet, in order, with "expanded" and "spans". One that can't be expanded says why in "skipped"."""
        for batch in _batches(snippets):
            examined = [self._examine(snippet["text"]) for snippet in batch]
            yield from self._results(batch, examined, self.engine.rewrite, self.inference, self.threshold, rounds)

    def expand_in_ways(
        self, snippets: Iterable[dict[str, str]], ways: Sequence[tuple[str, float]]
    ) -> Iterator[tuple[Result, ...]]:
        """Each snippet's result for each inference and threshold, at the cost of the one with the most rounds."""
        for batch in _batches(snippets):
            examined, rewrite = [self._examine(s["text"]) for s in batch], remembering(self.engine.rewrite)
            found = {way: list(self._results(batch, examined, rewrite, *way)) for way in sorted(ways)}
            yield from zip(*(found[way] for way in ways), strict=True)

    def _results(
        self,
        snippets: list[dict[str, str]],
        examined: list[Examined],
        rewrite: Rewrite,
        inference: str,
        threshold: float,
        with_rounds: bool = False,
    ) -> Iterator[Result]:
        drafts = [draft for own, _ in examined for draft in own.values()]
        inferred = iter(infer(rewrite, drafts, inference, threshold))
        for snippet, (own, reason) in zip(snippets, examined, strict=True):
            text, passages = snippet["text"], {offset: next(inferred) for offset in own}
            choices = [choice for offset, rounds in passages.items() for choice in _outcome(rounds, offset)]
            result: Result = snippet | {
                "expanded": written_out(text, (choice for choice in choices if not choice.uncertain)),
                "spans": [self._span(text, choice) for choice in choices],
            }
            if with_rounds:
                result["rounds"] = [list(map(described, rounds)) for rounds in passages.values()]
            yield result | {"skipped": reason} if reason else result

    def _examine(self, text: str) -> Examined:
        try:
            if not check_text(text, "The text").strip():
                return {}, "The text is empty."
        except Refusal as refusal:
            return {}, str(refusal)
        if other := other_language(text, self.dictionary.language, self._finder.entries):
            return {}, f"The text is in {other}, and the dictionary in {language_name(self.dictionary.language)}."
        if len(candidates := self._finder.find(text)) > MAX_CANDIDATES:
            return {}, f"The text has more than {MAX_CANDIDATES:,} possible abbreviations, which is the limit."
        drafts, starts = {}, [candidate.start for candidate in candidates]
        for start, end in self.engine.passages(text, candidates):
            if own := candidates[bisect_left(starts, start) : bisect_left(starts, end)]:
                moved = [Candidate(c.start - start, c.end - start, c.senses) for c in own] if start else own
                drafts[start] = Draft(text[start:end], moved)
        return drafts, ""

    def _span(self, text: str, choice: Choice) -> dict[str, Any]:
        return {
            "start": choice.start,
            "end": choice.end,
            "abbreviation": text[choice.start : choice.end],
            "expansion": choice.expansion,
            "confidence": round(choice.confidence, 3),
            "uncertain": choice.uncertain,
            "alternatives": [
                {"expansion": expansion, "confidence": round(chance, 3)}
                for expansion, chance in choice.alternatives[:MAX_ALTERNATIVES]
            ],
            "explanation": self.dictionary.explanation(choice.sense) if choice.sense else "",
            "flags": list(choice.sense.flags) if choice.sense else [],
        }


def check_inference(inference: str, threshold: float | None) -> None:
    if inference and inference not in MODES:
        raise Refusal(f"There is no inference {quote(inference)}. Choose from {', '.join(MODES)}.")
    if threshold is not None and not LOWEST_THRESHOLD <= threshold <= 0:
        raise Refusal(f"The threshold is a log-likelihood, from {LOWEST_THRESHOLD} to 0.")
    if threshold is not None and inference not in ("", ELICITIVE):
        raise Refusal("Only elicitive inference has a threshold.")


def _batches(snippets: Iterable[dict[str, str]]) -> Iterator[list[dict[str, str]]]:
    batch, size = [], 0
    for snippet in snippets:
        batch.append(snippet)
        size += len(snippet["text"]) + 20
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _outcome(rounds: list[Round], offset: int) -> list[Choice]:
    choices = rounds[-1].result.choices
    return [c._replace(start=c.start + offset, end=c.end + offset) for c in choices] if offset else choices


def open_expander(
    *,
    engine: str = "",
    model: Path | str | None = None,
    dictionary: Path | str | None = None,
    language: str = "",
    alone: bool = False,
    inference: str = "",
    threshold: float | None = None,
) -> Expander:
    """An expander to keep and reuse. The arguments are the options of `clinnlp expand`."""
    senses, folder = open_dictionary(dictionary, language, alone=alone), Path(model) if model else None
    return Expander(senses, engine, folder, inference=inference, threshold=threshold)


def expand(text: str) -> Result:
    """One text's "expanded" form and "spans", by the built-in dictionary and the shipped ranker."""
    return _default().expand(text)


_default = cache(open_expander)
