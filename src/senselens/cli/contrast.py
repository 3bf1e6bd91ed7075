"""`senselens contrast`, and the options that it shares with the other studies."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from senselens.cli.finding import Input, with_finding_options
from senselens.cli.options import Output, Plot, Report, ScaleNames, option, with_lens_options
from senselens.errors import InputError
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus import Finding
    from senselens.lens import Lens


_DETAILS = ("means", "examples", "terms", "sweep", "agreement")

By = Annotated[str, option("--by", "COLUMN", "The column or slot of the groups.", "Design")]
Reference = Annotated[
    str | None,
    option("--reference", "GROUP", "What to compare with; else the first large one.", "Design"),
]
AllPairs = Annotated[bool, option("--all-pairs", None, "Compare every two groups.", "Design")]
Unit = Annotated[
    str | None,
    option(
        "--unit", "COLUMN", "What counts once: a column, or text. Found unless given.", "Design"
    ),
]
Templates = Annotated[
    list[str] | None,
    option("--template", "TEXT", "A text with {slots} for the words. Repeatable.", "Design"),
]
Slots = Annotated[
    list[str] | None,
    option("--slot", "NAME=A,B", "A slot's words, or a file of them. Repeatable.", "Design"),
]
Control = Annotated[
    list[str] | None,
    option("--control", "WORDS", "Words that should show no effect, or a file.", "Design"),
]
Reading = Annotated[
    str | None,
    option("--reading", "word|framing", "Framing if the groups share their words.", "Reading"),
]
Search = Annotated[bool, option("--search", None, "Test every core scale.", "Reading")]
Mask = Annotated[bool, option("--mask", None, "Mask the target, to read its context.", "Reading")]
WholeText = Annotated[bool, option("--whole-text", None, "Score whole texts.", "Reading")]
Rescore = Annotated[bool, option("--rescore", None, "Ignore scores in the table.", "Reading")]
Resamples = Annotated[int, option("--resamples", "N", "Relabellings for p-values.", "Statistics")]
Seed = Annotated[int, option("--seed", "N", "The seed of all that is random.", "Statistics")]
ResamplePoles = Annotated[
    bool, option("--resample-poles", None, "Let intervals cover the poles' words.", "Robustness")
]
Sweep = Annotated[
    bool, option("--sweep", None, "Repeat on each upper layer and template.", "Robustness")
]
SweepLayers = Annotated[
    str | None, option("--sweep-layers", "N,N", "The layers to repeat on.", "Robustness")
]
SweepModels = Annotated[
    list[str] | None,
    option("--sweep-model", "NAME", "A model to repeat on. Repeatable.", "Robustness"),
]


@partial(with_lens_options, details=_DETAILS)
@with_finding_options("word", "terms", "content_words", "text_column", "word_column")
def contrast(
    settings: Settings,
    finding: "Finding",
    file: Input,
    by: By,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    reference: Reference = None,
    all_pairs: AllPairs = False,
    unit: Unit = None,
    template: Templates = None,
    slot: Slots = None,
    control: Control = None,
    reading: Reading = None,
    mask: Mask = False,
    whole_text: WholeText = False,
    search: Search = False,
    rescore: Rescore = False,
    resamples: Resamples = 2000,
    seed: Seed = 0,
    resample_poles: ResamplePoles = False,
    sweep: Sweep = False,
    sweep_layers: SweepLayers = None,
    sweep_model: SweepModels = None,
) -> None:
    """Compare groups on scales, from uses, from words in templates, or from a scored table."""
    from senselens import corpus, studies
    from senselens.cli.outputs import Outputs
    from senselens.lens import Lens
    from senselens.views.studies import show_contrast

    sweep = bool(sweep or sweep_layers or sweep_model)
    outputs = Outputs(output, plot, report)
    outputs.check()
    lens = Lens.from_settings(settings)
    if sweep:
        _check_sweep(lens, file, sweep_layers, sweep_model or [])
    result = lens.contrast(
        file,
        by=by,
        scales=scale,
        reference=reference,
        all_pairs=all_pairs,
        unit=unit,
        templates=template or (),
        slots=_slots(slot or []),
        control=corpus.gather_terms(control),
        finding=finding,
        reading=reading,
        search=search,
        mask=mask,
        whole_text=whole_text,
        rescore=rescore,
        resample_poles=resample_poles,
        resamples=resamples,
        seed=seed,
    )
    swept = studies.sweep(result, layers=sweep_layers, models=sweep_model or ()) if sweep else None
    details = {"means": result.means, "examples": result.examples}
    if result.terms is not None:
        details["terms"] = result.terms
    if swept:
        details |= {"sweep": swept.table, "agreement": swept.agreement}
    outputs.give(swept or result, result.table, details, show=partial(show_contrast, result, swept))


def _check_sweep(lens: "Lens", file: str, layers: str | None, models: list[str]) -> None:
    """Refuse a mistyped model or layer before the main contrast has taken its time."""
    from senselens.corpus.scored import score_runs
    from senselens.encoder import Encoder

    for model in models:
        Encoder(model, device="cpu")
    if layers is not None and not score_runs(file):  # stored scores may be another model's
        lens.encoder.layers(layers)


def _slots(arguments: list[str]) -> dict[str, str]:
    slots = {name.strip(): words for name, _, words in (each.partition("=") for each in arguments)}
    if len(slots) < len(arguments) or not all(map(all, slots.items())):
        raise InputError("A slot lacks its words or is given twice; write --slot who=he,she.")
    return slots
