"""The record of how a result was made. It is written beside an output, as JSON."""

from typing import Any, TypedDict


class Record(TypedDict, total=False):
    """Every command fills the entries that bear on its result."""

    version: str
    command: str

    # The pipeline.
    model: str
    revision: str | None
    weights: str
    """A hash of the model's weights, and of all else that its vectors depend on."""
    modified: bool
    """Present for a model with hooks, adapters, pruning or quantisation."""
    decoder_reading: str
    """For a left-to-right model, `repeated` or `plain`. Version 0.1 always read plainly."""
    device: str
    precision: str
    context_sentences: int
    """Present if only so many sentences on either side of a target's own were read."""
    dictionary: str
    language: str
    layers: list[int]
    method: str
    matcher: str

    # The input, and how its uses were found.
    input: dict[str, Any]
    """Its `name`, `rows` and `checksum`."""
    finding: dict[str, Any]
    templates: list[str]
    slots: dict[str, list[str]]
    control: list[str]
    sample: int | None

    # How the uses were read.
    reading: str
    pooling: str
    target_replaced_by: str | None
    word_list: str | bool
    scales: list[str]
    poles: dict[str, dict[str, list[str]]]
    """By scale and side, the poles' sense keys or words."""
    origins: dict[str, str]
    """By scale, where it comes from, in words."""
    axes: str
    """A hash of the scales' vectors."""
    top: int
    open: bool
    vectors: bool

    # A table that `score` or `define` wrote.
    statuses: dict[str, int]
    forms: dict[str, dict[str, int]]
    """By term, how often each of its forms was found."""
    columns: dict[str, str]
    """The column of each scale."""
    earlier: list["Record"]
    """The runs of `score` whose columns were in the input already, the latest first."""
    output: dict[str, Any]
    """The file's `checksum`, and the apostrophes that were put into it."""

    # A study.
    by: str
    unit: str
    uses: int
    words: list[str]
    units: dict[str, int]
    """By group, how many units it has."""
    paired_units: int
    mix_held_fixed: bool
    formula: str
    references: dict[str, str]
    centres: dict[str, float]
    """By predictor, the value at which those that interact with it are given."""
    trend: dict[str, Any]
    """The predictor that a trend runs `along`, and whether it `is_date` or `is_time`."""
    poles_resampled: bool
    variants: list[str]
    models: list["Record"]
    """Each model of a comparison."""
    pairs: int
    read: str
    next_sentence: str | None
    column: str | None
    start: str | None
    """The column of ratings and the seed scale of a fit."""
    classes: str
    decision: dict[str, Any]
    """Where a classifier's classes came from, and the decision that was explained."""
    edited: bool
    """Whether the user regrouped the senses."""
    resamples: int
    seed: int
    description: str
    """The method, as a paragraph for a paper."""
    caveat: str
    notes: list[str] | dict[str, int]
    """What a reader should know or, for a table, how many rows have each note."""
    detail: str
    details: list[str]
