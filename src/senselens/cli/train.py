"""`senselens train`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from senselens.cli.options import with_lens_options
from senselens.settings import Settings

_MAPPER = "Chang and Chen's mapper"


@with_lens_options
def train(
    settings: Settings,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The matcher to write.")
    ],
    tagged: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="SemCor's folder, or all-words XML. Repeatable."),
    ] = None,
    gloss_model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The sentence-transformers model for definitions."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Passes over the uses.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For weights, order and hold-out.")] = 0,
    mapper: Annotated[
        str | None,
        typer.Option(
            metavar="INPUT",
            help="Train the paper's mapper, on pieces, layers, sentence or word.",
            rich_help_panel=_MAPPER,
        ),
    ] = None,
    context_only: Annotated[
        bool,
        typer.Option(
            "--context-only", help="Leave out the static word vector.", rich_help_panel=_MAPPER
        ),
    ] = False,
    word_vectors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Static word vectors, as text.", rich_help_panel=_MAPPER),
    ] = None,
) -> None:
    """Train a definition matcher for a model and a dictionary. An interrupted run resumes."""
    import polars as pl

    from senselens import Lens
    from senselens.definitions import training
    from senselens.progress import notice
    from senselens.views.terminal import show_table

    method = training.Method(
        layers=settings.layers,
        gloss_model=gloss_model,
        epochs=epochs,
        seed=seed,
        mapper=mapper,
        context_only=context_only,
        word_vectors=word_vectors,
    )
    trained = Lens.from_settings(settings).train(output, tagged=tagged or (), method=method)
    if trained.held_out:
        rows = [(name, *astuple(result)) for name, result in trained.held_out.items()]
        columns = ["held out", "uses", "accuracy", "calibration error"]
        show_table(pl.DataFrame(rows, columns, orient="row"))
        if not tagged:
            notice(
                "These uses are dictionary examples, often their sense's only one, so real text "
                "fares much better. Add --tagged for a fair figure."
            )
    else:
        notice("There are too few uses to hold any out, so accuracy is unknown.")
    notice(f"Trained on {trained.uses:,} uses. Add --matcher {output} to use the result.")
