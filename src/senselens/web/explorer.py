"""One lens, shared among requests that come at the same time."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from senselens.encoder import VectorCache, read_vectors
from senselens.errors import InputError
from senselens.explainer import Explainer
from senselens.lens import Lens
from senselens.results import Comparison, Explanation, LayerScores
from senselens.scales.files.read import read_scales
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.targets import find_uses, fold, locate, quote
from senselens.text.uses import Use
from senselens.web.batcher import Batcher, Result
from senselens.web.bodies import Colours, Options, Scales, Target, Words
from senselens.web.notices import gathered

CACHE_BYTES = 256 * 2**20
_KEPT = 64
_MAX_SHOWN = 100
_PLACE = re.compile(r"^In the scales[,:]\s*|\brow \d+: ")


class Click(NamedTuple):
    uses: Sequence[Use]
    finish: Callable[[np.ndarray], Any]
    """Makes the answer from the uses' states: (uses, layers, width)."""
    strict: bool = True
    """Whether a use that the model cannot read is an error, and not a row of NaN."""


@dataclass(frozen=True)
class Coloured:
    scores: list[float | None]
    """None for a word that the model cannot read."""
    low: str
    high: str
    is_standard: bool
    """Whether the scores are in standard deviations."""


class Explorer:
    """Gives what the `Lens` methods of the same names give, from states that it keeps."""

    def __init__(self, lens: Lens) -> None:
        self.lens = lens
        self.clicks = Batcher(self._answer)
        self._cache = VectorCache(CACHE_BYTES, tokens=True)
        self._layers_lock = threading.Lock()
        self._scales = lru_cache(_KEPT)(self._find_scales)
        self._explainer = lru_cache(_KEPT)(self._build_explainer)
        self._layer_spaces = lru_cache(_KEPT)(self._build_layer_spaces)

    def locate(self, target: Target) -> Use:
        offsets: Any = target.start, target.end
        span = None if offsets == (None, None) else offsets
        word = target.word or None  # as from a form whose field was left blank
        return locate(target.text, self.lens.dictionary.forms, word=word, span=span)

    def scales(self, asked: Scales) -> list[Scale]:
        return list(self._scales(asked))

    def explain(
        self, uses: Sequence[Use], options: Options, layer: int | None = None
    ) -> list[Explanation]:
        explainer = self._explainer(_plain(options), layer)
        return self._through(explainer, explainer.explain, uses)

    def compare(
        self, uses: Sequence[Use], options: Options, layer: int | None = None
    ) -> Comparison:
        explainer = self._explainer(_plain(options), layer)
        return self._through(explainer, explainer.compare, uses)

    def across_layers(self, use: Use, scales: Scales) -> LayerScores:
        spaces, method = self._layer_spaces(scales), self.lens.method
        return self.clicks(
            Click([use], lambda states: LayerScores.of(use, states[0], spaces, method))
        )

    def colours(self, body: Colours) -> Coloured:
        """Many words of one text on one scale."""
        explainer = self._explainer(Options(scales=(body.scale,), reading=body.reading), body.layer)
        uses = [Use(body.text, start, end) for start, end in body.spans]
        uses = find_uses(uses, self.lens.dictionary.forms)
        if explainer.framing:
            vectors = explainer.framing.vectors(uses).vectors
        else:
            layers = list(explainer.scale_layers)
            vectors = self.clicks(Click(uses, lambda states: states[:, layers].mean(axis=1), False))
        scale, scores = explainer.space.scales[0], explainer.space.scores(vectors)[:, 0].tolist()
        known = [score if np.isfinite(score) else None for score in scores]
        return Coloured(known, scale.low.label, scale.high.label, explainer.method != "basis")

    def _through(
        self,
        explainer: Explainer,
        read: Callable[[Sequence[Use], np.ndarray], Result],
        uses: Sequence[Use],
    ) -> Result:
        def finish(states: np.ndarray) -> Result:
            return read(uses, states[:, explainer.layers])

        # The first search may index the dictionary, the first framing fits a map, and no click
        # must wait for either.
        if explainer.open or explainer.framing:
            return finish(self.clicks(Click(uses, lambda states: states)))
        return self.clicks(Click(uses, finish))

    def _answer(self, clicks: list[Click]) -> list[Any]:
        """The rest follows the pass on its thread, since beside a pass it would stall the cores.

        Each click is finished alone, which keeps its last digits the same in any company.
        """
        encoder, asked = self.lens.encoder, [use for click in clicks for use in click.uses]
        strict = any(click.strict for click in clicks)  # a batch that fails is run click by click
        states = read_vectors(
            encoder, asked, encoder.layers("all"), cache=self._cache, strict=strict
        ).vectors
        shares = np.split(states, np.cumsum([len(click.uses) for click in clicks[:-1]], dtype=int))
        return [click.finish(share) for click, share in zip(clicks, shares, strict=True)]

    def _find_scales(self, asked: Scales) -> list[Scale]:
        if not asked:
            return []
        names = Counter(fold(each.name) for each in set(asked) if isinstance(each, Words))
        for name in (name for name, count in names.items() if count > 1):
            raise InputError(f"Two different scales are called {quote(name)}; rename one.")
        with gathered():  # answers name the senses that were taken
            scales = self.lens.catalogue.named([self._made(scale) for scale in asked])
        if len(scales) > _MAX_SHOWN:
            raise InputError(f"The explorer shows up to {_MAX_SHOWN} scales; name fewer.")
        return scales

    def _made(self, scale: str | Words) -> str | Scale:
        if isinstance(scale, str):
            return scale
        for word in sorted(set(map(fold, scale.low)) & set(map(fold, scale.high))):
            raise InputError(f"{quote(word)} stands in both poles; take it out of one.")
        examples = {fold(word): sentence for word, sentence in scale.examples}
        low, high = (
            [{"word": word, "example": examples.get(fold(word), "")} for word in pole]
            for pole in (scale.low, scale.high)
        )
        try:
            poles = {scale.name: {"low": low, "high": high}}
            return read_scales(poles, self.lens.catalogue.dictionary)[0]
        except InputError as error:  # its words are in no file, and so in no rows
            raise InputError(_PLACE.sub("", str(error))) from error

    def _build_explainer(self, options: Options, layer: int | None) -> Explainer:
        asked, reading = options.scales, options.reading
        if layer is not None and reading != "word":
            raise InputError("The explorer reads single layers only for the word itself.")
        explainer = Explainer.of(
            self.lens,
            self.scales(asked) or None,
            reading=reading,
            top=options.top,
            open=options.open,
        )
        if layer is None:
            return explainer
        layers = self.lens.encoder.layers(layer)
        return replace(explainer, space=self._layer_spaces(asked)[layer], scale_layers=layers)

    def _build_layer_spaces(self, asked: Scales) -> list[Space]:
        with self._layers_lock:  # the layers' builders share one pass
            return self.lens.builder().at_layers(
                self.scales(asked), self.lens.encoder.layers("all")
            )


def _plain(options: Options) -> Options:
    """Without the texts of a request, so that requests share an explainer."""
    return Options(**{name: getattr(options, name) for name in Options.model_fields})
