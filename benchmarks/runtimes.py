"""The model exported to the fastest general runtimes, and given every advantage that we know.

Batches hold texts of one length, so they need no mask, and the graph ends at the last layer wanted.
"""

import os
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import local

import numpy as np
import torch
from transformers import AutoTokenizer

from benchmarks.baselines import Embed, cut_model
from senselens.settings import DEFAULT_MODEL
from senselens.text.uses import Use

# Both runtimes report their use to their makers unless told not to, before they are imported.
os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1"}

_BATCH_TOKENS = 512
Run = Callable[[np.ndarray], np.ndarray]
"""Token ids (texts, tokens) to the mean of the layers' states (texts, tokens, width)."""


def openvino(layers: Sequence[int], *, model: str = DEFAULT_MODEL) -> Embed:
    """In bf16, with a stream for each core."""
    import openvino as ov

    cores = torch.get_num_threads()
    options = {"INFERENCE_PRECISION_HINT": "bf16", "NUM_STREAMS": cores}
    options |= {"INFERENCE_NUM_THREADS": cores}
    if cores == 1:
        options["ENABLE_CPU_PINNING"] = False
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        network = _MeanOfLayers(model, layers)
        graph = ov.convert_model(network, example_input=_example(), input=[-1, -1])
    compiled, own = ov.compile_model(graph, "CPU", options), local()

    def run(ids: np.ndarray) -> np.ndarray:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        own.request.start_async([ids])
        own.request.wait()
        return own.request.get_output_tensor().data

    return _embedder(model, run)


def onnx_runtime(layers: Sequence[int], *, model: str = DEFAULT_MODEL) -> Embed:
    """With its dynamic int8 quantisation, weights scaled by channel, and a batch on each core."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, rounded = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        shapes = {"input_names": ["ids"], "dynamic_axes": {"ids": [0, 1]}}
        torch.onnx.export(
            _MeanOfLayers(model, layers), (_example(),), exact, dynamo=False, **shapes
        )
        quantize_dynamic(exact, rounded, ["MatMul"], per_channel=True)
        session = onnxruntime.InferenceSession(rounded, options, ["CPUExecutionProvider"])
    return _embedder(model, lambda ids: session.run(None, {"ids": ids})[0])


RUNTIMES = {"OpenVINO bf16": openvino, "ONNX Runtime int8": onnx_runtime}


class _MeanOfLayers(torch.nn.Module):
    """For models of BERT's kind. Running the layers one by one keeps masks out of the graph."""

    def __init__(self, model: str, layers: Sequence[int]) -> None:
        super().__init__()
        self.network, self.layers = cut_model(model, layers, torch.float32), layers
        self.eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        states = [self.network.embeddings(ids, token_type_ids=torch.zeros_like(ids))]
        for layer in self.network.encoder.layer:
            states.append(layer(states[-1]))
        return sum(states[layer] for layer in self.layers) / len(self.layers)


def _example() -> torch.Tensor:
    return torch.full((2, 9), 100)


def _embedder(model: str, run: Run) -> Embed:
    tokenizer = AutoTokenizer.from_pretrained(model)
    threads = ThreadPoolExecutor(torch.get_num_threads())

    def embed(uses: Sequence[Use]) -> np.ndarray:
        texts = tokenizer([use.text for use in uses], truncation=True).encodings

        def pool(indices: list[int]) -> Iterable[tuple[int, np.ndarray]]:
            states = run(np.array([texts[index].ids for index in indices]))
            offsets = np.array([texts[index].offsets for index in indices])
            spans = np.array([(uses[index].start, uses[index].end) for index in indices])
            inside = (offsets[..., 0] < spans[:, 1:]) & (offsets[..., 1] > spans[:, :1])
            means = [text[rows].mean(axis=0) for text, rows in zip(states, inside, strict=True)]
            return zip(indices, means, strict=True)

        pooled = threads.map(pool, _batches([len(text) for text in texts]))
        vectors = {index: vector for batch in pooled for index, vector in batch}
        return np.stack([vectors[index] for index in range(len(uses))])

    return embed


def _batches(lengths: list[int]) -> Iterable[list[int]]:
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indices in sorted(by_length.items(), reverse=True):
        count = -(-len(indices) // max(1, _BATCH_TOKENS // length))
        yield from (part.tolist() for part in np.array_split(indices, count))
