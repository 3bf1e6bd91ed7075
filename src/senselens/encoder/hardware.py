"""Pick the device and the precision."""

import torch

from senselens.errors import InputError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def pick_device(name: str) -> torch.device:
    """The named device, or the fastest one for `auto`."""
    gpus = torch.cuda.device_count()
    present = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    present += [f"cuda:{index}" for index in range(gpus)]
    if name == "auto":
        return torch.device(present[0])
    if name.replace("mps:0", "mps") not in present:
        raise InputError(f"This machine has no device {name!r}; choose from {', '.join(present)}.")
    return torch.device(name)


def pick_precision(name: str, device: torch.device) -> str:
    """The named precision, or for `auto` 16 bits where the hardware multiplies them natively."""
    if name != "auto":
        return name
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"
    return "bf16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "fp32"


def batch_tokens(device: torch.device) -> int:
    """Tokens a batch: what stays in a processor's cache, or what keeps a GPU busy."""
    return {"cuda": 65_536, "mps": 8192}.get(device.type, 2048)
