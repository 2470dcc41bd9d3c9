"""Fine-tuning T5 to write a WSRS snippet's original, as Rajkomar et al. (2022) did."""

import time
from pathlib import Path
from typing import Any

import torch

from clinnlp.device import best_device, has_bfloat16
from clinnlp.errors import Refusal
from expansion.course import Course
from expansion.material import Material
from expansion.progress import Report
from expansion.settings import FineTuningSettings
from expansion.t5.batches import IGNORED, Batches, Example, parts
from expansion.t5.storage import load_model, save_model
from expansion.t5.tokens import Tokens

# Tokens in one pass. It is halved whenever a GPU runs out of memory.
PASS_TOKENS = {"cpu": 1024, "mps": 2048, "cuda": 16_384}


class FineTuning:
    def __init__(self, material: Material, settings: FineTuningSettings, folder: Path, report: Report) -> None:
        """Loads the base model, and the checkpoint in the folder if this run was cut short."""
        self.settings, self.folder, self.device = settings, folder, best_device()[0]
        self.model = load_model(settings.base, dropout_rate=settings.dropout)
        lower_case = material.summary["settings"]["lower_case"]
        tokens = Tokens(self.model.tokenizer, lower_case)
        self.batches = Batches(material.snippets, tokens, settings.batch_size, settings.seed)
        self.model.description = material.described(settings) | {
            "lower_case": lower_case,
            "texts": {"wsrs": len(self.batches.pairs)},
        }
        self.network, self.budget = self.model.network.to(self.device).train(), PASS_TOKENS[self.device]
        self.optimiser = self._new_optimiser()
        run = self.model.description
        self.course = Course(folder, run, settings.steps, settings.checkpoint_minutes, report, settings.hours)
        if saved := self.course.restore():
            self.network.load_state_dict(saved["network"])
            self.optimiser.load_state_dict(saved["optimiser"])

    def estimate(self) -> dict[str, Any]:
        """How long the rest will take, from a step that changes nothing. The first of two warms the device up."""
        examples, idle, course = self.batches.typical(), self._new_optimiser(), self.course
        for _ in range(2):
            started = time.monotonic()
            self._learn(examples, idle, 0.0)
            each = time.monotonic() - started
        seconds = each * (self.settings.steps - course.step)
        if self.settings.hours:
            seconds = min(seconds, 3600 * self.settings.hours - course.seconds)
        return {"seconds": round(seconds), "seconds_per_step": round(each, 3), "device": self.device}

    def run(self) -> dict[str, Any]:
        settings, course = self.settings, self.course
        course.start()
        while course.share_done < 1:
            torch.manual_seed(settings.seed * 2**24 + course.step)
            share = min((course.step + 1) / max(settings.warmup_steps, 1), 1 - course.share_done * settings.decay)
            loss = self._learn(self.batches.at(course.step), self.optimiser, share * settings.learning_rate)
            course.passed(loss, self.device, self._state)
        self.model.description = self.model.description | {"steps": course.step, "curve": course.curve}
        save_model(self.folder, self.model)
        return self.model.description

    def _learn(self, examples: list[Example], optimiser: Any, rate: float) -> float:
        while (loss := self._gradients(examples)) is None:
            if self.budget < 64:
                raise Refusal(f"{self.settings.base} is too large to train on this device. Choose a smaller model.")
            self.budget //= 2
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        return loss

    def _gradients(self, examples: list[Example]) -> float | None:
        """The mean loss per target token, or None if the memory ran out."""
        self.network.zero_grad()
        total, loss = sum(len(target) for _, target in examples), 0.0
        try:
            for part in parts(examples, self.budget):
                # T5 overflows in float16, so a device without bfloat16 trains in float32.
                with torch.autocast(self.device, torch.bfloat16, enabled=has_bfloat16(self.device)):
                    mean = self.network(**{k: t.to(self.device) for k, t in part.items()}, use_cache=False).loss
                share = mean * int((part["labels"] != IGNORED).sum()) / total
                share.backward()
                loss += share.item()
        except torch.OutOfMemoryError:
            return None
        return loss

    def _new_optimiser(self) -> Any:
        """As in T5's own code, an update is scaled by the size of the weights that it changes."""
        return torch.optim.Adafactor(self.network.parameters(), self.settings.learning_rate, beta2_decay=-0.8)

    def _state(self) -> dict[str, Any]:
        return {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
