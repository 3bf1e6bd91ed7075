"""A contrast of a table that holds scores: from them, or by reading it again as before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.scales.catalogue import Catalogue
from senselens.scales.files.export import pole_record
from senselens.settings import Settings
from senselens.studies import controls, scored
from senselens.studies.design import Design
from senselens.studies.grouped import Notes
from senselens.studies.measuring import Measured, as_lens, dictionary_of, pole_table
from senselens.studies.observed import Observed
from senselens.tables import Table

_OF_THAT_RUN = ("version", "input", "output", "statuses", "notes", "top", "vectors")
_MASKS = ("[MASK]", "<mask>")


def from_scores(
    lens: "Pipeline | Settings", table: Table, design: Design, record: dict[str, Any], notes: Notes
) -> Measured | None:
    """None unless the table holds every scale that is asked for."""
    asked = design.task.scales
    names = [asked] if isinstance(asked, str) else asked
    if names is not None and not (isinstance(names, Sequence) and _all_text(names)):
        return None
    catalogue = (
        Catalogue(dictionary_of(lens), lens) if isinstance(lens, Settings) else lens.catalogue
    )
    names = names or [scale.name for scale in catalogue.own]
    text = scored.text_column(table, design.finding.text_column, record)
    if not (columns := scored.score_columns(table, names, record, text)):
        return None
    _check_settings(lens, record, table.name)
    _check_own_scales(catalogue, record, table.name)
    notice(f"{table.name} holds the scores already, so the model is not run.")
    grouped, scores = scored.group_scores(table, columns, text, by=design.by, unit=design.unit)
    if record.get("word_list") and not design.unit:
        grouped = replace(grouped, unit="word")
    if grouped.unit == scored.ROW and not design.unit:
        notes.add("No column of texts was found, so each row is a unit; else give `unit`.")
    if design.control:
        grouped = controls.mark_control(grouped, design.control, dictionary_of(lens))
        if not grouped.frame["control"].any():
            raise InputError(
                f"No row of {table.name} has a control word as its target; "
                "score those too, or add `rescore` to find them in the texts."
            )
    grouped.report(notes)
    rows = grouped.ok
    inherited = {key: value for key, value in record.items() if key not in _OF_THAT_RUN}
    return Measured(
        Observed(grouped.take(rows), list(columns), scores[rows]),
        pole_table([(name, *_pole_labels(name, catalogue)) for name in columns]),
        inherited | {"scales": list(columns), "templates": []},
        design.task,
    )


def as_before(
    lens: "Pipeline | Settings", design: Design, record: dict[str, Any]
) -> "tuple[Pipeline | Settings, Design]":
    """What is left unsaid is as in the table's record, so that a sweep tests the same contrast."""
    settings = lens if isinstance(lens, Settings) else lens.settings
    task, finding = design.task, design.finding
    if task.scales is None and settings.scales is None:
        task = replace(task, scales=record.get("scales"))
    if not (design.templates or task.mask or task.whole_text):
        stand_in, pooling = record.get("target_replaced_by"), record.get("pooling", "target")
        task = replace(
            task,
            mask=stand_in in _MASKS,
            replace=None if stand_in in _MASKS else stand_in,
            whole_text=None if pooling == "target" or design.needs_model else pooling,
        )
    if not (finding.text_column or design.templates):
        column = record.get("finding", {}).get("text_column")
        if not record.get("word_list"):
            finding = replace(finding, text_column=column)
        elif not design.needs_model:
            finding, task = replace(finding, word_column=column), replace(task, word_list=True)
    if isinstance(lens, Settings):
        for option in ("model", "method", "layers"):  # each suits only those before it
            if getattr(lens, option) == getattr(Settings(), option) and option in record:
                lens = replace(lens, **{option: record[option]})
            elif getattr(lens, option) != record.get(option):
                break
    return lens, replace(design, task=task, finding=finding)


def _all_text(names: Sequence[object]) -> bool:
    return all(isinstance(name, str) for name in names)


def _check_settings(lens: "Pipeline | Settings", record: dict[str, Any], name: str) -> None:
    """Scores from one model must not pass for those of another that the user names."""
    settings, usual = lens if isinstance(lens, Settings) else lens.settings, Settings()
    keys = {"model": "weights", "layers": "layers", "method": "method"}
    for option, key in keys.items():
        is_given = getattr(settings, option) != getattr(usual, option)
        if is_given and key in record and as_lens(lens).record[key] != record[key]:
            raise InputError(
                f"{name} was scored with the {option} {record[option]}; "
                f"leave out `{option}`, or add `rescore`."
            )


def _check_own_scales(catalogue: Catalogue, record: dict[str, Any], name: str) -> None:
    for scale, poles in pole_record(catalogue.own).items():
        if record.get("poles", {}).get(scale, poles) != poles:
            raise InputError(
                f"{name} was scored with other poles for {scale}; "
                "leave out `Lens(scales=...)`, or add `rescore`."
            )


def _pole_labels(name: str, catalogue: Catalogue) -> tuple[str, str]:
    """A scored table need not come with its scales, so the name may be all that there is."""
    low, _, high = name.partition(":")
    if high:
        return low.split(".")[0], high.split(".")[0]
    try:
        scale = catalogue.named([name])[0]
    except InputError:
        return "low", "high"
    return scale.low.label, scale.high.label
