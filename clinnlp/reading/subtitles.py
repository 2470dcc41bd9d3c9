"""WebVTT and SRT: a cue is an utterance, and its speaker is in a voice tag or a label."""

import html
import re
from collections.abc import Iterator

from clinnlp.reading.labels import CLOCK, Line, split_label
from clinnlp.reading.text import File, tidy
from clinnlp.reading.transcripts import Script, stated

TIMING = re.compile(rf"\s*+{CLOCK}\s*+--?>\s*+{CLOCK}")
ASIDE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
VOICE = re.compile(r"<v(?:\.[^\s<>]{1,100}+)?\s([^<>]{1,200}+)>")
# Only the tags that the formats define: "<5 mmol" is something that was said.
MARKUP = re.compile(
    rf"</?(?:[biucv]|font|lang|ruby|rt)(?:[. ][^<>]{{0,200}}+)?>|<{CLOCK}>|\{{\\[^{{}}]{{1,50}}+\}}", re.I
)
LANGUAGE = re.compile(r"^Language: *+([\w-]{2,20}) *+$", re.MULTILINE)
# Python refuses to convert a longer number.
LONG_ENTITY = re.compile(r"&(?=#\d{10})")


def is_subtitles(file: File, text: str) -> bool:
    top = text[:300].split()
    is_numbered = bool(top) and top[0].isdigit() and bool(TIMING.match(" ".join(top[1:])))
    return file.suffix in {".vtt", ".srt"} or top[:1] == ["WEBVTT"] or is_numbered


def subtitle_script(file: File, texts: list[str]) -> Script:
    lines = [line for cue in _cues(file, texts) for line in _cue_lines(cue)]
    if not lines and not any(map(TIMING.match, texts)):
        raise file.refusal("there is no cue, like “00:00:01.000 --> 00:00:04.000” above a line of text.")
    language = LANGUAGE.search("\n".join(texts[:5]).partition("-->")[0])
    return Script(file.stem, file.name, lines, language=language[1] if language else "")


def utterance_lines(texts: list[str]) -> list[Line]:
    """The lines of one cue or interval."""
    lines = [split_label(text) for text in map(tidy, texts) if text]
    return [line._replace(is_utterance=not position) for position, line in enumerate(lines)]


def _cues(file: File, texts: list[str]) -> Iterator[list[str]]:
    cue: list[str] | None = None
    is_aside = False
    filled = [(number, text) for number, text in enumerate(texts, 1) if text.strip()]
    for position, (number, text) in enumerate(filled):
        after_blank = not position or filled[position - 1][0] < number - 1
        following, next_text = filled[position + 1] if position + 1 < len(filled) else (0, "")
        if TIMING.match(text):
            yield cue or []
            cue, is_aside = [], False
        elif after_blank and ASIDE.match(text):
            is_aside = True
        elif "-->" in text and text.lstrip()[0].isdigit():
            raise file.refusal("the cue's times can't be read. Write them like 00:00:01.000 --> 00:00:04.000.", number)
        elif TIMING.match(next_text) and _is_identifier(text, cue, after_blank and following == number + 1):
            continue
        elif cue is not None and not is_aside:
            cue.append(text)
    yield cue or []


def _is_identifier(text: str, cue: list[str] | None, opens_block: bool) -> bool:
    """For the line above a cue's times. Edited files lose or double their blank lines."""
    return opens_block or (bool(cue) and text.strip().isdigit())


def _cue_lines(cue: list[str]) -> Iterator[Line]:
    unvoiced, *voiced = map(_plain, VOICE.split("\n".join(cue)))
    if unvoiced.strip("- \n"):
        yield from utterance_lines(unvoiced.split("\n"))
    for voice, said in zip(voiced[::2], voiced[1::2], strict=True):
        said = " ".join(said.split()).removesuffix(" -")
        yield stated(tidy(voice), said) if voice.strip() else Line(said, is_utterance=True)


def _plain(text: str) -> str:
    return html.unescape(LONG_ENTITY.sub("&amp;", MARKUP.sub("", text)))
