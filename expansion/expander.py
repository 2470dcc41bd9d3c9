"""Expanding snippets: find the candidates, let an engine weigh their senses, and write the certain ones out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from clinnlp.errors import Refusal
from clinnlp.language import ENGLISH, language_name, other_language
from clinnlp.reading.text import check_text, quote
from clinnlp.threads import wait_passively
from expansion.commonest import Commonest
from expansion.dictionary.candidates import Candidate, Finder
from expansion.dictionary.files import open_dictionary
from expansion.dictionary.senses import Dictionary

ENGINES = {"ranker": "Ranker: reads the context", "dictionary": "Commonest sense: a baseline that ignores context"}
# Snippets are weighed together until they hold this much text.
BATCH_CHARACTERS = 60_000
MAX_CANDIDATES = 40_000
MAX_ALTERNATIVES = 5

Result = dict[str, Any]


class Engine(Protocol):
    name: str
    # Below this confidence, the best guess is reported and not applied.
    certain: float
    # Empty if it suits a dictionary in any language.
    language: str

    @property
    def provenance(self) -> dict[str, str]: ...

    def weigh(self, texts: Sequence[str], found: Sequence[list[Candidate]]) -> list[list[float]]:
        """For each candidate of each text in turn, the probabilities of its senses."""


def default_engine(language: str, has_model: bool) -> str:
    """The shipped ranker reads only English."""
    return "ranker" if has_model or language == ENGLISH else "dictionary"


def check_languages(model: str, dictionary: str) -> None:
    if model and model != dictionary:
        raise Refusal(
            f"This ranker reads {language_name(model)} and the dictionary is {language_name(dictionary)}. "
            "Choose two of one language, or the commonest-sense engine (--engine dictionary)."
        )


class Expander:
    def __init__(self, dictionary: Dictionary, engine: str = "", model: Path | None = None, device: str = "") -> None:
        engine = engine or default_engine(dictionary.language, bool(model))
        if engine not in ENGINES:
            raise Refusal(f"There is no engine {quote(engine)}. Choose {' or '.join(ENGINES)}.")
        if model and engine == Commonest.name:
            raise Refusal("The commonest-sense engine uses no model.")
        wait_passively()
        # By name, so that whoever needs no ranker doesn't import torch.
        self.engine: Engine = (
            import_module("expansion.ranker.engine").load(model, device) if engine == "ranker" else Commonest()
        )
        check_languages(self.engine.language, dictionary.language)
        self.dictionary, self._finder = dictionary, Finder(dictionary)

    @property
    def provenance(self) -> dict[str, str]:
        return {"engine": self.engine.name, "dictionary": self.dictionary.version, **self.engine.provenance}

    def expand(self, text: str) -> Result:
        return next(self.expand_all([{"text": text}]))

    def expand_all(self, snippets: Iterable[dict[str, str]]) -> Iterator[Result]:
        """Each snippet, in order, with "expanded" and "spans". One that can't be expanded says why in "skipped"."""
        batch, size = [], 0
        for snippet in snippets:
            batch.append(snippet)
            size += len(snippet["text"]) + 20
            if size >= BATCH_CHARACTERS:
                yield from self._expand_batch(batch)
                batch, size = [], 0
        yield from self._expand_batch(batch)

    def _expand_batch(self, snippets: list[dict[str, str]]) -> Iterator[Result]:
        texts = [snippet["text"] for snippet in snippets]
        examined = [self._examine(text) for text in texts]
        found = [candidates for candidates, _ in examined]
        chances = iter(self.engine.weigh(texts, found))
        for snippet, text, (candidates, reason) in zip(snippets, texts, examined, strict=True):
            spans = [span for candidate in candidates if (span := self._span(text, candidate, next(chances)))]
            certain = (span for span in spans if not span["uncertain"])
            yield (
                snippet
                | {"expanded": written_out(text, certain), "spans": spans}
                | ({"skipped": reason} if reason else {})
            )

    def _examine(self, text: str) -> tuple[list[Candidate], str]:
        """The text's candidates, or else the reason to skip it."""
        try:
            if not check_text(text, "The text").strip():
                return [], "The text is empty."
        except Refusal as refusal:
            return [], str(refusal)
        if other := other_language(text, self.dictionary.language, self._finder.entries):
            return [], f"The text is in {other}, and the dictionary in {language_name(self.dictionary.language)}."
        if len(candidates := self._finder.find(text)) > MAX_CANDIDATES:
            return [], f"The text has more than {MAX_CANDIDATES:,} possible abbreviations, which is the limit."
        return candidates, ""

    def _span(self, text: str, candidate: Candidate, chances: list[float]) -> dict[str, Any] | None:
        (chance, best), *others = sorted(zip(chances, candidate.senses, strict=True), key=lambda pair: -pair[0])
        if not best.expansion:
            return None
        alternatives = [{"expansion": s.expansion, "confidence": round(p, 3)} for p, s in others if s.expansion]
        return {
            "start": candidate.start,
            "end": candidate.end,
            "abbreviation": text[candidate.start : candidate.end],
            "expansion": best.expansion,
            "confidence": round(chance, 3),
            "uncertain": chance < self.engine.certain,
            "alternatives": alternatives[:MAX_ALTERNATIVES],
            "explanation": self.dictionary.explanation(best),
            "flags": list(best.flags),
        }


def written_out(text: str, spans: Iterable[dict[str, Any]]) -> str:
    """The text with these spans replaced. A long form gets a space where it would run into a word or number."""
    result, done = [""], 0
    for span in spans:
        start, end = span["start"], span["end"]
        before = " " * (text[start - 1 : start].isalnum() and start > done)
        result += [text[done:start], before, span["expansion"], " " * text[end : end + 1].isalnum()]
        done = end
    return "".join([*result, text[done:]])


def open_expander(
    *,
    engine: str = "",
    model: Path | str | None = None,
    dictionary: Path | str | None = None,
    language: str = "",
    alone: bool = False,
) -> Expander:
    """An expander to keep and reuse. The arguments are the options of `clinnlp expand`."""
    return Expander(open_dictionary(dictionary, language, alone=alone), engine, Path(model) if model else None)


def expand(text: str) -> Result:
    """One text's "expanded" form and "spans", by the built-in dictionary and the shipped ranker."""
    return _default().expand(text)


_default = cache(open_expander)
