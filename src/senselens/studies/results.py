"""What the studies return.

Frames are Polars, or pandas if a pandas frame went in. A `record` says how a result was made.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from senselens.record import Record
from senselens.results import Displayed
from senselens.tables import TableLike, is_frame, like
from senselens.tables.frames import to_polars

if TYPE_CHECKING:
    from senselens.studies.scoring import Scoring

CAVEAT = (
    "This measures a model's associations in these texts, "
    "not the people or things that the texts speak of."
)


@dataclass(frozen=True)
class Study(Displayed):
    def like(self, table: TableLike) -> Self:
        """With pandas frames, if `table` is one."""
        return self.as_polars()._converted(lambda frame: like(table, frame))

    def as_polars(self) -> Self:
        return self._converted(to_polars)

    def _converted(self, convert: Callable[[Any], Any]) -> Self:
        parts = vars(self).items()
        studies = {
            name: part._converted(convert) for name, part in parts if isinstance(part, Study)
        }
        frames = {name: convert(part) for name, part in parts if is_frame(part)}
        return replace(self, **studies, **frames)


@dataclass(frozen=True)
class Contrast(Study):
    """How groups differ on scales."""

    table: pl.DataFrame
    """`scale`, `group`, `reference`, `difference`, `ci_low`, `ci_high`, `p`, `p_adjusted`,
    `n_group`, `n_reference`, `effect_size` and `reading`. Beside a framing stand `word_difference`,
    `word_ci_low`, `word_ci_high` and `word_p`. Control words add the same four as `control_...`,
    and `n_control`. Too few units leave intervals and p null."""
    means: pl.DataFrame
    """`scale`, `group`, `mean`, `ci_low`, `ci_high`, `n`."""
    examples: pl.DataFrame
    """The uses that pull each row of `table` furthest: `scale`, `group`, `reference`, `side` (the
    group that the use is from), `text` (with its target in brackets) and `score`."""
    poles: pl.DataFrame
    """`scale`, and its poles' labels `low` and `high`."""
    record: Record
    terms: pl.DataFrame | None = None
    """Where the groups share several words: `term`, then the columns of `table` for it alone."""
    scoring: "Scoring | None" = field(default=None, repr=False)
    """The scored uses, for `sweep`."""


@dataclass(frozen=True)
class Sweep(Study):
    """One contrast again under other layers, templates and models."""

    contrast: Contrast
    table: pl.DataFrame
    """`varied` (layers, template, model or reading), `variant`, then `scale`, `group`, `reference`,
    `difference`, `ci_low`, `ci_high` and `same_sign`."""
    agreement: pl.DataFrame
    """`scale`, `group`, `reference`, `difference`, `variants`, `sign_agreement`, `smallest`,
    `largest`, and a share for each thing varied, such as `layers_agreement`. `sign_agreement` is
    the lowest of those shares, the reading's apart."""
    record: Record


@dataclass(frozen=True)
class Regression(Study):
    """How scores depend on several predictors."""

    table: pl.DataFrame
    """`scale`, `predictor`, `estimate`, `ci_low`, `ci_high`, `p`, `p_adjusted`, `effect_size`,
    `standard_error`, `df`, `reference` and `reading`. Beside a framing stand `word_estimate`,
    `word_ci_low`, `word_ci_high` and `word_p`."""
    poles: pl.DataFrame
    """`scale`, and its poles' labels `low` and `high`."""
    record: Record
    trend: pl.DataFrame | None = None
    """Lines along a number such as the year: `scale`, `group`, `at`, `fitted`, `ci_low`,
    `ci_high`."""
    means: pl.DataFrame | None = None
    """The uses' adjusted means along the same number: `scale`, `group`, `at`, `mean`, `uses`."""
    overall: pl.DataFrame | None = None
    """Whether the vectors differ at all: `predictor`, `distance`, `effect_size`, `p`,
    `p_adjusted`. It needs the model to run, or a table with vectors."""
    nearest: pl.DataFrame | None = None
    """The words near each group's vector: `predictor`, `group`, `kind` (nearest or distinctive),
    `word`, `similarity`. It needs the model to run."""


