"""Identifiers with a shape (dates, numbers, addresses), by the patterns in data/rules.toml."""

import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from clinnlp.masking.lexicon import data
from clinnlp.masking.masks import Mask

PART = re.compile(r"(?<!\?P)<(\w+)>")
SHAPE = re.compile(r"[^\W\d_]+|0{1,5}|@")
ZEROS = str.maketrans("123456789", "0" * 9)


class Rule(NamedTuple):
    kind: str
    pattern: re.Pattern[str]


def shapes(text: str) -> set[str]:
    """The words by which rules are chosen."""
    return set(SHAPE.findall(text.lower().translate(ZEROS)))


def _expanded(source: str, language: str) -> str:
    parts: dict[str, Any] = data("rules")["parts"] | data("rules")[language]["parts"]
    return PART.sub(lambda part: _expanded(parts[part[1]], language), source)


@cache
def pattern(source: str, language: str) -> re.Pattern[str]:
    return re.compile(_expanded(source, language), re.IGNORECASE | re.VERBOSE)


def cue(name: str, language: str) -> re.Pattern[str]:
    return pattern(data("rules")[language]["cues"][name], language)


@cache
def _rules(language: str) -> tuple[list[Rule], dict[str, set[int]]]:
    """The rules, and the numbers of those that each word calls for. Those under "" always apply."""
    rules: list[Rule] = []
    called = defaultdict(set)
    for rule in data("rules")["rules"]:
        if rule.get("language", language) == language:
            for word in re.findall(r"[\w@]+", _expanded(rule.get("when", ""), language)) or [""]:
                called[word].add(len(rules))
            rules.append(Rule(rule["kind"], pattern(rf"(?<!\w)(?=\S)(?:{rule['pattern']})", language)))
    return rules, dict(called)


def shaped_masks(text: str, words: set[str], language: str) -> list[Mask]:
    rules, called = _rules(language)
    masks = []
    for number in sorted(called.get("", set()).union(*(called[word] for word in words & called.keys()))):
        kind, compiled = rules[number]
        for found in compiled.finditer(text):
            groups = found.groupdict()
            if not groups.get("skip"):
                masks.append(Mask(*found.span("it" if groups.get("it") else 0), kind))
    return masks
