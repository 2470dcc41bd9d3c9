"""A transformers model on this machine. Only workers and commands import this."""

import gc
import math
import re
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

import psutil
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoModelForCausalLM, AutoTokenizer

from clinnlp.device import best_device, use_onednn
from clinnlp.errors import Refusal
from generation.backends.batching import Batch
from generation.backends.requests import Completion, Request, as_chat
from generation.backends.sampling import Vocabulary
from generation.backends.separate import best_cache

# For a model that states none.
DEFAULT_CONTEXT = 2048
# Of the free memory, what attention caches may take.
CACHE_SHARE = 0.5
PROBE = "How have you been since we last spoke, and are you still taking all of the tablets?"
REMEDY = (
    "Check the name or folder, and that this machine can reach huggingface.co. A gated model needs HF_TOKEN. "
    "Only text-generation models with safetensors weights and no code of their own are loaded."
)


class LocalModel:
    continues = True

    def __init__(self, name: str) -> None:
        self.name = name
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise Refusal(f"There is no folder {name} on the machine that runs the model. Give its full path.")
        self.device, dtype = best_device()
        transformers.logging.set_verbosity_error()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._control = re.compile("|".join(map(re.escape, self.tokenizer.all_special_tokens)) or "(?!)")
            self._tokens((PROBE, PROBE, PROBE), "")  # a chat template is a program, and may refuse
            model = AutoModelForCausalLM.from_pretrained(
                name, dtype=dtype, use_safetensors=True, trust_remote_code=False
            )
            self.model = model.to(self.device).eval()
        except torch.OutOfMemoryError:
            raise Refusal(f"{name} does not fit in this device's memory. Choose a smaller model.") from None
        except Exception as error:  # the hub, safetensors and each architecture raise their own
            cause = str(error).strip().partition("\n")[0][:300]
            raise Refusal(f"{name} could not be loaded: {cause} {REMEDY}") from None
        self.provenance = {
            "model": Path(name).name if Path(name).is_dir() else name,  # a path may name its owner
            "revision": _revision(name),
            "device": self.device,
            "dtype": str(dtype).removeprefix("torch."),
            "transformers": transformers.__version__,
        }

        use_onednn(self.model)
        limits = [
            getattr(self.model.config.get_text_config(), "max_position_embeddings", None),
            self.tokenizer.model_max_length,
        ]
        self.context = next((limit for limit in limits if limit and limit < 10**9), DEFAULT_CONTEXT)
        self._vocabulary = Vocabulary(self.tokenizer, self.model)
        self._cache = best_cache(self.model, self.tokenizer.encode(PROBE))
        self._encode = lru_cache(maxsize=64)(self._tokens)
        self.reset()

    @property
    def width(self) -> int:
        return self.batch.dialogues

    def count(self, text: str) -> int:
        return len(self.tokenizer.encode(text, add_special_tokens=False))

    def size(self, request: Request) -> int:
        return len(self.prompt(request))

    def prompt(self, request: Request) -> list[int]:
        return self._encode(request.messages, request.opening)

    def submit(self, request: Request) -> None:
        self.batch.add(request, self.prompt(request))

    def collect(self) -> list[tuple[Request, Completion]]:
        return self.batch.step()

    def release(self, dialogue: Hashable) -> None:
        self.batch.release(dialogue)

    def reset(self) -> None:
        # CUDA reports that its memory is full. Main memory doesn't: the system swaps, or kills the worker.
        limit = math.inf if self.device == "cuda" else CACHE_SHARE * psutil.virtual_memory().available
        self.batch = Batch(self._cache(self.model), self._vocabulary, limit)
        self._encode.cache_clear()

    def _tokens(self, messages: tuple[str, ...], opening: str) -> list[int]:
        # A transcript or a case that spells out a control token must not act as one.
        messages, opening = tuple(self._control.sub(" ", text) for text in messages), self._control.sub(" ", opening)
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode("\n\n".join([*messages, opening]))
        start = self.tokenizer.apply_chat_template(
            as_chat(messages), tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self.tokenizer.encode(start + opening, add_special_tokens=False)


def _revision(name: str) -> str | None:
    """The commit that was loaded, after which the hub's cache names its folder. A local folder has none."""
    config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


_loaded: dict[str, LocalModel] = {}


def load_model(name: str) -> LocalModel:
    """The model stays loaded between jobs, and makes way before another is loaded."""
    if name not in _loaded:
        _loaded.clear()
        gc.collect()
        _loaded[name] = LocalModel(name)
    return _loaded[name]
