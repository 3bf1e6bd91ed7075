"""The facade: one model, one dictionary, and both readings."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from senselens.definitions import Definer
from senselens.encoder import Encoder, pool_uses
from senselens.errors import InputError
from senselens.explainer import Explainer
from senselens.lexicon.dictionary import open_dictionary
from senselens.progress import notice
from senselens.results import Comparison, Explanation, LayerScores
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import Catalogue
from senselens.scales.embedder import Embedder
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.settings import DEFAULT_MODEL, FilePath, Layers, Settings, check_choice
from senselens.text.targets import Span, find_uses, locate
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.corpus import Finding, OnProgress
    from senselens.tables import TableLike

ScaleNames = str | Scale | Sequence[str | Scale] | None


class Lens:
    """Reads words in context through one model. `Settings` describes the arguments.

    >>> Lens().explain("A huge [wave] hit the beach.").definitions[0].sense
    'wave.n.01'
    """

    def __init__(
        self,
        model: Any = DEFAULT_MODEL,
        *,
        tokenizer: Any = None,
        layers: Layers | None = None,
        scales: Any = None,
        dictionary: FilePath | None = None,
        matcher: FilePath | None = None,
        language: str | None = None,
        method: str = "projection",
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self.settings = Settings(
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
        self.dictionary = open_dictionary(dictionary, language=language)
        self.catalogue = Catalogue(self.dictionary, self.settings)
        self.encoder = Encoder(model, tokenizer=tokenizer, device=device, precision=precision)
        # SensePOLAR reads the second-to-last layer.
        self.layers = self.encoder.layers(-2 if layers is None and method == "basis" else layers)
        self._builders: dict[str, SpaceBuilder] = {}
        self.builder()  # refuses a space that was saved for another model or layer
        if self.encoder.causal:
            notice(
                f"{self.encoder.name} reads left to right, so words after the target have no "
                "effect, and a target that opens its text has no context at all."
            )

    @classmethod
    def from_settings(cls, settings: Settings) -> "Lens":
        return cls(**{field.name: getattr(settings, field.name) for field in fields(settings)})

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
        use = self.locate(text, word, span=span)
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
        explainer = self.explainer(scales, top=top, open=open)
        return explainer.explain(uses, self._states(uses, explainer))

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
        uses = [self.locate(first, word), self.locate(second, word)]
        explainer = self.explainer(scales, top=top, open=open)
        return explainer.compare(uses, self._states(uses, explainer))

    def across_layers(
        self, text: str | Use, word: str | None = None, *, scales: ScaleNames = None, top: int = 5
    ) -> LayerScores:
        """A target's scores at every layer, on the scales that `explain` would show."""
        use = self.locate(text, word)
        if scales is None:
            # Where there are none to show, asking for all says why.
            scales = [shown.scale for shown in self.explain(use, top=top).scales] or "all"
        layers = self.encoder.layers("all")
        spaces = self.builder().at_layers(self.named(scales), layers)
        (states,) = pool_uses(self.encoder, [use], layers)
        return LayerScores.of(use, states, spaces, self.settings.method)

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
        return pool_uses(self.encoder, uses, self.layers, average=True, label="Embedding")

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

    @property
    def record(self) -> dict[str, Any]:
        """What every result of this lens depends on, as JSON values."""
        return self.encoder.record | {
            "dictionary": self.dictionary.identity,
            "language": self.dictionary.language,
            "layers": list(self.layers),
            "method": self.settings.method,
        }

    def locate(self, text: str | Use, word: str | None = None, *, span: Span | None = None) -> Use:
        """The one target that offsets, a word or brackets give."""
        if isinstance(text, Use):
            return find_uses([text], self.dictionary.forms)[0]
        return locate(text, self.dictionary.forms, word=word, span=span, on_more=notice)

    def space(self, scales: ScaleNames = None, *, pooling: str = "target") -> Space:
        """The named scales, or else the user's own or the built-in ones, as this model has them.

        For whole texts, `pooling` is `mean` (of the tokens) or `first` (token).
        """
        return self.builder(pooling).space(self.named(scales))

    def builder(self, pooling: str = "target") -> SpaceBuilder:
        """What makes this lens's spaces. Its `whole` is the space of every scale."""
        check_choice("pooling", pooling, ("target", "mean", "first"))
        if pooling not in self._builders:
            embedder = Embedder(self.encoder, self.layers, pooling)
            self._builders[pooling] = SpaceBuilder(embedder, self.catalogue, self.settings.method)
        return self._builders[pooling]

    @cached_property
    def definer(self) -> Definer:
        matcher = self.settings.matcher
        return Definer(self.encoder, self.dictionary, layers=self.layers, matcher=matcher)

    def explainer(
        self, scales: ScaleNames = None, *, top: int = 5, open: bool = False
    ) -> Explainer:
        """What `explain` and `compare` do after the model's pass, for states that are at hand."""
        if not isinstance(top, int | np.integer) or top < 1:
            raise InputError(f"top is {top!r}; it must be a whole number from 1.")
        return Explainer(
            space=self.builder().offered if scales is None else self.space(scales),
            scale_layers=self.layers,
            definer=self.definer,
            dictionary=self.dictionary,
            method=self.settings.method,
            choose=scales is None,
            top=top,
            open=open,
        )

    def named(self, scales: ScaleNames) -> list[Scale]:
        """The scales that `space` would embed."""
        if scales is None:
            return self.catalogue.default(self.settings.method)
        names = [scales] if isinstance(scales, str | Scale) else list(scales)
        if not names:
            raise InputError("The list of scales is empty; name one, or leave the list out.")
        return self.catalogue.named(names)

    def _states(self, uses: Sequence[Use], explainer: Explainer) -> np.ndarray:
        return pool_uses(self.encoder, uses, explainer.layers, label="Explaining")
