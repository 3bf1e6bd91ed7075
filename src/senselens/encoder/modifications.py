"""How a loaded model differs from the one that its configuration and weights describe.

Hooks, adapters, prompts, pruning and quantisation all change what a model computes. Each
difference is described by its content, so that the descriptions can go into a fingerprint.
"""

import copy
import inspect
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType
from typing import Any

import numpy as np
import torch
import xxhash
from torch.nn.modules import module as every_module

_SCALARS = (bool, int, float, str, bytes, type(None))
_LIBRARIES = ("torch.", "transformers.")
_NOT_ARITHMETIC = ("training", "gradient_checkpointing", "name_or_path", "p", "num_labels")
_DEEPEST = 6


def modifications(model: torch.nn.Module, base: Any) -> list[str]:
    """Empty for a model as transformers builds it. `base` is the part that gives the states."""
    hooks = [*every_module._global_forward_pre_hooks.values()]
    hooks += every_module._global_forward_hooks.values()
    found = [f"global hook {_described(hook)}" for hook in hooks if not _only_counts(hook)]
    inside = set(base.modules())
    for name, module in model.named_modules():
        hooks = [*module._forward_pre_hooks.values(), *module._forward_hooks.values()]
        found += [f"{name} hook {_described(h)}" for h in hooks if not collects_states(h)]
        if "forward" in vars(module):
            found.append(f"{name} forward {_described(module.forward)}")
        is_on_the_way = module in inside or any(each is base for each in module.modules())
        if is_on_the_way and not _is_from_library(type(module)):
            found.append(f"{name} {_described(type(module).forward)} {_settings(module)}")
    found += _structure(base)
    if found:  # an adapter's or a prompt's weights may lie outside the base, and masks in buffers
        tensors = [*model.named_parameters(), *model.named_buffers()]
        found += [f"{name} {_described(tensor)}" for name, tensor in tensors]
    return found


def collects_states(hook: Any) -> bool:
    """transformers leaves such hooks on a model that was once asked for its hidden states."""
    return getattr(hook, "__module__", None) == "transformers.utils.output_capturing"


def content(tensor: torch.Tensor) -> memoryview:
    """A tensor's bytes, whatever its type and device."""
    tensor = tensor.detach()
    if tensor.is_meta:  # offloaded to disk
        return memoryview(b"")
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    return tensor.to_dense().cpu().reshape(-1).contiguous().view(torch.uint8).numpy().data


def _only_counts(hook: Any) -> bool:
    """torch's own profilers track modules with global hooks."""
    return str(getattr(hook, "__module__", "")).startswith("torch.utils.")


def _is_from_library(kind: Any) -> bool:
    code = inspect.unwrap(kind.forward)
    return kind.__module__.startswith(_LIBRARIES) and code.__module__.startswith(_LIBRARIES)


def _structure(base: Any) -> Iterator[str]:
    """The modules that differ from those of a fresh, empty model of the same configuration."""
    try:
        with torch.device("meta"), torch.random.fork_rng(devices=[]):
            stock = dict(type(base)(copy.deepcopy(base.config)).named_modules())
    except Exception:  # a class of the user's own may need other arguments
        yield f"built as {type(base).__name__}"
        return
    own = dict(base.named_modules())
    for name in sorted(own.keys() | stock.keys()):
        if name.partition(".")[0] == "pooler":  # heads leave it out, and no state passes it
            continue
        module, fresh = own.get(name), stock.get(name)
        if module is None or fresh is None or type(module) is not type(fresh):
            yield f"{name} is {type(module).__name__} {module and _settings(module)}"
        elif any(_settings(module).get(key) != value for key, value in _settings(fresh).items()):
            yield f"{name} has {_settings(module)}"


def _settings(module: torch.nn.Module) -> dict[str, Any]:
    """A module's own numbers and switches, and the kinds and shapes of its parameters."""
    values = {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_") and name not in _NOT_ARITHMETIC
    }
    plain = {name: repr(value) for name, value in values.items() if _is_plain(value)}
    return plain | {
        name: (type(each).__name__, each.is_floating_point(), *each.shape)
        for name, each in module.named_parameters(recurse=False)
    }


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, value.values()))
    return isinstance(value, _SCALARS)


def _described(value: Any, depth: int = 0) -> str:
    """A hash of a function's code with the values that it refers to, or of any such value."""
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, torch.Tensor):
        return xxhash.xxh3_64_hexdigest(content(value))
    if isinstance(value, np.ndarray):
        return xxhash.xxh3_64_hexdigest(value.tobytes())
    parts = _parts(value) if depth < _DEEPEST else []
    described = [type(value).__name__, *(_described(part, depth + 1) for part in parts)]
    return xxhash.xxh3_64_hexdigest(" ".join(described).encode())


def _parts(value: Any) -> list[Any]:
    if isinstance(value, torch.nn.Module):
        is_whole_model = hasattr(value, "config")  # its weights are hashed once, elsewhere
        return [] if is_whole_model else [str(_settings(value)), *value.state_dict().values()]
    if isinstance(value, Mapping):
        return [part for item in value.items() for part in item]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value):
        return _function_parts(value)
    if inspect.ismodule(value) or inspect.isclass(value):
        return [value.__name__]
    return [type(value).__call__ if callable(value) else None, getattr(value, "__dict__", None)]


def _function_parts(function: Any) -> list[Any]:
    if str(function.__module__).startswith(_LIBRARIES):
        return [function.__qualname__]
    used = inspect.getclosurevars(function)
    defaults = function.__defaults__, function.__kwdefaults__
    return [function.__code__, *defaults, *used.nonlocals.values(), *used.globals.values()]
