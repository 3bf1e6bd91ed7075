"""`senselens regress`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from senselens.cli.contrast import Mask, Reading, Rescore, WholeText
from senselens.cli.finding import Input, with_finding_options
from senselens.cli.options import Output, Plot, Report, ScaleNames, option, with_lens_options
from senselens.settings import Settings

if TYPE_CHECKING:
    from senselens.corpus import Finding

_DETAILS = ("trend", "means", "overall", "nearest")

On = Annotated[
    str, option("--on", "FORMULA", 'The predictors, as "party + year" or "party * year".', "Design")
]
References = Annotated[
    list[str] | None,
    option("--reference", "COLUMN=GROUP", "The group to compare with. Repeatable.", "Design"),
]
Unit = Annotated[
    str | None,
    option("--unit", "COLUMN", "The clusters: a column, or text. Found unless given.", "Design"),
]


@partial(with_lens_options, details=_DETAILS)
@with_finding_options("word", "terms", "text_column", "word_column")
def regress(
    settings: Settings,
    finding: "Finding",
    file: Input,
    on: On,
    scale: ScaleNames = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    reference: References = None,
    unit: Unit = None,
    reading: Reading = None,
    mask: Mask = False,
    whole_text: WholeText = False,
    rescore: Rescore = False,
) -> None:
    """Regress scores on groups, numbers and dates, from uses or from a scored table."""
    from senselens.cli.outputs import Outputs
    from senselens.lens import Lens
    from senselens.views.studies import show_regression

    outputs = Outputs(output, plot, report)
    outputs.check()
    result = Lens.from_settings(settings).regress(
        file,
        on=on,
        scales=scale,
        reference=reference,
        unit=unit,
        finding=finding,
        reading=reading,
        mask=mask,
        whole_text=whole_text,
        rescore=rescore,
    )
    details = {name: frame for name in _DETAILS if (frame := getattr(result, name)) is not None}
    outputs.give(result, result.table, details, show=partial(show_regression, result))
