"""The facade: one model, one dictionary, and both readings."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from senselens.encoder import read_vectors
from senselens.explainer import Explainer
from senselens.pipeline import Pipeline
from senselens.results import Comparison, Explanation, LayerScores
from senselens.scales.catalogue import ScaleNames
from senselens.settings import FilePath, Layers, Settings
from senselens.text.targets import Span, find_uses, one_use
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.corpus import Finding, OnProgress
    from senselens.tables import TableLike


class Lens(Pipeline):
    """Reads words in context through one model. `Settings` describes the arguments.

    >>> Lens().explain("A huge [wave] hit the beach.").definitions[0].sense
    'wave.n.01'
    """

    def __init__(
        self,
        model: Any = None,
        *,
        tokenizer: Any = None,
        layers: Layers | None = None,
        scales: Any = None,
        dictionary: FilePath | None = None,
        matcher: FilePath | None = None,
        language: str | None = None,
        method: str | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        settings = Settings(
            model=model,
            tokenizer=tokenizer,
            layers=layers,
            scales=scales,
            dictionary=dictionary,
            matcher=matcher,
            language=language,
            method=method,
            device=device,
            precision=precision,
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
        top: int = 5,
        open: bool = False,
    ) -> Explanation:
        """A target's `top` definitions, and its `top` most telling scales or those named.

        With `open`, definitions come from the whole dictionary and not only from the word's entry.
        """
        use = one_use(text, self.dictionary.forms, word=word, span=span)
        return self.explain_all([use], scales=scales, top=top, open=open)[0]

    def explain_all(
        self,
        texts: Iterable[str | Use],
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        top: int = 5,
        open: bool = False,
    ) -> list[Explanation]:
        """`explain` for every target of many texts, in batches."""
        uses = find_uses(texts, self.dictionary.forms, word=word)
        explainer = Explainer.of(self, scales, top=top, open=open)
        return explainer.explain(uses, self._states(uses, explainer.layers))

    def compare(
        self,
        first: str | Use,
        second: str | Use,
        word: str | None = None,
        *,
        scales: ScaleNames = None,
        top: int = 5,
        open: bool = False,
    ) -> Comparison:
        """Two uses' definitions, and the scales on which they differ most or those named."""
        uses = [one_use(text, self.dictionary.forms, word=word) for text in (first, second)]
        explainer = Explainer.of(self, scales, top=top, open=open)
        return explainer.compare(uses, self._states(uses, explainer.layers))

    def across_layers(
        self, text: str | Use, word: str | None = None, *, scales: ScaleNames = None, top: int = 5
    ) -> LayerScores:
        """A target's scores at every layer, on the scales that `explain` would show."""
        use = one_use(text, self.dictionary.forms, word=word)
        if scales is None:
            # Where there are none to show, asking for all says why.
            scales = [shown.scale for shown in self.explain(use, top=top).scales] or "all"
        layers = self.encoder.layers("all")
        spaces = self.builder().at_layers(self.catalogue.named(scales), layers)
        (states,) = self._states([use], layers)
        return LayerScores.of(use, states, spaces, self.method)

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
        return read_vectors(
            self.encoder, uses, self.layers, average=True, label="Embedding", strict=True
        ).vectors

    def score(
        self,
        table: "TableLike",
        scales: ScaleNames = None,
        *,
        word: str | None = None,
        terms: FilePath | Sequence[str] | None = None,
        finding: "Finding | None" = None,
        all_scales: bool = False,
        top: int = 0,
        vectors: bool = False,
        mask: bool = False,
        replace: str | None = None,
        whole_text: bool | str = False,
        word_list: bool = False,
        out: FilePath | None = None,
        cluster: str | None = None,
        on_progress: "OnProgress | None" = None,
    ) -> Any:
        """The table with a column for each scale: a frame, or with `out` a file and its `Summary`.

        `corpus.Score` describes the options. `word` and `terms` are short for those of `finding`.
        """
        from senselens import corpus  # with Polars, which `explain` need not wait for

        task = corpus.Score(
            scales=scales,
            all_scales=all_scales,
            top=top,
            vectors=vectors,
            mask=mask,
            replace=replace,
            word_list=word_list,
            whole_text="mean" if whole_text is True else whole_text or None,
        )
        finding = corpus.Finding.of(finding, word=word, terms=terms)
        return corpus.run(
            self, table, task, finding, out=out, cluster=cluster, on_progress=on_progress
        )

    def define(
        self,
        table: "TableLike",
        *,
        word: str | None = None,
        terms: FilePath | Sequence[str] | None = None,
        finding: "Finding | None" = None,
        top: int = 1,
        open: bool = False,
        out: FilePath | None = None,
        cluster: str | None = None,
        on_progress: "OnProgress | None" = None,
    ) -> Any:
        """The table with each row's `top` definitions. The other options are those of `score`."""
        from senselens import corpus

        task = corpus.Define(top=top, open=open)
        finding = corpus.Finding.of(finding, word=word, terms=terms)
        return corpus.run(
            self, table, task, finding, out=out, cluster=cluster, on_progress=on_progress
        )

    def _states(self, uses: Sequence[Use], layers: Sequence[int]) -> np.ndarray:
        return read_vectors(self.encoder, uses, layers, label="Explaining", strict=True).vectors
