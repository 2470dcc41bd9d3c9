"""Choosing the device and precision that a model runs in."""

import torch


def best_device() -> tuple[str, torch.dtype]:
    """CUDA, else Apple's MPS, else the CPU, each with the narrowest float that it runs well."""
    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    return "cpu", torch.float32