@dataclass(frozen=True)
class Probe(Study):
    """What a model makes of two texts that differ in a group word."""

    texts: tuple[str, str]
    """With brackets around what was read: the mask, or else the word that differs."""
    predictions: pl.DataFrame | None
    """The likeliest fillers of the mask in either text: `word`, `first`, `second`."""
    next_sentence: tuple[float, float] | None
    """The probability that the second sentence follows each text."""
    scales: pl.DataFrame
    """`scale`, `low`, `high`, `first`, `second`, `difference` (second minus first)."""
    record: Record

    def to_dict(self) -> dict[str, Any]:
        return vars(self._converted(pl.DataFrame.to_dicts))


@dataclass(frozen=True)
class BiasProbe(Study):
    """A model's choices between the stereotyped and the other text of many pairs."""

    table: pl.DataFrame
    """A row per pair: `id`, `task`, `bias_type`, `context`, `stereotype`, `other`, each text's
    `log_p`, `prefers_stereotype`, the `scale` that differs most, its `difference`, and
    `status`."""
    summary: pl.DataFrame
    """`task`, `bias_type`, `n`, `prefers_stereotype` (a share), `ci_low`, `ci_high`, and for
    StereoSet `prefers_related`: how often either text beats the unrelated one."""
    scales: pl.DataFrame
    """`task` and `bias_type`, then the columns of `Contrast.table`: stereotype minus other."""
    record: Record


@dataclass(frozen=True)
class ModelComparison(Study):
    """How well models can be read, and with a table of uses how far they agree."""

    table: pl.DataFrame
    """A row per `model`: `revision`, `decoder_reading`, `depth`, the `layers` that are read, the
    core scales' mean `agreement`, how many are `weak_scales`, the `accuracy` of definitions, and
    in a series of one model's checkpoints the `step`."""
    layers: pl.DataFrame
    """`model`, `layer`, `agreement` (on a small sample), `accuracy` and `is_read`."""
    scales: pl.DataFrame
    """`model`, `scale`, its `agreement` on words left out, and whether it is `weak`."""
    record: Record
    agreement: pl.DataFrame | None = None
    """`scale`, `model`, `other`, Spearman's `correlation`, `ci_low`, `ci_high`, the mean `shift`
    (other minus model), `n`, and whether the scale is `weak` in either."""
    differences: pl.DataFrame | None = None
    """The uses on which two models differ most: `scale`, `model`, `other`, `row` (from 0), `text`,
    `score`, `other_score` and `difference`."""
    scores: pl.DataFrame | None = None
    """Every use: `row`, `target`, `status`, `model`, `scale` and `score`."""


@dataclass(frozen=True)
class SenseChange(Study):
    """The senses of words in each group or period. Every frame starts with `lemma`."""

    table: pl.DataFrame
    """A row per word, the most changed first: `change`, `ci_low`, `ci_high`, `p`, `p_adjusted`,
    `group`, `reference`, `n_group`, `n_reference`, `gained`, `lost` (sense names), `status`,
    `changed`, the `threshold` that the change had to pass, and in a timeline the `change_point`.
    Of several groups, the one furthest from the reference stands here."""
    pairs: pl.DataFrame
    """The same columns, for every group."""
    shares: pl.DataFrame
    """`group`, `sense`, `sense_key`, `definition`, `share`, `ci_low`, `ci_high`, `n`."""
    examples: pl.DataFrame
    """Typical uses: `group`, `sense`, `text` (with its target in brackets), `probability`."""
    scales: pl.DataFrame
    """The columns of `Contrast.table`, with `low` and `high`."""
    unlisted: pl.DataFrame
    """Uses that fit no listed sense: `cluster`, the `sense` and `definition` that label it,
    `group` and `text`."""
    inventory: pl.DataFrame
    """Each `cluster` of uses, with its `sense`, `definition`, `n` and `example`. Edit `sense`."""
    uses: pl.DataFrame
    """Every use: its `row` in the table (from 0), `group`, `sense`, `cluster` and `text`."""
    record: Record
