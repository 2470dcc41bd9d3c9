"""Degrading a dialogue on purpose, in one way and otherwise as little as possible."""

import random
import re
import tomllib
from itertools import pairwise
from pathlib import Path

from clinnlp.reading.transcripts import Turn

MIN_TURNS = 4
SENTENCE_WITH_DOSE = re.compile(
    r"(?:^|(?<=[.?!] ))[^.?!]{0,200}?(?<![\d.,])(?P<amount>[1-9]\d{0,3}) ?"
    r"(?:mg|mcg|µg|ml|milligram|microgram|tablet|eenheden|units)[^.?!]{0,200}[.!]",
    re.I,
)
WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def degraded(turns: list[Turn], damage: str, language: str) -> list[Turn] | None:
    """None if this dialogue can't be damaged in this way."""
    if len(turns) < MIN_TURNS:
        return None
    if damage == "dose":
        return _with_contradicted_dose(turns, language)
    if damage == "swapped":
        speakers = list(dict.fromkeys(turn["speaker"] for turn in turns))
        other = dict(zip(speakers, [*speakers[1:], speakers[0]], strict=True))
        made: list[Turn] = [{"speaker": other[turn["speaker"]], "text": turn["text"]} for turn in turns]
    else:  # of a few shuffles, the one that leaves fewest turns after the turn that they answered
        orders = (random.sample(range(len(turns)), len(turns)) for _ in range(20))
        made = [turns[at] for at in min(orders, key=lambda order: sum(b == a + 1 for a, b in pairwise(order)))]
    return made if made != turns else None


def _with_contradicted_dose(turns: list[Turn], language: str) -> list[Turn] | None:
    """A sentence with a dose comes back with ten times as much. If there is none, two stock sentences are added."""
    additions = {}
    for at, turn in enumerate(turns):
        later = [place for place in range(at + 1, len(turns)) if turns[place]["speaker"] == turn["speaker"]]
        if later and (found := SENTENCE_WITH_DOSE.search(turn["text"])):
            end = found.end("amount")
            additions = {later[:2][-1]: f"{turn['text'][found.start() : end]}0{turn['text'][end : found.end()]}"}
            break
    if not additions and (stock := WORDING["doses"].get(language[:2].lower())):
        speakers = [turn["speaker"] for turn in turns]
        doctor = next((name for name in speakers if re.search(WORDING["doctor"], name, re.I)), speakers[0])
        own = [place for place, name in enumerate(speakers) if name == doctor]
        additions = dict(zip(own[-3:-1] if len(own) > 2 else own, stock, strict=True)) if len(own) > 1 else {}
    if not additions:
        return None
    return [
        {"speaker": t["speaker"], "text": f"{t['text']} {additions.get(at, '')}".strip()} for at, t in enumerate(turns)
    ]
