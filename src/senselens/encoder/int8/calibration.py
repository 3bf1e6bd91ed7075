"""The mean and the spread of each product's input channels, measured on one short text.

`python -m senselens.encoder.int8.calibration` writes those of the default model into the package.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from senselens import store
from senselens.encoder.batch import Batch
from senselens.encoder.fingerprint import DEFAULT_WEIGHTS
from senselens.encoder.hub import ModelFiles
from senselens.encoder.int8.simd import LANES
from senselens.encoder.int8.steps import Int8Steps, Sums
from senselens.encoder.loading import Checkpoint, load_default
from senselens.encoder.packed import PackedPass
from senselens.encoder.windows import Window
from senselens.settings import DEFAULT_MODEL

_KIND = "calibration"
_STRENGTH = 0.4
_TEXTS = """\
The council voted 7-2 on Tuesday to close the bridge, despite angry protests from shop owners.
"I don't believe you," she whispered, and turned back to the window.
Patients who received the higher dose (40 mg daily) reported fewer headaches than controls.
lol this phone is sooo bad, battery died after 2 hrs!!! never buying again
Stir the onions in butter until they are soft, then add flour, salt and a little warm milk.
In 1848 revolution spread across Europe, and several kings promised their people constitutions.
Why does my program crash when the file is empty?
He scored twice in the second half, but United still lost at home.
Shares of the company fell 12% after it warned that profits would be lower than expected.
a small bird with a red breast
The tenant shall give written notice no later than thirty days before the end of the term.
Her music is tender, strange and utterly beautiful; I have listened to nothing else all week.
Water evaporates from the ocean, cools as it rises, and falls on the mountains as snow.
They prayed for the dead and buried them under the old oak behind the church.
Senator Alvarez accused the administration of lying about the war.
The dog barked.
If every number in the set is even, then so is their sum.
We were poor, but my mother made sure that we never went to school hungry or ashamed.
Turn left at the station, walk past the hotel, and you'll see the museum on your right.
Freedom means little to those who lack the power to use it, as many philosophers have argued.
Police said the driver, a 34-year-old man from Chicago, was arrested and charged with murder.
Thanks so much for your help yesterday - hope to see you both at the wedding!
The engine is mounted on a steel frame and drives the rear wheels through a heavy chain.
Dark clouds hung over the fields, and the horses stood silent in the long wet grass.
""".splitlines()


def calibrated_steps(checkpoint: Checkpoint, fingerprint: str) -> Int8Steps:
    config = checkpoint.config
    inner = config.get("intermediate_size") or config["hidden_dim"]
    if config["hidden_size"] // config["num_attention_heads"] % LANES or inner % LANES:
        raise ValueError(f"its heads or layers are not a multiple of {LANES} wide")
    stored = store.cached(_KIND, {"model": fingerprint}, lambda: _measure(checkpoint))
    return Int8Steps({name: torch.from_numpy(a).float() for name, a in stored.arrays.items()})


class _Measuring(Int8Steps):
    """Runs uncalibrated in int8, whose digits, unlike fp32's, are the same on every machine."""

    def __init__(self, tokens: int) -> None:
        super().__init__({})
        self._tokens = tokens
        self.found: dict[str, np.ndarray] = {}

    def linear(self, name: str, weight: torch.Tensor, bias: torch.Tensor, gelu: bool) -> Any:
        linear: Callable[[Any], Sums] = super().linear(name, weight, bias, gelu)
        sizes = np.sqrt(np.square(weight.float().numpy()).mean(axis=0, dtype=np.float64))

        def measure(inputs: torch.Tensor | Sums) -> Sums:
            values = _values(inputs)[: self._tokens].numpy()
            # A channel that this text leaves quiet may not be so in others.
            spread = np.sqrt(values.var(axis=0) + 0.1 * values.var(axis=0).mean() + 1e-12)
            balance = ((sizes + 0.01 * sizes.mean() + 1e-12) / spread) ** _STRENGTH
            # Random signs keep channels that rise together from adding up in the rotation.
            balance *= np.random.RandomState(0).choice([-1, 1], len(balance))
            found = np.stack([values.mean(axis=0), balance / np.abs(balance).mean()])
            self.found[name] = found.astype(np.float16)
            return linear(inputs)

        return measure


def _measure(checkpoint: Checkpoint) -> store.Stored:
    longest = checkpoint.max_length or checkpoint.config["max_position_embeddings"]
    texts = (text.ids[:longest] for text in checkpoint.tokenizer.encode_batch(_TEXTS))
    batch = Batch.of([Window(ids, range(len(ids))) for ids in texts], torch.device("cpu"))
    steps = _Measuring(len(batch.ids))
    PackedPass(checkpoint, batch.ids.device, steps)(batch, [checkpoint.config["num_hidden_layers"]])
    return store.Stored(steps.found)


def _values(inputs: torch.Tensor | Sums) -> torch.Tensor:
    if not isinstance(inputs, Sums):
        return inputs.double()
    sums = inputs.sums.double() * inputs.token_scales[:, None] * inputs.channel_scales
    return torch.nn.functional.gelu(sums + inputs.bias)


if __name__ == "__main__":
    measured = _measure(load_default(ModelFiles.find(DEFAULT_MODEL, None)))
    store.save(store.shipped_path(_KIND), _KIND, {"model": DEFAULT_WEIGHTS}, measured)
