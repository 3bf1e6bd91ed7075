"""A seeded sample of the uses in each group, drawn in one pass."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from senselens.corpus.finder import Finder
from senselens.corpus.finding import Finding
from senselens.corpus.rows import OK
from senselens.corpus.shards import Shard


def draw(
    shards: Iterable[Shard], finder: Finder, finding: Finding, advance: Callable[[int], None]
) -> dict[int, np.ndarray]:
    """The positions of the sampled uses in each shard that has any, by the shard's first row.

    Each use draws a random number, and each group keeps its lowest. The numbers come from one
    stream, so the sample does not depend on where the shards are cut.
    """
    random = np.random.default_rng(finding.seed % 2**64)
    keys = ["group"] if finding.terms is None else ["group", "term"]
    is_lowest = pl.col("ticket").rank("ordinal").over(keys) <= finding.sample
    parts: list[pl.DataFrame] = []
    for shard in shards:
        uses = finder.places(shard).with_row_index("position").filter(pl.col("status") == OK)
        parts.append(
            uses.select(
                "position",
                "term",
                shard=pl.lit(shard.first, pl.Int64),
                group=shard.inputs["group"].gather(uses["row"] - shard.first),
                ticket=pl.Series(random.random(uses.height)),
            ).filter(is_lowest)
        )
        # Merging only once the newcomers outnumber those kept keeps the work linear.
        if len(parts) > 1 and sum(part.height for part in parts[1:]) >= parts[0].height:
            parts = [pl.concat(parts, rechunk=True).filter(is_lowest)]
        advance(shard.inputs.height)
    if not parts:
        return {}
    by_shard = pl.concat(parts).filter(is_lowest).group_by("shard").agg(pl.col("position").sort())
    return {first: np.array(positions) for first, positions in by_shard.iter_rows()}
