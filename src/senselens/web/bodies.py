"""What a request may say. No field is ever taken for a file or a model."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from senselens.views.theme import COLOURS

MAX_BODY_BYTES = 2**20
MAX_TEXT = 100_000
MAX_SCALES = 24
MAX_WORDS = 100
MAX_TERMS = 5000

Name = Annotated[str, Field(min_length=1, max_length=200)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Words(Body):
    """A scale made of a few words or sense names at each pole."""

    name: Name
    low: tuple[Name, ...] = Field(min_length=1, max_length=MAX_WORDS)
    high: tuple[Name, ...] = Field(min_length=1, max_length=MAX_WORDS)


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


class Check(Body):
    scale: Name | Words


class Chosen(Body):
    scales: Scales = Field(min_length=1)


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
    """The column whose values count once each, such as the author."""
