"""Control words: the same comparison, on words that should show no effect."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from senselens.lexicon.dictionary import Dictionary
from senselens.stats.labels import listed
from senselens.studies.grouped import GroupedUses, Notes
from senselens.text.search import TermSearch
from senselens.text.targets import fold
from senselens.text.uses import Use


def mark_control(grouped: GroupedUses, words: Sequence[str], dictionary: Dictionary) -> GroupedUses:
    """Set apart the uses whose target is a control word. In a word list, that is the text."""
    wanted = set(map(fold, words))
    control = [
        use is not None and not wanted.isdisjoint(dictionary.forms(fold(use.target or use.text)))
        for use in grouped.uses
    ]
    return replace(grouped, frame=grouped.frame.with_columns(control=pl.Series(control)))


def find_control(grouped: GroupedUses, words: Sequence[str], dictionary: Dictionary) -> GroupedUses:
    """Add every other use of the control words in the same texts, with its text's group."""
    grouped = mark_control(grouped, words, dictionary)
    keys = grouped.frame.select("group", "unit").rows()
    rows = list({(keys[row], grouped.uses[row].text): row for row in grouped.ok.tolist()}.values())
    texts = [grouped.uses[row].text for row in rows]
    known = {(use.text, use.start) for use in grouped.uses if use is not None}
    hits = TermSearch(words, dictionary.forms).find(texts).select("row", "start", "end")
    added = [
        (rows[place], Use(texts[place], start, end))
        for place, start, end in hits.iter_rows()
        if (texts[place], start) not in known
    ]
    frame = grouped.frame.select(pl.all().gather([row for row, _ in added]))
    return replace(
        grouped,
        frame=pl.concat([grouped.frame, frame.with_columns(control=True)]),
        uses=[*grouped.uses, *(use for _, use in added)],
    )


def beside(table: pl.DataFrame, control: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The main table with the control words' effect in each row, and a note where they agree."""
    ours = control.select("difference", "ci_low", "ci_high", "p").rename("control_{}".format)
    table = table.hstack(ours).with_columns(n_control=control["n_group"])
    reaches = (
        (pl.col(f"{side}ci_high") - pl.col(f"{side}ci_low")) / 2 for side in ("", "control_")
    )
    excess = (pl.col("difference") - pl.col("control_difference")) * pl.col("difference").sign()
    shared = table.filter(
        pl.col("p_adjusted") <= 0.05,
        pl.col("control_p") <= 0.05,
        pl.col("control_difference") * pl.col("difference") > 0,
        excess <= pl.sum_horizontal(reach**2 for reach in reaches).sqrt(),
    )
    if shared.height:
        notes.add(
            "The control words show a like or larger effect on "
            f"{listed(shared['scale'].unique(maintain_order=True).to_list())}, "
            "so it may not be particular to the words under study."
        )
    if table["control_p"].null_count() > table["p"].null_count():
        notes.add("The control words have too few units for a test; give more, or commoner ones.")
    return table
