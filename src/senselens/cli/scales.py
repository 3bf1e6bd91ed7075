"""`senselens scales`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from senselens.cli.options import Output, with_lens_options
from senselens.errors import InputError
from senselens.record import Record
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.lens import Lens
    from senselens.scales.catalogue import Catalogue
    from senselens.scales.scale import Scale

app = typer.Typer(no_args_is_help=True, help="Find, check, fit, select and export scales.")

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SCALE]...", help="Scales by name, as valence or bad:good; or core, or all."
    ),
]
MoreNames = Annotated[list[str] | None, typer.Option("--scale", "-s", hidden=True)]
ScalesOutput = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="A table of scales, or a .safetensors built space."
    ),
]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The column of ratings.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The random seed.")]


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


def _count(text: str) -> Any:
    return typer.Option(metavar="K", min=1, help=text)


@app.command()
@with_lens_options
def search(
    settings: Settings,
    query: Annotated[list[str], typer.Argument(help="A word, or a short description.")],
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Ask the model, and not only the dictionary.")
    ] = False,
    top: Annotated[int, _count("How many scales.")] = 10,
    output: Output = None,
) -> None:
    """Find scales by word or by meaning."""
    from senselens.progress import notice
    from senselens.tables import write_table
    from senselens.views.scales import show_found

    _check(output)
    found = _lens(settings).search_scales(" ".join(query), meaning=meaning, top=top)
    if found.is_empty():
        notice("No scale has that word or a related one; try --meaning.")
    write_table(found, output) if output else show_found(found)


@app.command()
@with_lens_options
def check(
    settings: Settings,
    names: Names = None,
    scale: MoreNames = None,
    ratings: Annotated[Path | None, _file("People's ratings of words or uses.")] = None,
    column: Column = None,
    evidence: Annotated[Path | None, _file("Write a table with every word of the poles.")] = None,
    seed: Seed = 0,
    output: Output = None,
) -> None:
    """Show the evidence for scales, and how well they measure."""
    from senselens.scales import check as checking
    from senselens.tables import write_table
    from senselens.views.scales import show_check

    if column and not ratings:
        raise InputError("--column names a column of ratings; give --ratings too.")
    for table in (output, evidence):
        _check(table)
    asked = _asked(names, scale)
    result = checking.check(_lens(settings), asked, ratings=ratings, column=column, seed=seed)
    if evidence:
        write_table(result.evidence, evidence)
    write_table(result.table, output, record=result.record) if output else show_check(result)


@app.command()
@with_lens_options
def fit(
    settings: Settings,
    ratings: Annotated[Path, typer.Argument(metavar="FILE", help="Rated words or uses.")],
    name: Annotated[str | None, typer.Option(metavar="S", help="The new scale's name.")] = None,
    column: Column = None,
    start: Annotated[
        str, typer.Option("--from", metavar="S", help="The seed scale: a name, auto or none.")
    ] = "auto",
    seed: Seed = 0,
    output: ScalesOutput = None,
) -> None:
    """Make a scale from rated words or uses, and cross-validate it."""
    from senselens.scales import fit as fitting
    from senselens.views.scales import show_fit

    _check(output, or_space=True)
    lens, first = _lens(settings), None if start.lower() == "none" else start
    result = fitting.fit(lens, ratings, name=name, column=column, start=first, seed=seed)
    if output:
        _write(settings, [result.scale], output, lens, result.record)
    if str(output) != "-":
        show_fit(result)


@app.command()
@with_lens_options
def select(
    settings: Settings,
    names: Names = None,
    scale: MoreNames = None,
    merge: Annotated[
        float | None, typer.Option(metavar="COSINE", help="Join scales with poles this alike.")
    ] = None,
    corpus: Annotated[Path | None, _file("Drop the scales that these texts never use.")] = None,
    min_uses: Annotated[
        int, typer.Option(metavar="N", min=0, help="The uses that a scale needs in the corpus.")
    ] = 1,
    variance: Annotated[int | None, _count("Keep the K scales that vary most.")] = None,
    orthogonality: Annotated[int | None, _count("Keep K scales that overlap least.")] = None,
    output: ScalesOutput = None,
) -> None:
    """Narrow many scales down to a few."""
    from senselens.progress import notice
    from senselens.scales import select as selecting

    _check(output, or_space=True)
    lens = _lens(settings)
    kept = selecting.select(
        lens,
        _asked(names, scale) or "all",
        merge=merge,
        corpus=corpus,
        min_uses=min_uses,
        variance=variance,
        orthogonality=orthogonality,
    )
    _write(settings, kept, output, lens)
    notice(f"Kept {len(kept):,} scales.")


@app.command()
@with_lens_options
def export(
    settings: Settings,
    names: Names = None,
    scale: MoreNames = None,
    corpus: Annotated[Path | None, _file("Take your scales' missing examples from here.")] = None,
    output: ScalesOutput = None,
) -> None:
    """Write scales as a table to edit, or as a built space to reuse."""
    _check(output, or_space=True)
    catalogue, asked = _catalogue(settings, corpus), _asked(names, scale)
    scales = catalogue.named(asked)
    _write(settings, scales, output)


@app.command()
@with_lens_options
def survey(
    settings: Settings,
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="Uses to ask about, or a survey's folder.")
    ],
    answers: Annotated[
        list[Path] | None, typer.Argument(help="Filled-in sheets of that survey, to score.")
    ] = None,
    seed: Seed = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="A new folder, or the scores' table."),
    ] = None,
) -> None:
    """Write questionnaires about your words, or score the answers."""
    if answers:
        from senselens.scales.answers import KEY_FILE, score_answers
        from senselens.tables import check_not_input, write_table
        from senselens.views.terminal import show_table

        _check(output)
        check_not_input([source / KEY_FILE], [output])
        scores = score_answers(source, answers)
        write_table(scores, output) if output else show_table(scores)
    elif output:
        from senselens.scales import survey as surveying

        surveying.check_folder(output)
        surveying.survey(_lens(settings), source, seed=seed).write(output)
    else:
        raise InputError("Give -o FOLDER to write a survey, or filled-in sheets to score one.")


def _asked(names: list[str] | None, more: list[str] | None) -> list[str] | None:
    return [*(names or []), *(more or [])] or None


def _lens(settings: Settings) -> "Lens":
    from senselens.lens import Lens

    return Lens.from_settings(settings)


def _catalogue(settings: Settings, corpus: Path | None = None) -> "Catalogue":
    from senselens.lexicon.dictionary import lens_dictionary
    from senselens.scales.catalogue import Catalogue

    return Catalogue(lens_dictionary(settings), settings, corpus=settings.table_file(corpus))


def _check(output: Path | None, *, or_space: bool = False) -> None:
    """Before the work, refuse an output that is no table."""
    from senselens.scales.files.saved import saved_path
    from senselens.tables import check_output

    if not (or_space and saved_path(output)):
        check_output(output)


def _write(
    settings: Settings,
    scales: Sequence["Scale"],
    output: Path | None,
    lens: "Lens | None" = None,
    record: Record | None = None,
) -> None:
    """Only a built space needs the model."""
    from dataclasses import replace

    from senselens.scales.files.export import long_form
    from senselens.scales.files.saved import saved_path
    from senselens.tables import write_table

    if path := saved_path(output):
        (lens or _lens(replace(settings, scales=scales))).builder().save(scales, path)
    else:
        write_table(long_form(scales), output, record=record)
