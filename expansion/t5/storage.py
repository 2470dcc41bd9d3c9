"""A T5 model's folder: a transformers checkpoint, with a description beside it if it was fine-tuned here."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from clinnlp.errors import Refusal

FORMAT = 1
DESCRIPTION = "t5.json"
# Flan-T5, T5 1.1 and ByT5 are of the type t5.
FAMILY = ("t5", "mt5", "umt5", "longt5")


@dataclass
class Model:
    network: Any
    tokenizer: Any
    # "language", "lower_case", and how it was trained. Empty for a checkpoint from elsewhere.
    description: dict[str, Any]


def load_model(name: str, dtype: Any = torch.float32, **config: Any) -> Model:
    """From the Hugging Face hub or a folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        described = Path(name, DESCRIPTION)
        description = json.loads(described.read_text("utf-8")) if described.is_file() else {}
        if description.get("format", FORMAT) > FORMAT:
            raise ValueError("it was made by a later release of clinnlp. Upgrade.")
        if (kind := AutoConfig.from_pretrained(name, trust_remote_code=False).model_type) not in FAMILY:
            raise ValueError(f"its type is {kind}.")
        network = AutoModelForSeq2SeqLM.from_pretrained(
            name, dtype=dtype, use_safetensors=True, trust_remote_code=False, **config
        )
        return Model(network, AutoTokenizer.from_pretrained(name, trust_remote_code=False), description)
    except Exception as error:  # the hub, safetensors and tokenizers each raise their own
        cause = str(error).strip().partition("\n")[0][:300]
        raise Refusal(
            f"{name} could not be loaded: {cause} It must be a model of the T5 family with safetensors weights and "
            "its tokenizer, in a folder or on huggingface.co."
        ) from None


def save_model(folder: Path, model: Model) -> None:
    model.network.save_pretrained(folder)
    model.tokenizer.save_pretrained(folder)
    (folder / DESCRIPTION).write_text(json.dumps(model.description | {"format": FORMAT}, indent=2) + "\n", "utf-8")


def revision(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as weights:
            digest.update(hashlib.file_digest(weights, "sha256").digest())
    return digest.hexdigest()[:12]
