"""Pick the device and the precision."""

import torch

from senselens.encoder.int8 import products
from senselens.errors import InputError, first_line
from senselens.progress import notice

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def pick_device(name: str) -> torch.device:
    """The named device, or for `auto` the fastest one that works."""
    gpus = torch.cuda.device_count()
    present = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    present += [f"cuda:{index}" for index in range(gpus)]
    if name == "auto":
        if fault := _fault(present[0]):
            notice(
                f"torch cannot use this machine's GPU ({fault}), so the processor does the work."
            )
        return torch.device("cpu" if fault else present[0])
    if name.replace("mps:0", "mps") not in present:
        raise InputError(f"This machine has no device {name!r}; choose from {', '.join(present)}.")
    if fault := _fault(name):
        raise InputError(f"torch cannot use {name} ({fault}); use `device='cpu'`.")
    return torch.device(name)


def _fault(name: str) -> str | None:
    """torch counts a GPU even if the driver is too old, or if it has no kernels for the card."""
    try:
        torch.ones(2, device=name).sum().item()
    except (RuntimeError, AssertionError) as error:
        return first_line(error)
    return None


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an error class of its own."""
    signs = ("out of memory", "can't allocate memory", "invalid buffer size", "alloc_failed")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    )


def pick_precision(name: str, device: torch.device, *, suits_int8: bool = False) -> str:
    """For `auto`, int8 if the model is known to keep its accuracy and the processor is exact."""
    if name != "auto":
        return name
    if suits_int8 and device.type == "cpu" and products.is_native():
        return "int8"
    return float_precision(device)


def float_precision(device: torch.device) -> str:
    """16 bits where the hardware multiplies them natively."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"
    has_bf16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bf16" if has_bf16 and torch.ops.mkldnn._is_mkldnn_bf16_supported() else "fp32"


def batch_tokens(device: torch.device) -> int:
    """Tokens a batch: what stays in a processor's cache, or what keeps a GPU busy."""
    return {"cuda": 65_536, "mps": 8192}.get(device.type, 512 * min(torch.get_num_threads(), 4))
