"""Automatic metrics of a dialogue. docs/metrics.md defines them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from clinnlp.language import likelier_language
from clinnlp.reading.roles import guess_roles
from clinnlp.reading.transcripts import Turn, as_text
from generation.scenarios.scenario import LANGUAGES, ROLES, Scenario
from generation.words import sentences_of, words_of

# None is undefined.
Metrics = dict[str, float | None]

VERSION = 1
SEGMENT_WORDS = 50
SHORT_TURN_WORDS = 3
LONG_SENTENCE_WORDS = 5
# The opening and the ending are each this share of the turns, and at least 2 and 3 turns.
EDGE_SHARE = 0.1


class Size(NamedTuple):
    """A line is one utterance as written; a turn is a run of lines by one speaker."""

    speaker: str
    words: int
    sentences: int


def signature(scenario: Scenario) -> str:
    """All that a value depends on besides the dialogue."""
    rules = f"segment:{SEGMENT_WORDS}|short:{SHORT_TURN_WORDS}|long:{LONG_SENTENCE_WORDS}|edges:{EDGE_SHARE}"
    return f"clinnlp-dialogue:{VERSION}|case:lower|{rules}|lang:{scenario.language}|lists:{scenario.digest}"


def language_of(lines: Sequence[Turn], declared: str = "") -> str:
    """Whose word lists to use for a dialogue: the language that it states, or else the one that it seems to be in."""
    stated = declared.lower()[:2]
    seems = stated if stated in LANGUAGES else likelier_language(as_text(lines), list(LANGUAGES))
    return seems or "nl"


def measure(lines: Sequence[Turn], scenario: Scenario) -> Metrics:
    spoken = [(line["speaker"], words_of(line["text"])) for line in lines]
    sizes = [
        Size(who, len(words), len(sentences_of(line["text"]))) for line, (who, words) in zip(lines, spoken, strict=True)
    ]
    words = [word for _, line in spoken for word in line]
    segments = [words[end - SEGMENT_WORDS : end] for end in range(SEGMENT_WORDS, len(words) + 1, SEGMENT_WORDS)]
    repeated, long = repetition(lines)
    roles = {speaker: role for role, speaker in scenario.speakers.items()}
    if not all(line["speaker"] in roles for line in lines):
        roles = guess_roles(lines)
    return {
        **structure(sizes),
        "ttr": _ratio(len(set(words)), len(words)),
        "msttr": _ratio(sum(len(set(segment)) for segment in segments), len(segments) * SEGMENT_WORDS),
        "fillers": _ratio(100 * scenario.counted["fillers"].count(words), len(words)),
        "repeated_sentences": _ratio(repeated, long),
        **_courtesies(spoken, scenario),
        **_role_consistency(spoken, roles, scenario),
        **_topics([line for _, line in spoken], scenario),
    }


def structure(lines: Sequence[Size]) -> Metrics:
    """The metrics that need no words, so that a turn plan has them too."""
    turns = [sum(line.words for line in run) for _, run in groupby(lines, key=lambda line: line.speaker)]
    sentences = sum(line.sentences for line in lines)
    return {
        "alternation": _ratio(len(turns) - 1, len(lines) - 1),
        "asl": _ratio(sum(turns), sentences),
        "spt": _ratio(sentences, len(turns)),
        "words_per_turn": _ratio(sum(turns), len(turns)),
        "short_turns": _ratio(sum(words <= SHORT_TURN_WORDS for words in turns), len(turns)),
    }


def repetition(lines: Iterable[Turn]) -> tuple[int, int]:
    """How many longer sentences repeat an earlier one, and how many there are."""
    sentences = (tuple(words_of(sentence)) for line in lines for sentence in sentences_of(line["text"]))
    counts = Counter(words for words in sentences if len(words) >= LONG_SENTENCE_WORDS)
    return counts.total() - len(counts), counts.total()


def _courtesies(spoken: list[tuple[str, list[str]]], scenario: Scenario) -> Metrics:
    turns = [[words for _, words in run] for _, run in groupby(spoken, key=lambda line: line[0])]
    edge = round(EDGE_SHARE * len(turns))
    middle = turns[max(2, edge) : -max(3, edge)]

    def count(name: str, stretch: list[list[list[str]]]) -> int:
        return sum(scenario.counted[name].count(line) for turn in stretch for line in turn)

    restarts = count("greetings", middle) + count("closings", middle)
    return {"greetings": count("greetings", turns), "closings": count("closings", turns), "restarts": restarts}


def _role_consistency(spoken: list[tuple[str, list[str]]], roles: Mapping[str, str], scenario: Scenario) -> Metrics:
    shares: Metrics = {}
    for role in ROLES:
        own = [words for speaker, words in spoken if roles[speaker] == role]
        shares[f"role_consistency_{role}"] = _ratio(sum(map(scenario.lexicons[role].count, own)), sum(map(len, own)))
    defined = [share for share in shares.values() if share is not None]
    return {"role_consistency": fmean(defined) if len(defined) == len(ROLES) else None, **shares}


def _topics(lines: list[list[str]], scenario: Scenario) -> Metrics:
    hits = {f"topic_hits_{topic.key}": sum(map(topic.keywords.count, lines)) for topic in scenario.topics}
    return {"topic_coverage": fmean(map(bool, hits.values())), **hits}


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
