"""Training batches. Each lesson is altered afresh, towards the many ways in which notes are written and stored."""

import random
from collections.abc import Sequence
from itertools import accumulate
from math import log
from typing import NamedTuple

import numpy as np
import torch

from clinnlp.language import everyday_words
from expansion.dictionary.senses import Dictionary, spelling_fits
from expansion.ranker.lessons import Choice, Lesson, Piece
from expansion.ranker.network import Batch, pack
from expansion.ranker.tokens import ORDINARY, Encoded, Tokens, has_both_cases, meaning
from expansion.wsrs import LongForms

# How often an abbreviation is swapped for one that doesn't fit, to teach that the right sense may be unlisted.
MISFITS = 0.03
# How often a lesson brings in one of the abbreviations with a single sense, most of which no lesson holds.
STRANGERS = 0.25
MAX_PIECES = 180
# What de-identification leaves of a number.
MASKS = [Piece(mask) for mask in ("", "#", "N", "X")]


class Drill(NamedTuple):
    # With a mark for each question, and for each distinct sense.
    texts: Batch
    senses: Batch
    # [questions, options], indices of senses; then the same shape, with -inf where there is no option.
    options: torch.Tensor
    log_shares: torch.Tensor
    # [questions, options + 1], the last being "unlisted".
    spelling: torch.Tensor
    # [questions]: the right option, and the sense that fits the context, listed or not.
    answers: torch.Tensor
    truths: torch.Tensor


