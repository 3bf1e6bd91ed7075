"""One lens, shared among requests that come at the same time."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from senselens.errors import InputError
from senselens.explainer import Explainer
from senselens.lens import Lens
from senselens.results import Comparison, Explanation, LayerScores
from senselens.scales.own import read_scales
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.targets import locate
from senselens.text.uses import Use
from senselens.web.bodies import Options, Scales, Target, Words
from senselens.web.notices import gathered
from senselens.web.states import States

_KEPT = 64
_MAX_SHOWN = 100


class Explorer:
    """Gives what the `Lens` methods of the same names give, from states that it keeps."""

    def __init__(self, lens: Lens) -> None:
        self.lens = lens
        self.states = States(lens.encoder)
        self._layers_lock = threading.Lock()
        self._scales = lru_cache(_KEPT)(self._find_scales)
        self._explainer = lru_cache(_KEPT)(self._build_explainer)
        self._layer_spaces = lru_cache(_KEPT)(self._build_layer_spaces)

    def locate(self, target: Target) -> Use:
        offsets: Any = target.start, target.end
        span = None if offsets == (None, None) else offsets
        return locate(target.text, self.lens.dictionary.forms, word=target.word, span=span)

    def scales(self, asked: Scales) -> list[Scale]:
        return list(self._scales(asked))

    def explain(
        self, uses: Sequence[Use], options: Options, layer: int | None = None
    ) -> list[Explanation]:
        explainer = self._explainer(options.scales, options.top, options.open, layer)
        return explainer.explain(uses, self._states(uses, explainer))

    def compare(
        self, uses: Sequence[Use], options: Options, layer: int | None = None
    ) -> Comparison:
        explainer = self._explainer(options.scales, options.top, options.open, layer)
        return explainer.compare(uses, self._states(uses, explainer))

    def across_layers(self, use: Use, scales: Scales) -> LayerScores:
        spaces = self._layer_spaces(scales)
        return LayerScores.of(use, self.states.of(use), spaces, self.lens.settings.method)

    def _states(self, uses: Sequence[Use], explainer: Explainer) -> np.ndarray:
        return np.array([self.states.of(use)[explainer.layers] for use in uses])

    def _find_scales(self, asked: Scales) -> list[Scale]:
        with gathered():  # answers name the senses that were taken
            scales = self.lens.catalogue.named([self._made(scale) for scale in asked])
        if len(scales) > _MAX_SHOWN:
            raise InputError(f"The explorer shows up to {_MAX_SHOWN} scales; name fewer.")
        return scales

    def _made(self, scale: str | Words) -> str | Scale:
        if isinstance(scale, str):
            return scale
        poles = {scale.name: {"low": scale.low, "high": scale.high}}
        return read_scales(poles, self.lens.catalogue.dictionary)[0]

    def _build_explainer(self, asked: Scales, top: int, open: bool, layer: int | None) -> Explainer:
        explainer = self.lens.explainer(self.scales(asked) or None, top=top, open=open)
        if layer is None:
            return explainer
        layers = self.lens.encoder.layers(layer)
        return replace(explainer, space=self._layer_spaces(asked)[layer], scale_layers=layers)

    def _build_layer_spaces(self, asked: Scales) -> list[Space]:
        with self._layers_lock:  # the layers' builders share one pass
            return self.lens.builder().at_layers(
                self.scales(asked), self.lens.encoder.layers("all")
            )
