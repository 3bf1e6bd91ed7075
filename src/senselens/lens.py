"""The facade: every command, as a method."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from senselens.lazy import LazyMethod
from senselens.pipeline import Pipeline
from senselens.results import Comparison, Explanation, LayerScores, tidy
from senselens.scales.catalogue import ScaleNames
from senselens.settings import Dictionaries, FilePath, Layers, Settings
from senselens.text.targets import Span, find_uses, one_use
from senselens.text.uses import Use

if TYPE_CHECKING:  # `explain` must not wait for Polars, nor a study of stored scores for torch
    import polars as pl

    from senselens import studies
    from senselens.corpus import commands
    from senselens.definitions.training import Method, TrainingResult
    from senselens.explainer import Explainer
    from senselens.scales import check, fit, select, survey
    from senselens.studies.models import compare as compare_models


class Lens(Pipeline):
    """Reads words in context through one model. `Settings` describes the arguments.

    >>> Lens().explain("A huge [wave] hit the beach.").definitions[0].sense
    'wave.n.01'
    """

    # These commands are functions of a pipeline, and live with their features.
    if TYPE_CHECKING:
        score, define = commands.score, commands.define
        contrast, regress, senses = studies.contrast, studies.regress, studies.senses
        probe, probe_set = studies.probe, studies.probe_set
        models = compare_models.models
        check_scales, fit_scale = check.check, fit.fit
        select_scales, survey_scales = select.select, survey.survey
    else:
        score = LazyMethod("corpus.commands", "score")
        define = LazyMethod("corpus.commands", "define")
        contrast = LazyMethod("studies", "contrast")
        regress = LazyMethod("studies", "regress")
        senses = LazyMethod("studies", "senses")
        probe = LazyMethod("studies", "probe")
        probe_set = LazyMethod("studies", "probe_set")
        models = LazyMethod("studies.models.compare", "models")
        check_scales = LazyMethod("scales.check", "check")
        fit_scale = LazyMethod("scales.fit", "fit")
        select_scales = LazyMethod("scales.select", "select")
        survey_scales = LazyMethod("scales.survey", "survey")

    def __init__(
        self,
        model: Any = None,
        *,
        tokenizer: Any = None,
        revision: str | None = None,
        decoder_reading: str | None = None,
        layers: Layers | None = None,
        scales: Any = None,
        dictionary: Dictionaries | None = None,
        matcher: FilePath | None = None,
        language: str | None = None,
        method: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        context_sentences: int | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
    ) -> None:
        settings = Settings(
            model=model,
            tokenizer=tokenizer,
            revision=revision,
            decoder_reading=decoder_reading,
            layers=layers,
            scales=scales,
            dictionary=dictionary,
            matcher=matcher,
            language=language,
            method=method,
            device=device,
            precision=precision,
            context_sentences=context_sentences,
            encoding=encoding,
            sheet=sheet,
        )
        super().__init__(settings)
        self.builder()  # a model or a saved space that cannot be used is refused at once

    def explain(
        self,
        text: str | Use,
        word: str | None = None,
        *,
        span: Span | None = None,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
    ) -> Explanation:
        """A target's `top` definitions, and its `top` most telling scales or those named.

        With `open`, definitions come from the whole dictionary and not only from the word's entry.
        With the `reading` of `framing`, the scales show what the sentence says of the target.
        """
        use = one_use(text, self.dictionary.forms, word=word, span=span)
        return self.explain_all([use], scales=scales, reading=reading, top=top, open=open)[0]

    @overload
    def explain_all(
        self,
        texts: Iterable[str | Use],
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
        frame: Literal[False] = False,
    ) -> list[Explanation]: ...
    @overload
    def explain_all(
        self,
        texts: Iterable[str | Use],
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
        frame: Literal[True],
    ) -> pl.DataFrame: ...
    def explain_all(
        self,
        texts: Iterable[str | Use],
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
        frame: bool = False,
    ) -> list[Explanation] | pl.DataFrame:
        """`explain` for every target of many texts, in batches.

        With `frame`, a Polars frame with a row for each use and scale, and the best definition.
        """
        uses = find_uses(texts, self.dictionary.forms, word=word)
        explainer = self._explainer(scales, reading, top, open)
        explained = explainer.explain(uses, self._states(uses, explainer.layers))
        return tidy(explained) if frame else explained

    def compare(
        self,
        first: str | Use,
        second: str | Use,
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
    ) -> Comparison:
        """Two uses' definitions, and the scales on which they differ most or those named."""
        uses = [one_use(text, self.dictionary.forms, word=word) for text in (first, second)]
        explainer = self._explainer(scales, reading, top, open)
        return explainer.compare(uses, self._states(uses, explainer.layers))

    def across_layers(
        self,
        text: str | Use,
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        reading: str = "word",
        top: int = 5,
    ) -> LayerScores:
        """A target's scores at every layer, on the scales that `explain` would show."""
        use = one_use(text, self.dictionary.forms, word=word)
        if scales is None:
            shown = self.explain(use, reading=reading, top=top).scales
            # Valence stands in where none applies. Where none exist, asking for all says why.
            has_valence = self.catalogue.has_core or reading != "word"
            scales = [each.scale for each in shown] or ("valence" if has_valence else "all")
        layers = self.encoder.layers("all")
        spaces = self.builder_for(reading).at_layers(self.catalogue.named(scales), layers)
        if reading == "framing":
            from senselens.scales.framing.vectors import framing_vectors

            (states,) = framing_vectors(self.encoder, [use], layers, strict=True).vectors
        else:
            (states,) = self._states([use], layers)
        return LayerScores.of(use, states, spaces, self.method, reading)

    def embed(
        self,
        texts: Iterable[str | Use],
        word: str | Sequence[str] | None = None,
        *,
        span: Span | Sequence[Span] | None = None,
    ) -> np.ndarray:
        """Float32 vectors, one row per target: (targets, width).

        `word` and `span` are one for all the texts, or one for each.
        """
        uses = find_uses(texts, self.dictionary.forms, word=word, span=span)
        return self._states(uses, self.layers, average=True)

    def search_scales(self, query: str, *, meaning: bool = False, top: int = 10) -> pl.DataFrame:
        """The scales that match a word or, with `meaning`, that the model finds relevant to it."""
        from senselens.scales.search import search, search_by_meaning

        if meaning:
            return search_by_meaning(self, query, top=top)
        return search(self.catalogue, query, top=top)

    def train(
        self, out: FilePath, *, tagged: Sequence[FilePath] = (), method: Method | None = None
    ) -> TrainingResult:
        """Train a definition matcher for this model and dictionary, and save it to `out`."""
        from senselens.definitions.training import train
        from senselens.tables import check_not_input

        check_not_input([*self.settings.inputs, *tagged, method and method.word_vectors], [out])
        return train(self.encoder, self.dictionary, out, tagged=tagged, method=method)

    def _explainer(self, scales: ScaleNames, reading: str, top: int, open: bool) -> Explainer:
        from senselens.explainer import Explainer

        return Explainer.of(self, scales, reading=reading, top=top, open=open)

    def _states(
        self, uses: Sequence[Use], layers: Sequence[int], *, average: bool = False
    ) -> np.ndarray:
        from senselens.encoder import read_vectors

        return read_vectors(
            self.encoder, uses, layers, average=average, label="Reading", strict=True
        ).vectors