class Drills(torch.utils.data.Dataset):
    """Drill n depends on the seed and n alone, so training can resume, with any number of loader processes."""

    def __init__(
        self,
        sources: Sequence[tuple[list[Lesson], float]],
        dictionary: Dictionary,
        tokens: Tokens,
        size: int,
        seed: int,
    ) -> None:
        self.sources, self.weights = zip(*(source for source in sources if source[0]), strict=True)
        self.tokens, self.size, self.seed = tokens, size, seed
        self.everyday, self.long_forms = everyday_words(dictionary.language), LongForms(dictionary)
        singles = [senses for senses in dictionary.entries.values() if len(senses) == 1 and senses[0].expansion]
        self.strangers = [Piece(s[0].abbreviation, Choice(s, [meaning(s[0])], [1])) for s in singles]

    def __getitem__(self, number: int) -> Drill:
        chance = random.Random(f"{self.seed}/{number}")
        windows: list[Encoded] = []
        questions: list[tuple[Choice, int, str, list[bool]]] = []
        for lessons in chance.choices(self.sources, self.weights, k=self.size):
            lesson = self._altered(self._joined(lessons, chance), chance)
            truths = [piece.choice.meanings[piece.answer] for piece in lesson if piece.choice]
            lesson = [self._misfit(piece, lessons, chance) if piece.choice else piece for piece in lesson]
            lesson = _recased(lesson, chance)
            text, starts = "".join(p.text for p in lesson), accumulate((len(p.text) for p in lesson), initial=0)
            asked = [(start, piece, piece.choice) for start, piece in zip(starts, lesson, strict=False) if piece.choice]
            windows += self.tokens.windows(text, [start for start, _, _ in asked])
            cased = has_both_cases(text)
            for (_, piece, choice), truth in zip(asked, truths, strict=True):
                fits = [cased and spelling_fits(piece.text, sense) for sense in choice.senses]
                questions.append((choice, piece.answer, truth, fits))
        return self._drill(windows, questions)

    def _drill(self, windows: list[Encoded], questions: list[tuple[Choice, int, str, list[bool]]]) -> Drill:
        width = max(len(choice.senses) for choice, *_ in questions)
        senses: dict[str, int] = {}
        options = np.zeros((len(questions), width), np.int64)
        log_shares = np.full((len(questions), width), -np.inf, np.float32)
        spelling = np.zeros((len(questions), width + 1), np.float32)
        for row, (choice, _, _, fits) in enumerate(questions):
            count, total = len(fits), sum(choice.counts) + len(fits) / 2
            options[row, :count] = [senses.setdefault(text, len(senses)) for text in choice.meanings]
            log_shares[row, :count] = [log((times + 0.5) / total) for times in choice.counts]
            spelling[row, :count], spelling[row, width] = fits, any(fits)
        answers = [answer % (width + 1) for _, answer, _, _ in questions]
        truths = [senses.setdefault(truth, len(senses)) for _, _, truth, _ in questions]
        batches = pack(windows), pack([self.tokens.sense(text) for text in senses])
        return Drill(*batches, *map(torch.as_tensor, (options, log_shares, spelling, answers, truths)))

    def _joined(self, lessons: list[Lesson], chance: random.Random) -> Lesson:
        """Notes jump from one subject to the next, so some lessons get unrelated neighbours."""
        lesson = chance.choice(lessons)
        while len(lesson) < MAX_PIECES and chance.random() < 0.3:
            lesson = [*lesson, *map(Piece, chance.choice(["\n", "\n", ". ", ", ", " "])), *chance.choice(lessons)]
        reach = chance.randint(8, 20) if chance.random() < 0.25 else MAX_PIECES // 2
        centre = chance.choice([index for index, piece in enumerate(lesson) if piece.choice])
        lesson = lesson[max(0, centre - reach) : centre + reach + 1]
        if self.strangers and chance.random() < STRANGERS:
            place = chance.choice([0, *(index for index, piece in enumerate(lesson) if piece.text.isspace())])
            lesson[place:place] = [Piece(" "), chance.choice(self.strangers), Piece(" ")]
        return lesson

    def _altered(self, lesson: Lesson, chance: random.Random) -> Lesson:
        """Write some abbreviations out, shorten some words, and drop words, punctuation or numbers."""
        writing_out, shortening = chance.choice([0, 0.3, 0.6, 0.9]), chance.choice([0, 0, 0.3, 0.7])
        dropping, terse, bare = chance.choice([0, 0, 0.1]), chance.random() < 0.2, chance.random() < 0.2
        mask = chance.choice([*MASKS, None]) if bare else None
        ambiguous = [piece for piece in lesson if piece.choice and piece.written_out and len(piece.choice.senses) > 1]
        spared = chance.choice(ambiguous or [piece for piece in lesson if piece.choice])
        altered = []
        for piece in lesson:
            text = piece.text
            if piece.choice:
                is_everyday = piece.written_out in self.everyday  # few people abbreviate these
                if piece is not spared and piece.written_out and chance.random() < max(writing_out, 0.7 * is_everyday):
                    piece = Piece(piece.written_out)
            elif text.isalpha():
                if chance.random() < (0.7 if terse and text.lower() in self.everyday else dropping):
                    continue
                if len(text) > 4 and chance.random() < shortening and (senses := self.long_forms.of(text)):
                    piece = Piece(chance.choice(senses).abbreviation)
            elif text.isdigit():
                piece = mask or piece
            elif bare and not text.isalnum():
                piece = Piece(" ")
            altered.append(piece)
        return altered

    def _misfit(self, piece: Piece, lessons: list[Lesson], chance: random.Random) -> Piece:
        assert piece.choice
        truth = piece.choice.meanings[piece.answer]
        if truth == ORDINARY or chance.random() >= MISFITS:
            return piece
        other = chance.choice([other for other in chance.choice(lessons) if other.choice])
        assert other.choice
        return piece if {truth, ORDINARY} & {*other.choice.meanings} else other._replace(answer=-1)


def _recased(lesson: Lesson, chance: random.Random) -> Lesson:
    style = chance.random()
    if style < 0.33:
        change = str.lower if style < 0.3 else str.upper
        return [
            piece if not piece.choice and piece in MASKS else piece._replace(text=change(piece.text))
            for piece in lesson
        ]
    changes = [str.lower, str.lower, str.capitalize]
    return [
        piece._replace(text=chance.choice(changes)(piece.text)) if piece.choice and chance.random() < 0.1 else piece
        for piece in lesson
    ]
