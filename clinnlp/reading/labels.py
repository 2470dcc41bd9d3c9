"""Finding what may be a speaker's label on each line, among the times, numbers and markup round it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

from clinnlp.reading.roles import is_generic, is_heading, speaker_key
from clinnlp.reading.text import tidy


class Line(NamedTuple):
    # The text if the label turns out to be no speaker, and if it does.
    whole: str
    label: str = ""
    said: str = ""
    # A weak label counts only for a speaker known from elsewhere. A stated one is a speaker by the file's own format.
    evidence: Literal["weak", "usual", "stated"] = "usual"
    # Without a speaker of its own, this is the last speaker's next utterance and not wrapped text.
    is_utterance: bool = False


# Every repeat in these patterns is bounded or possessive, so that no line takes more than linear time.
CLOCK = r"\d{1,3}(?::\d\d?){1,2}(?:[.,]\d{1,3})?(?!\d)(?: ?[AP]M\b)?"
SPAN = rf"{CLOCK}(?:\s{{0,3}}(?:-->|[-–])\s{{0,3}}{CLOCK})?"
BRACKETED = rf"(?:[\[(]{SPAN}[\])]|#{CLOCK}(?:-\d)?#)"
TIME = rf"(?:{BRACKETED}|{SPAN})"
# "10:30" may well be something that was said.
SURE_TIME = re.compile(rf"(?:{BRACKETED}|(?=\d\d?:\d\d?:\d){SPAN})(?:\s++|$)")
ANY_TIME = re.compile(rf"{TIME}(?:\s++|$)")
NUMBER = re.compile(r"[\[(]?(\d{1,5})[.):\]]?(?:\s++|$)")
PREFIX = rf"(?:(?:{BRACKETED}\s*+|(?:{SPAN}:?|[\[(]?\d{{1,5}}[.):\]]?|[-–—•*|]|\#{{1,6}})\s++|>{{1,2}}\s*+|-)){{0,4}}"
# Up to six words, the first starting with a letter.
NAME = r"[^\W\d_][\w.'’/-]{0,30}+(?:,?[ \xa0]{1,2}(?!\(?\d{1,3}:\d\d)[\w.'’/()#-]{1,30}+){0,5}?"
LABEL = rf"(?P<before>{PREFIX})\[?(?P<label>{NAME})\]?(?P<after>\s*+(?:[-–|]\s)?{TIME})?"
# "om 10:30" and "https://" are not labels.
INLINE = re.compile(rf"{LABEL}(?P<mark>\s*+[:：;](?!//|(?<=\d:)\d\d)| *+\t|(?<=\]) | [-–—] )(?P<said>.*)", re.DOTALL)
ALONE = re.compile(LABEL)
EMPHASIS = re.compile(r"(\*\*|__|\*(?=\w))([^*\n]{1,120}?)\1")
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f]")
RULE = re.compile(r"[-=_*]{3,}+")
TEAMS_NOTICE = re.compile(r".{1,80} (?:(?:started|stopped) transcription|heeft de transcriptie (?:gestart|gestopt))")


def label_lines(texts: Iterable[str]) -> list[Line]:
    """The lines that hold text. A file has its labels either before the words or on a line above them."""
    cleaned = (tidy(INVISIBLE.sub("", text)) for text in texts)
    kept = _unnumbered([text for text in cleaned if text and not RULE.fullmatch(text)])
    kept = [text for text in kept if not TEAMS_NOTICE.fullmatch(text)]
    clock = ANY_TIME if sum(bool(ANY_TIME.fullmatch(text)) for text in kept) > 1 else SURE_TIME
    timed = [
        (text, position > 0 and bool(clock.fullmatch(kept[position - 1])))
        for position, text in enumerate(kept)
        if not (clock if position else ANY_TIME).fullmatch(text)
    ]
    lines = _untimed([split_label(text) for text, _ in timed])
    above = _labels_above(timed, lines)
    if len(above) <= sum(line.evidence == "usual" and is_name(line.label) and bool(line.said) for line in lines):
        return lines
    return [
        above.get(position) or (line if not line.said or is_generic(line.label) else Line(line.whole))
        for position, line in enumerate(lines)
    ]


def split_label(text: str) -> Line:
    found = INLINE.match(_unemphasised(text))
    whole = _without(SURE_TIME, text)
    if not found or (found["mark"].isspace() and "\t" not in found["mark"] and found["label"].islower()):
        return Line(whole)
    label, mark = found["label"], found["mark"].strip(" ")
    if "," in label and not (label[0].isupper() and is_name(label) and label.split(",")[1].strip()[0].isupper()):
        return Line(whole)
    # Transcribers miss the shift key, so after a known speaker a semicolon will do.
    is_usual = mark[-1:] in (":", "：", "\t") or (mark != ";" and is_generic(label) and not label.islower())
    return Line(whole, label, _without(SURE_TIME, found["said"].strip()), "usual" if is_usual else "weak")


def is_name(label: str) -> bool:
    """For a label that occurs once: "Dr. van der Berg" is a speaker, and "en toen zei" the rest of a wrapped line."""
    words = label.split()
    if len(words) < 2:
        return bool(words)
    return not words[-1][0].islower() or (len(words) == 2 and not label[0].islower())


def _labels_above(timed: list[tuple[str, bool]], lines: list[Line]) -> dict[int, Line]:
    """The lines that are a label and nothing else. "Ja" is not, as it directly follows one."""
    found: dict[int, tuple[str, bool]] = {}
    for position, (text, follows_time) in enumerate(timed):
        alone = ALONE.fullmatch(_unemphasised(text))
        if not alone or is_heading(label := alone["label"]):
            continue
        has_time = follows_time or bool(alone["after"] or re.search(CLOCK, alone["before"]))
        is_answer = position - 1 in found or (
            position > 0 and lines[position - 1].label and not lines[position - 1].said
        )
        is_word = label.endswith(".") and len(label) > 3
        looks_so = is_generic(label) or (label[0].isupper() and not label.split()[-1][0].islower())
        if looks_so and not is_word and (has_time or not is_answer):
            found[position] = (label, has_time)
    uses = Counter(speaker_key(label) for label, _ in found.values())
    with_times = 2 * sum(has_time for _, has_time in found.values()) > len(found)
    return {
        position: Line(timed[position][0], label)
        for position, (label, has_time) in found.items()
        if has_time or (not with_times and (is_generic(label) or uses[speaker_key(label)] > 1))
    }


def _unnumbered(texts: list[str]) -> list[str]:
    """Without line numbers, if the wrapped lines have them too."""
    numbers = [int(found[1]) for found in map(NUMBER.match, texts) if found]
    if 4 * sum(b == a + 1 for a, b in pairwise(numbers)) < 3 * (len(texts) - 1) or len(numbers) < 3:
        return texts
    return list(filter(None, (_without(NUMBER, text) for text in texts)))


def _untimed(lines: list[Line]) -> list[Line]:
    """Without a bare time after the label, if that is the file's habit."""
    starts = [bool(ANY_TIME.match(line.said)) for line in lines if line.label]
    if sum(starts) < 2 or 4 * sum(starts) < 3 * len(starts):
        return lines
    return [line._replace(said=_without(ANY_TIME, line.said)) for line in lines]


def _unemphasised(text: str) -> str:
    """Without Markdown's emphasis round the label. Emphasis on what is said stays."""
    for _ in range(2):
        found = EMPHASIS.search(text, 0, 200)
        if not found or not (re.fullmatch(PREFIX, text[: found.start()]) or ANY_TIME.fullmatch(found[2])):
            break
        text = text[: found.start()] + found[2] + text[found.end() :]
    return text


def _without(start: re.Pattern[str], text: str) -> str:
    found = start.match(text)
    return text[found.end() :] if found else text
