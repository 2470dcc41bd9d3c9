"""Choosing the device and precision that a model runs in."""

from functools import partial

import torch


def best_device() -> tuple[str, torch.dtype]:
    """CUDA, else Apple's MPS, else the CPU, each with the narrowest float that it runs well."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    return "cpu", torch.float32


def has_bfloat16(device: str) -> bool:
    """Natively: where it is emulated, it is slower than float32."""
    return fastest_cpu_precision() == "bfloat16" if device == "cpu" else best_device()[1] == torch.bfloat16


def fastest_cpu_precision() -> str:
    """For a small encoder: bfloat16 where it is native, else int8 on x86, which costs it a little accuracy."""
    if torch.cpu._is_avx512_bf16_supported():
        return "bfloat16"
    return "int8" if torch.cpu._is_avx2_supported() else "float32"


def use_onednn(model: torch.nn.Module) -> None:
    """On x86, run a float32 model's linear layers through oneDNN, for inference only.

    torch gives them to MKL, which takes twice as long over a few dozen rows on an AMD processor.
    """
    if torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
                layer.forward = partial(_linear, weight=layer.weight, bias=layer.bias)


def _linear(rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
