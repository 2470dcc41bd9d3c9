"""Training the ranker."""

import os
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from clinnlp.device import best_device, has_bfloat16
from clinnlp.errors import Refusal
from expansion.course import Course
from expansion.dictionary.candidates import Finder
from expansion.material import Material
from expansion.progress import Report
from expansion.ranker.calibration import calibrate
from expansion.ranker.drills import Drill, Drills
from expansion.ranker.engine import Ranker
from expansion.ranker.lessons import Lesson, Source
from expansion.ranker.network import Network
from expansion.ranker.storage import Model, load_base, save_model
from expansion.settings import TrainingSettings

CHECKPOINT_MINUTES = 5
SCALE = 20.0
MIN_HELD_OUT, MAX_HELD_OUT = 200, 2000


def train(material: Material, settings: TrainingSettings, folder: Path, report: Report) -> dict[str, Any]:
    """Write a ranker into the folder, going on from the checkpoint there if the same run was cut short."""
    torch.manual_seed(settings.seed)
    device = best_device()[0]
    network, tokens = load_base(settings.base, settings.dropout)
    finder = Finder(material.dictionary)
    substituted = Source(finder, settings.seed).add_substituted(material.snippets).lessons
    examples, notes, held_out = (
        Source(finder, settings.seed).add_labelled(texts).lessons
        for texts in (material.examples, material.notes, material.calibration)
    )
    # Examples give rare senses as much room as common ones. Calibrating on some keeps the priors from counting for
    # more than they should in a specialty clinic, where the rare sense is the usual one.
    held_out += _hold_out(examples, 80)
    held_out += _hold_out(substituted, 20) if len(held_out) < MIN_HELD_OUT else []
    if not (substituted or examples):
        raise Refusal("The training set holds none of the dictionary's abbreviations. Use the one it was made with.")
    rest = 1 - settings.example_share - settings.note_share
    sources = [(substituted, rest), (examples, settings.example_share), (notes, settings.note_share)]
    description = material.described(settings) | {
        "texts": {"wsrs": len(substituted), "examples": len(examples), "notes": len(notes), "held_out": len(held_out)},
    }
    drills = Drills(sources, material.dictionary, tokens, settings.batch_size, settings.seed)
    course = Course(folder, description, settings.steps, CHECKPOINT_MINUTES, report)
    spelling, unlisted = _fit(network.to(device), drills, settings, course)

    description |= {"steps": course.step, "curve": course.curve}
    model = Model(network, tokens, description)
    trained = {"similarity": SCALE, "prior": 1.0, "spelling": spelling, "unlisted": unlisted}
    description["weights"] = calibrate(Ranker(model, device, "float32"), held_out, trained)
    save_model(folder, model)
    return description


def _hold_out(lessons: list[Lesson], one_in: int) -> list[Lesson]:
    places = slice(one_in - 1, one_in * MAX_HELD_OUT, one_in)
    taken = lessons[places]
    del lessons[places]
    return taken


def _fit(network: Network, drills: Drills, settings: TrainingSettings, course: Course) -> list[float]:
    """Returns the weights of a fitting spelling and of the unlisted option."""
    device = next(network.parameters()).device.type
    weights = torch.tensor([1.0, 5.0], device=device, requires_grad=True)
    groups = [{"params": network.parameters()}, {"params": [weights], "lr": 0.01, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.05 * settings.steps), 1 - step / settings.steps)
    )
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if saved := course.restore():
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        weights.data = saved["weights"].to(device)

    def state() -> dict[str, Any]:
        return {name: part.state_dict() for name, part in parts.items()} | {"weights": weights.data}

    # A GPU waits for its batches unless several processes make them.
    workers = min(4, (os.cpu_count() or 1) - 1) if device == "cuda" else 0
    loader = torch.utils.data.DataLoader(drills, None, sampler=range(course.step, settings.steps), num_workers=workers)
    course.start()
    for drill in loader:
        with torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device)):
            contexts, senses = network(drill.texts.to(device)), network(drill.senses.to(device))
        loss = _loss(contexts @ senses.T, drill, weights, settings.contrast)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        course.passed(loss.item(), device, state)
    return weights.tolist()


def _loss(cosines: torch.Tensor, drill: Drill, weights: torch.Tensor, contrast: float) -> torch.Tensor:
    options, log_shares, spelling, answers, truths = (tensor.to(cosines.device) for tensor in drill[2:])
    similarity = SCALE * cosines  # [questions, senses]
    # Each sense's share of the answers in its source is added here and not in use, where the dictionary's prior takes
    # its place. So the encoder learns the evidence of the context, not how common a sense is in the corpus.
    listed = similarity.gather(1, options) + log_shares  # [questions, options]
    logits = torch.cat([listed, weights[1].expand(len(answers), 1)], dim=1) + weights[0] * spelling
    losses = cross_entropy(logits, answers, reduction="none") + contrast * cross_entropy(
        similarity, truths, reduction="none"
    )
    # Real choices count for more than abbreviations with one sense.
    importance = torch.where(log_shares.isfinite().sum(1) > 1, 1.0, 0.3)
    return (losses * importance).sum() / importance.sum()
