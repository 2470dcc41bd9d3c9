"""A transformers model on this machine. Only workers and commands import this."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoModelForCausalLM, AutoTokenizer

from clinnlp.device import best_device
from clinnlp.errors import Refusal
from generation.recipe import Completion

REMEDY = (
    "Check the name or folder, and that this machine can reach huggingface.co. A gated model needs HF_TOKEN. "
    "Only text-generation models with safetensors weights and no code of their own are loaded."
)


class LocalModel:
    def __init__(self, name: str) -> None:
        self.name = name
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise Refusal(f"There is no folder {name} on the machine that runs the model. Give its full path.")
        self.device, dtype = best_device()
        transformers.logging.set_verbosity_error()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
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

    def complete(
        self, prompt: str, *, opening: str, seed: int, stop: Callable[[str], bool], **sampling: Any
    ) -> Completion:
        """Continue a reply that starts with `opening`, until the model ends it or `stop` has seen enough."""
        if is_chat := bool(self.tokenizer.chat_template):
            message = {"role": "user", "content": prompt}
            start = self.tokenizer.apply_chat_template(
                [message], tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        else:
            start = f"{prompt}\n\n"
        inputs = self.tokenizer(start + opening, return_tensors="pt", add_special_tokens=not is_chat).to(self.device)
        length, budget = inputs["input_ids"].shape[1], sampling["max_new_tokens"]
        context = getattr(self.model.config, "max_position_embeddings", length + budget)
        if length + budget > context:
            raise Refusal(
                f"{self.name} takes {context:,} tokens, and this needs {length + budget:,}. Ask for fewer turns."
            )

        def written(tokens: Any) -> str:
            return self.tokenizer.decode(tokens[0, length:], skip_special_tokens=True)

        def finished(tokens: Any, scores: Any, **_: Any) -> Any:
            return torch.tensor([stop(written(tokens))], device=tokens.device)

        torch.manual_seed(seed)
        try:
            with torch.inference_mode():
                tokens = self.model.generate(**inputs, do_sample=True, stopping_criteria=[finished], **sampling)
        except torch.OutOfMemoryError:
            raise Refusal("The device ran out of memory. Ask for fewer turns, or choose a smaller model.") from None
        return Completion(written(tokens), cut_off=tokens.shape[1] - length >= budget)


def _revision(name: str) -> str | None:
    """The commit that was loaded, after which the hub's cache names its folder. A local folder has none."""
    config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


_loaded: dict[str, LocalModel] = {}


def load_model(name: str) -> LocalModel:
    """The model stays loaded between jobs, and makes way before another is loaded."""
    if name not in _loaded:
        _loaded.clear()
        _loaded[name] = LocalModel(name)
    return _loaded[name]
