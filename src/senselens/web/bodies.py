"""What a request may say. No field is ever taken for a file or a model."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from senselens.views.theme import COLOURS

MAX_BODY_BYTES = 2**20
MAX_TEXT = 100_000
MAX_SCALES = 24
MAX_WORDS = 100
MAX_TERMS = 5000
MAX_NAME = 200
MAX_COLOURED = 200

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Reading = Literal["word", "framing"]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Words(Body):
    """A scale made of a few words or sense names at each pole."""

    name: Name
    low: tuple[Name, ...] = Field(min_length=1, max_length=MAX_WORDS)
    high: tuple[Name, ...] = Field(min_length=1, max_length=MAX_WORDS)
    examples: tuple[tuple[Name, str], ...] = Field(default=(), max_length=2 * MAX_WORDS)
    """Pairs of a word and a sentence that shows its meaning."""


Scales = Annotated[tuple[Name | Words, ...], Field(max_length=MAX_SCALES)]


class Target(Body):
    """Offsets win over `word`, and `word` over [brackets] in the text."""

    text: str = Field(max_length=MAX_TEXT, examples=["A huge [wave] hit the beach."])
    word: str | None = Field(default=None, max_length=200)
    start: int | None = None
    """Counted in Unicode code points, as Python does."""
    end: int | None = None


class Options(Body):
    scales: Scales = ()
    """Without any, the `top` most telling ones."""
    top: int = Field(default=5, ge=1, le=100)
    open: bool = False
    """Search the whole dictionary, not only the word's entry."""
    reading: Reading = "word"
    """The word as it is meant here, or what the sentence says of it."""


class Explain(Options, Target):
    pass


class Compare(Options):
    first: Target
    second: Target


class View(Options):
    uses: tuple[Target, ...] = Field(min_length=1, max_length=COLOURS)
    """The last is the one in focus, and the others are compared with it."""
    layer: int | None = Field(default=None, ge=0)
    """Read the scales in this layer alone, and add the chart of all layers."""


class Colours(Body):
    text: str = Field(max_length=MAX_TEXT)
    spans: tuple[tuple[int, int], ...] = Field(min_length=1, max_length=MAX_COLOURED)
    """The start and end of each word."""
    scale: Name | Words
    reading: Reading = "word"
    layer: int | None = Field(default=None, ge=0)


class Check(Body):
    scale: Name | Words


class Chosen(Body):
    scales: Scales = Field(min_length=1)


class Export(Chosen):
    format: Literal["csv", "xlsx"] = "csv"


class SenseName(Body):
    """The sense that one of a word's clusters is to count for."""

    lemma: Name
    cluster: Name
    sense: Name


class Order(Chosen):
    """What to do with an uploaded table. By default each row gives its own target."""

    table: Name
    text_column: Name | None = None
    terms: tuple[Name, ...] = Field(default=(), max_length=MAX_TERMS)
    """Read every use of these words and phrases."""
    whole_text: bool = False
    by: Name | None = None
    """The column whose groups are compared."""
    unit: Name | None = None
    """The column whose values count once each, such as the author. Found unless given."""
    study: Literal["scales", "senses"] = "scales"
    reading: Reading | None = None
    """By default framing where the groups share their words, and else the word."""
    reference: Name | None = None
    """The group that the others are compared with."""
    covariates: tuple[Name, ...] = Field(default=(), max_length=MAX_SCALES)
    """Columns to hold equal. With any, or with `trend`, the study is a regression."""
    trend: Name | None = None
    """A column of dates or numbers, along which each group gets a slope."""
    inventory: tuple[SenseName, ...] = Field(default=(), max_length=MAX_TERMS)
    """For a study of senses. Clusters that are given one name merge."""

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.by, self.trend, *self.covariates])))
