"""`senselens define`."""

from typing import Annotated

import typer

from senselens.cli import score as shared
from senselens.cli.explain import Open
from senselens.cli.options import Output, Word, with_lens_options
from senselens.settings import Settings


@with_lens_options
def define(
    settings: Settings,
    file: shared.Input,
    output: Output = None,
    top: Annotated[int, typer.Option("--top", metavar="K", help="Give K definitions a row.")] = 1,
    open: Open = False,
    notes: shared.Notes = False,
    cluster: shared.ClusterAddress = None,
    word: Word = None,
    terms: shared.Terms = None,
    content_words: shared.ContentWords = False,
    drop_unmatched: shared.DropUnmatched = False,
    sample: shared.Sample = None,
    by: shared.By = None,
    seed: shared.Seed = 0,
    text_column: shared.TextColumn = None,
    word_column: shared.WordColumn = None,
) -> None:
    """Give every row of a table its definition. An interrupted run goes on where it stopped."""
    from senselens import corpus

    finding = corpus.Finding(
        word=word,
        terms=corpus.gather_terms(terms),
        content_words=content_words,
        drop_unmatched=drop_unmatched,
        sample=sample,
        by=by or (),
        seed=seed,
        notes=notes,
        text_column=text_column,
        word_column=word_column,
    )
    task = corpus.Define(top=top, open=open)
    shared.run(
        settings, corpus.prepare(file, task, finding, output), task, finding, output, cluster
    )
