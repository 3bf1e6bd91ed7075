"""Which texts are copies of one another, as retweets, quotations and reprints are."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# What a repost adds: "RT @name:", opening mentions, closing hashtags, a word cut by an ellipsis.
_ADDED = r"\b(?:rt|via)\W+@\w+|^(?:\W*@\w+)+|(?:\s+[#@]\w+)+\s*$|\w+…\s*$"
# A single space needs no replacing, and passing over it halves the time.
_SEPARATORS = r"[\s\p{P}>]{2,}|[\s\p{P}>--[ ]]"
_SHORTEST_COPY = 30


def text_numbers(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, which its copies share and the order of the texts does not affect.

    Letter case, punctuation, spacing and what a repost adds are ignored. A text is also a copy of
    a longer one that starts or ends with it, if it is at least half of that and 30 characters long.
    """
    places: dict[str, int] = {}
    own = np.fromiter((places.setdefault(text, len(places)) for text in texts), int, len(texts))
    written = pl.col("text").str.to_lowercase()
    words = written.str.replace_all(r"[\[\]]", "").str.replace_all(r"(?:https?://|www\.)\S+", " ")
    words = words.str.replace_all(_ADDED, " ").str.replace_all(_SEPARATORS, " ").str.strip_chars()
    frame = pl.LazyFrame({"text": list(places)}, {"text": pl.String}).with_columns(words=words)
    frame = frame.select(pl.when(pl.col("words") != "").then("words").otherwise(written))
    plain = frame.collect(engine="streaming").to_series()  # This engine uses every core.
    numbers = plain.rank("dense").to_numpy().astype(int) - 1
    distinct = plain.gather(np.unique(numbers, return_index=True)[1])
    with ThreadPoolExecutor() as pool:
        forwards = pool.submit(_extensions, distinct)
        links = np.vstack([_extensions(distinct.str.reverse()), forwards.result()])
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(distinct), len(distinct)))
    return connected_components(graph, directed=False)[1][numbers][own]


def _extensions(texts: pl.Series) -> np.ndarray:
    """The positions of each text and of a longer one that starts with it: (links, 2).

    In sorted order, the texts that start with a text come right after it.
    """
    frame = texts.to_frame("text").with_row_index().sort("text")
    text = pl.col("text")
    opens = (text.str.len_chars() >= _SHORTEST_COPY) & text.shift(-1).str.starts_with(text + " ")
    ordered, positions, links = frame["text"], frame["index"].to_numpy(), []
    for first in frame.select(opens.fill_null(False).arg_true()).to_series():
        start, other = ordered[first] + " ", first + 1
        while other < len(ordered) and (longer := ordered[other]).startswith(start):
            if len(longer) <= 2 * len(start):
                links.append((positions[first], positions[other]))
            other += 1
    return np.array(links, int).reshape(-1, 2)
