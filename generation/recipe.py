"""The single-prompt recipe: ask once for a whole dialogue. It is the baseline for other recipes."""

import re
import tomllib
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from clinnlp.reading.text import UNSTORABLE
from clinnlp.reading.transcripts import Turn
from generation.metrics import measure

DATA = Path(__file__).parent / "data"
NAME = "single"
TOKENS_PER_TURN = 40
TOP_P = 0.9
MAX_COUNT = 10_000
MAX_TURNS = 100
MAX_SEED = 2**31


@dataclass(frozen=True)
class Settings:
    language: str = "nl"
    max_turns: int = 16
    temperature: float = 0.8


@dataclass(frozen=True)
class Completion:
    text: str
    # Whether it ended because its tokens ran out.
    cut_off: bool


class Model(Protocol):
    name: str
    provenance: dict[str, Any]

    def complete(
        self, prompt: str, *, opening: str, seed: int, stop: Callable[[str], bool], **sampling: Any
    ) -> Completion: ...


@cache
def scenarios() -> dict[str, dict[str, Any]]:
    return tomllib.loads((DATA / "scenarios.toml").read_text("utf-8"))


def plan(language: str, count: int, seed: int, cases: list[str] | None = None) -> list[dict[str, Any]]:
    """An id, a case and a seed per dialogue, so that each can be written again on its own."""
    texts = cases or scenarios()[language]["cases"]
    stem = f"own-{zlib.crc32(repr(texts).encode()):08x}" if cases else language
    return [
        {"id": str(n + 1), "case": f"{stem}-{n % len(texts) + 1}", "patient": texts[n % len(texts)], "seed": seed + n}
        for n in range(count)
    ]


def write_dialogue(
    model: Model, settings: Settings, unit: dict[str, Any], abandoned: Callable[[], bool] = lambda: False
) -> dict[str, Any]:
    """One dialogue. What the model got wrong is counted and left in, for raters to judge."""
    scenario = scenarios()[settings.language]
    speakers = scenario["speakers"]
    prompt = scenario["prompt"].format(case=unit["patient"], turns=settings.max_turns)
    opening = f"{speakers[0]}:"
    sampling = {
        "max_new_tokens": TOKENS_PER_TURN * settings.max_turns,
        "temperature": settings.temperature,
        "top_p": TOP_P,
    }

    def enough(text: str) -> bool:
        return abandoned() or len(split_turns(opening + text, speakers)[0]) > settings.max_turns

    completion = model.complete(prompt, opening=opening, seed=unit["seed"], stop=enough, **sampling)
    turns, unlabelled = split_turns(opening + completion.text, speakers)
    turns = turns[: settings.max_turns]
    dialogue = {
        "id": unit["id"],
        "turns": [{**turn, "topic": None} for turn in turns],
        "system": f"{Path(model.name).name} ({NAME})",
        "case": unit["case"],
        "language": settings.language,
        "metrics": measure(turns),
        "provenance": {
            **model.provenance,
            "recipe": NAME,
            "prompt": prompt,
            "settings": asdict(settings) | sampling,
            "seed": unit["seed"],
            "cut_off": completion.cut_off,
            "unlabelled_lines": unlabelled,
        },
    }
    return dialogue if turns else dialogue | {"skipped": "The model wrote nothing."}


def split_turns(text: str, speakers: list[str]) -> tuple[list[Turn], int]:
    """The turns in a model's reply, and how many lines named no speaker; those stay with the turn before."""
    label = re.compile(rf"[\s*_-]*({'|'.join(map(re.escape, speakers))})[*_]*\s*:[*_]*(.*)", re.IGNORECASE)
    spelled = {speaker.casefold(): speaker for speaker in speakers}
    turns: list[Turn] = []
    unlabelled = 0
    for line in filter(None, map(str.strip, UNSTORABLE.sub("\ufffd", text).splitlines())):
        if found := label.match(line):
            turns.append({"speaker": spelled.get(found[1].casefold(), found[1]), "text": found[2].strip()})
        elif turns:
            unlabelled += bool(turns[-1]["text"])
            turns[-1]["text"] = f"{turns[-1]['text']}\n{line}".strip()
    return [turn for turn in turns if turn["text"]], unlabelled
