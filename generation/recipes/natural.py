"""The `natural` recipe: a case card and a turn plan come first, and the model writes into the plan line by line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from clinnlp.reading.transcripts import as_text
from generation.backends.requests import Completion, Length
from generation.metrics import SHORT_TURN_WORDS
from generation.recipes.base import Line, Recipe, Variation, derived
from generation.recipes.judging import FAULTS, cost_of, faults_in
from generation.recipes.plan import Step, planner_for
from generation.recipes.prompts import Prompt, Text, fill, first_fitting, joined, quoted
from generation.recipes.scripts import split_turns
from generation.recipes.tasks import Task
from generation.words import is_complete, sentences_of, words_of

# A line with a fault is tried this often before the best is kept and counted; one that can't be used, this often.
TRIES = 3
MAX_TRIES = 8
SHORT_ANSWER_WORDS = 2
LENGTH_TOLERANCE = 0.4
MARKUP = re.compile(r"[*#<>\[\]{}()]")
# Old lines leave a prompt that is too long this many at a time, so that its cache stays of use.
FORGOTTEN_AT_ONCE = 8


class Natural(Recipe):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.topics, self.plan = planner_for(self.material).plan(self.max_turns, derived(self.brief.seed, "plan"))
        self.parts = self.topics
        spoken = " ".join(line["text"] for line in self.material.samples[0].lines)
        self.tokens_per_word = self.backend.count(spoken) / len(spoken.split())

    def write(self, before: Sequence[Line], part: int, lane: int, seed: int) -> Task[Variation]:
        variation, lines = Variation(), list(before)
        while len(lines) < len(self.plan) and self.plan[len(lines)].part == part and not variation.failure:
            lines.append((yield from self._line(lines, variation, lane, seed)))
        variation.turns = lines[len(before) :]
        variation.faults["borrowed_plans"] += not part and planner_for(self.material).borrowed
        return variation

    def _line(self, lines: list[Line], variation: Variation, lane: int, seed: int) -> Task[Line]:
        step = self._adapted(lines)
        line = Line(speaker=self.scenario.speakers[step.role], text=step.lead, topic=self.topics[step.part].key)
        usable: list[tuple[float, Line, dict[str, bool]]] = []
        for attempt in range(MAX_TRIES):
            if not step.words and not self._unusable(lines, line, ""):
                usable.append((0, line, {}))
                break
            step = step if step.words else _answer(step)  # even "Yes." can complete a run from a reference
            prompt = first_fitting(
                self.backend, self._prompts(lines, step, lane, derived(seed, len(lines), attempt), attempt)
            )
            variation.prompts = prompt.recorded
            variation.faults["trimmed_prompts"] |= prompt.trimmed
            completion = yield prompt.request
            said = self._said(completion, step)
            line = {**line, "text": _after(step.lead, said, continued=self.backend.continues)}
            reason = self._unusable(lines, line, said) if said else "no whole sentence by the speaker"
            if not reason:
                faults, miss = faults_in(self, lines, [line]), _miss(step, said)
                surplus = len(words_of(completion.text)) > len(words_of(f"{line['speaker']} {said}"))
                usable.append((cost_of(faults) + miss / 10, line, {"off_plan": miss > 0, "surplus": surplus}))
                reason = next((FAULTS[name][0] for name in faults), FAULTS["off_plan"][0] * (miss > 0))
            if not reason or (usable and attempt + 1 >= TRIES) or attempt + 1 == MAX_TRIES:
                break
            variation.resampled[reason] += 1
        if not usable:
            variation.failure = reason
            return line
        _, line, left_in = min(usable, key=lambda option: option[0])
        variation.faults.update({name: int(holds) for name, holds in left_in.items()})
        variation.given_words += len(words_of(step.lead))
        return line

    def _adapted(self, lines: list[Line]) -> Step:
        """A question gets an answer from the model, not a backchannel."""
        step = self.plan[len(lines)]
        asked = lines and lines[-1]["text"].endswith("?") and self.plan[len(lines) - 1].role != step.role
        return _answer(step) if asked and step.acknowledges else step

    def _said(self, completion: Completion, step: Step) -> str:
        """The model's words for the line, or "" if they are no whole sentences by this speaker."""
        speaker = self.scenario.speakers[step.role]
        turns = split_turns(f"{speaker}: \n{completion.text}", self.scenario.speakers.values())[0]
        if not turns or turns[0]["speaker"] != speaker:
            return ""
        # A server can't be stopped at the right moment, so its line ends with the sentence nearest the plan.
        ended = not completion.cut_off or len(turns) > 1
        sentences = [s for s in sentences_of(turns[0]["text"].strip('"“”')) if ended or is_complete(s)]
        misses = [abs(words - step.words) for words in accumulate(len(words_of(s)) for s in sentences)]
        said = " ".join(sentences[: misses.index(min(misses)) + 1]) if sentences else ""
        return "" if MARKUP.search(said) else said

    def _unusable(self, lines: list[Line], line: Line, said: str) -> str:
        """The plan has the one greeting and the one farewell; the doctor may start the latter."""
        kinds = ["greetings"] + ["closings"] * (not self.plan[len(lines)].ending)
        if any(self.scenario.counted[kind].count(words_of(said)) for kind in kinds):
            return "a greeting or farewell out of place"
        return self.material.leaks.failure([earlier["text"] for earlier in lines], [line["text"]]) or ""

    def _prompts(self, lines: list[Line], step: Step, lane: int, seed: int, attempt: int) -> Iterator[Prompt]:
        """With the style examples and all lines first; then without the examples, and with ever fewer old lines."""
        budget = round(self.tokens_per_word * (1.6 * step.words + 5) * (1 + max(0, attempt + 1 - TRIES)))
        label = self.scenario.speakers[step.role]
        for style, start in [(True, 0), *((False, n) for n in [*range(0, len(lines), FORGOTTEN_AT_ONCE), len(lines)])]:
            messages, so_far = self._conversation(lines, start, style=style)
            if self.backend.continues:
                opening = "\n".join(filter(None, [as_text(so_far), f"{label}: {step.lead}".strip()]))
                asked: dict[str, Any] = {"opening": opening, "length": Length(step.words, step.sentences)}
            else:
                cue = self.prompt("natural_line", speaker=label, words=step.words, sentences=step.sentences)
                last = [messages.pop(), _spoken(so_far), cue] if so_far else [joined(messages.pop(), cue)]
                messages, asked = [*messages, *last], {}
            request = self.request(messages, seed=seed, lane=lane, max_tokens=budget + 20 * (not asked), **asked)
            yield Prompt(request, [message.recorded for message in messages])

    def _conversation(self, lines: list[Line], start: int, *, style: bool) -> tuple[list[Text], list[Line]]:
        """Instructions and replies in turn, and the lines since the last instruction. A new topic only adds to it."""
        examples = quoted(as_text(self.material.style_examples), "loose lines from the style references")
        styled = self.prompt("natural_style", examples=examples) if style and examples.sent else None
        messages = [joined(styled, self.prompt("natural", case=self.card()), self._instruction(self.plan[start]))]
        for index in range(start + 1, len(lines) + 1):
            earlier, step = self.plan[index - 1 : index + 1]
            if (step.part, step.ending) != (earlier.part, earlier.ending):
                messages += [_spoken(lines[start:index]), self._instruction(step)]
                start = index
        return messages, lines[start:]

    def _instruction(self, step: Step) -> Text:
        if step.ending:
            return self.prompt("natural_ending")
        topic = self.topics[step.part]
        facts = "" if self.case.description else fill(topic.facts, **self.case.fields())
        return self.prompt("natural_topic", topic=topic.title, facts=facts)


def _answer(step: Step) -> Step:
    """The step with the model's own words in place of its backchannel."""
    size = step.size
    return replace(step, lead="", words=max(size.words, SHORT_ANSWER_WORDS), sentences=size.sentences)


def _miss(step: Step, said: str) -> float:
    """How far beyond the tolerance the line's length is. A short turn must stay short, and a longer one longer."""
    given, words = len(words_of(step.lead)), len(words_of(said))
    crossed = (given + words <= SHORT_TURN_WORDS) != (given + step.words <= SHORT_TURN_WORDS)
    off = abs(words - step.words)
    return off if crossed or off > max(2, LENGTH_TOLERANCE * step.words) else 0


def _after(lead: str, said: str, *, continued: bool) -> str:
    """A server hasn't seen the lead, so after "Um," its capital goes."""
    if lead.endswith(",") and not continued and said[1:2].islower():
        said = said[0].lower() + said[1:]
    return f"{lead} {said}".strip()


def _spoken(lines: Sequence[Line]) -> Text:
    return quoted(as_text(lines), "the lines written")
