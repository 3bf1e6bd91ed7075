"""Named scale features for scikit-learn."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from senselens.downstream.algebra import orthogonalised
from senselens.downstream.states import as_texts
from senselens.encoder import VectorCache, read_vectors
from senselens.errors import InputError, ModelError
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.scales.catalogue import ScaleNames
from senselens.settings import DEFAULT_MODEL, Dictionaries, Layers, Settings
from senselens.text.targets import one_use
from senselens.text.uses import Use

# scikit-learn clones a transformer for every fold and candidate, so the process keeps the vectors.
_cache = VectorCache(max_bytes=1 << 30)


class ScaleFeatures(TransformerMixin, BaseEstimator):
    """From texts to their scores on `scales`: the built-in ones, those named, or `"all"`.

    Plain scores count what many scales share many times over. `orthogonal` removes that overlap,
    so that `"all"` keeps the distances between the model's vectors. By default it applies to
    projections on more scales than the model has dimensions; fewer are the scores of `score`.

    `pooling` reads the `mean` of a text's tokens, its `first` token, or its `target`, which is
    `word` or is marked with brackets. `own_scales` is `Lens`'s `scales`, and the other options are
    those of `Lens` too. Fitting learns nothing from the texts, so nothing leaks between folds.
    """

    def __init__(
        self,
        scales: ScaleNames = None,
        *,
        orthogonal: bool | None = None,
        pooling: str = "mean",
        word: str | None = None,
        model: Any = DEFAULT_MODEL,
        tokenizer: Any = None,
        layers: Layers | None = None,
        method: str = "projection",
        own_scales: Any = None,
        dictionary: Dictionaries | None = None,
        language: str | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self.scales = scales
        self.orthogonal = orthogonal
        self.pooling = pooling
        self.word = word
        self.model = model
        self.tokenizer = tokenizer
        self.layers = layers
        self.method = method
        self.own_scales = own_scales
        self.dictionary = dictionary
        self.language = language
        self.device = device
        self.precision = precision

    def fit(self, X: Iterable[str], y: Any = None) -> "ScaleFeatures":
        layers = self.layers
        settings = Settings(
            model=self.model,
            tokenizer=self.tokenizer,
            layers=tuple(layers) if isinstance(layers, list | np.ndarray) else layers,
            scales=self.own_scales,
            dictionary=self.dictionary,
            language=self.language,
            method=self.method,
            device=self.device,
            precision=self.precision,
        )
        self._lens: Pipeline | None = _open(settings)
        self.settings_, self.word_ = settings, self.word
        self.pooling_ = "target" if self.word else self.pooling
        space = self._lens.space(self.scales, pooling=self.pooling_)
        are_many = self.method == "projection" and len(space.scales) > self._lens.encoder.width
        orthogonal = are_many if self.orthogonal is None else self.orthogonal
        self.space_ = orthogonalised(space) if orthogonal else space
        self.fingerprint_ = self._lens.encoder.fingerprint
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """(texts, scales). A text without words gets zeros, which is the reference mean."""
        check_is_fitted(self)
        lens = self._lens = self._lens or _open(self.settings_)
        if not lens.encoder.fingerprint.accepts(self.fingerprint_):
            raise ModelError(f"{lens.encoder.name} has changed since the fit; fit again.")
        rows = as_texts(X)
        texts = [text for text in rows if isinstance(text, str)]
        if len(texts) < len(rows):
            raise InputError("These rows hold two texts each; give one column of texts.")
        read = read_vectors(
            lens.encoder,
            self._uses(lens, texts),
            lens.layers,
            pooling=self.pooling_,
            average=True,
            label="Reading",
            cache=_cache,
        )
        scores = self.space_.scores(read.vectors)
        if empty := int(np.isnan(scores[:, 0]).sum()):
            notice(f"The model could not read {empty:,} of {len(texts):,} texts; they score zero.")
        return np.nan_to_num(scores)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.space_.names, dtype=object)

    def __getstate__(self) -> dict[str, Any]:
        """A lens holds open files and packed weights, so another process opens its own."""
        return super().__getstate__() | {"_lens": None}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _uses(self, lens: Pipeline, texts: list[str]) -> list[Use]:
        if self.pooling_ != "target":
            return [Use(text, 0, len(text)) for text in texts]
        return [one_use(text, lens.dictionary.forms, word=self.word_) for text in texts]


def _open(settings: Settings) -> Pipeline:
    """The lens of an earlier fit, if it was made from names and from files that are unchanged."""
    sources = (settings.model, settings.tokenizer, settings.scales, *settings.dictionaries)
    given = [source for source in sources if source is not None]
    if not all(isinstance(source, str | os.PathLike) for source in given):
        return Pipeline.from_settings(settings)
    files = [file for path in map(Path, given) for file in (path, *path.glob("*")) if file.exists()]
    return _shared_lens(settings, tuple((f.resolve(), f.stat().st_mtime_ns) for f in files))


@lru_cache(maxsize=1)
def _shared_lens(settings: Settings, versions: tuple[Any, ...]) -> Pipeline:
    return Pipeline.from_settings(settings)
