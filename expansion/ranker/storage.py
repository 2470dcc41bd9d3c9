"""A ranker's folder, and the pretrained encoder that training starts from."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, load_file, save
from tokenizers import Tokenizer

from clinnlp.errors import Refusal
from expansion.ranker.network import Network, Size
from expansion.ranker.tokens import MAX_TOKENS, SHAPES, Tokens

FORMAT = 1
WEIGHTS, TOKENIZER, DESCRIPTION = "weights.safetensors", "tokenizer.json", "ranker.json"
BERT_NAMES = {
    "embeddings.word_embeddings": "tokens",
    "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "shapes",
    "embeddings.LayerNorm": "norm",
    "encoder.layer": "layers",
    "attention.output.dense": "attention_out",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "up",
    "output.dense": "down",
    "output.LayerNorm": "norm",
}


@dataclass
class Model:
    network: Network
    tokens: Tokens
    # "language", the "weights" of the evidence for a sense, and how the model was trained.
    description: dict[str, Any]


def save_model(folder: Path, model: Model) -> None:
    """Matrices are stored as int8, with a scale for each row."""
    tensors = {}
    for name, tensor in model.network.state_dict().items():
        tensors[name] = tensor = tensor.float().cpu()
        if tensor.dim() == 2:
            tensors[f"{name}.scale"] = scale = tensor.abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
            tensors[name] = (tensor / scale).round().to(torch.int8)
    (folder / WEIGHTS).write_bytes(save(tensors))
    (folder / TOKENIZER).write_text(model.tokens.tokenizer.to_str(), "utf-8")
    description = model.description | {"format": FORMAT, "size": asdict(model.network.size)}
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n", "utf-8")


def load_model(folder: Path, dropout: float = 0) -> Model:
    try:
        description = json.loads((folder / DESCRIPTION).read_text("utf-8"))
        if description["format"] > FORMAT:
            raise Refusal(f"The ranker in {folder.name} was made by a later release of clinnlp. Upgrade.")
        weights = (folder / WEIGHTS).read_bytes()
        stored = load(weights)
        state = {name: t * stored.get(f"{name}.scale", 1) for name, t in stored.items() if not name.endswith(".scale")}
        network = Network(Size(**description["size"]), dropout)
        network.load_state_dict(state, assign=True)
        tokens = Tokens(Tokenizer.from_str((folder / TOKENIZER).read_text("utf-8")))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError):
        raise Refusal(f"{folder} holds no complete ranker. Give a folder that clinnlp train wrote.") from None
    return Model(network.eval(), tokens, description | {"revision": hashlib.sha256(weights).hexdigest()[:12]})


def load_base(name: str, dropout: float) -> tuple[Network, Tokens]:
    """A BERT-type encoder from the Hugging Face hub or a folder; or a ranker's folder, to train it further."""
    if Path(name, DESCRIPTION).is_file():
        model = load_model(Path(name), dropout)
        return model.network.train(), model.tokens
    from huggingface_hub import hf_hub_download

    try:
        config, weights, tokenizer = (
            Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file))
            for file in ("config.json", "model.safetensors", TOKENIZER)
        )
        shape = json.loads(config.read_text("utf-8"))
        if shape["model_type"] != "bert":
            raise ValueError(f"its type is {shape['model_type']}.")
        sizes = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
        network = Network(Size(*(shape[size] for size in sizes)), dropout)
        state = _from_bert(load_file(weights))
        network.load_state_dict({name: state[name] for name in network.state_dict()})
        return network, Tokens(Tokenizer.from_file(str(tokenizer)))
    except Exception as error:  # the hub, safetensors and tokenizers each raise their own
        cause = str(error).strip().partition("\n")[0][:300]
        raise Refusal(
            f"{name} could not be loaded: {cause} Training needs a BERT-type encoder with safetensors weights and a "
            "tokenizer.json, in a folder or on huggingface.co."
        ) from None


def _from_bert(bert: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    names = re.compile("|".join(map(re.escape, BERT_NAMES)))
    state = {}
    for name, tensor in bert.items():
        name = name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
        state[names.sub(lambda old: BERT_NAMES[old[0]], name)] = tensor
    for name in [name for name in state if ".query." in name]:
        parts = [state[name.replace("query", part)] for part in ("query", "key", "value")]
        state[name.replace("attention.self.query", "attention_in")] = torch.cat(parts)
    state["positions.weight"] = state["positions.weight"][:MAX_TOKENS]
    state["shapes.weight"] = state["shapes.weight"][:1].repeat(SHAPES, 1)  # at first, case makes no difference
    return state
