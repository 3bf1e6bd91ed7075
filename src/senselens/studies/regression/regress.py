"""`regress`: how scores depend on several predictors at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from senselens import corpus, stats
from senselens.corpus.tasks import whole_text_pooling
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.record import Record
from senselens.scales.catalogue import ScaleNames
from senselens.settings import FilePath
from senselens.stats.formula import Term, parse_formula, variables_of
from senselens.stats.labels import listed
from senselens.studies import methods
from senselens.studies.comparisons import by_scale
from senselens.studies.design import Design
from senselens.studies.grouped import GroupedUses, Notes
from senselens.studies.regression import trends, vectors
from senselens.studies.regression.model import WORD_COLUMNS, Model, References
from senselens.studies.regression.predictors import Predictor
from senselens.studies.results import Regression
from senselens.studies.scored_uses import ScoredUses
from senselens.studies.scoring import (
    Scoring,
    note_stored_reading,
    score_table,
    score_uses,
    scoring_again,
)
from senselens.studies.units import Influence, with_clusters
from senselens.tables import TableLike

MAX_VECTOR_CELLS = 200_000_000
_QUANTILE_GROUPS = 6
_COLUMNS_TESTED = 3
_SCALES_TESTED = 12
_FEW_DEGREES = 3


def regress(
    lens: Pipeline,
    table: TableLike,
    *,
    on: str,
    scales: ScaleNames = None,
    reference: References = None,
    unit: str | None = None,
    word: str | None = None,
    terms: FilePath | Iterable[str] | None = None,
    finding: corpus.Finding | None = None,
    reading: str | None = None,
    mask: bool = False,
    whole_text: bool | str = False,
    rescore: bool = False,
) -> Regression:
    """Regress each scale's scores on the columns in the formula `on`, such as `party * year`.

    `table` holds uses, or what `score` wrote. Numbers and dates get a slope. Other columns, and
    those written as `C(name)`, are groups, each compared with its `reference`: `{"party": "left"}`.
    Errors are clustered by `unit`: by default a column that clusters the scores, else the text.
    """
    if not isinstance(on, str):
        raise InputError("`on` is one formula; join the predictors with +, as in 'party + year'.")
    formula = parse_formula(on)
    columns = [variable.column for variable in variables_of(formula)]
    by, *covariates = sorted(columns, key=lambda name: name.lower() in WORD_COLUMNS)
    design = Design(
        by=by,
        covariates=covariates,
        unit=unit,
        finding=corpus.Finding.of(finding, word=word, terms=terms),
        task=corpus.ScoreTask(scales=scales, mask=mask, whole_text=whole_text_pooling(whole_text)),
        reading=reading,
        rescore=rescore,
        keeps_vectors=True,
    )
    notes = Notes()
    scoring = score_table(lens, table, design, notes, check=partial(_check, formula, reference))
    note_stored_reading(design, scoring, notes)
    model = Model.of(scoring.scored.grouped, formula)
    scored = _with_units(model, scoring.scored, unit, notes)
    model = model.with_references(reference, scored.units)
    for note in model.notes:
        notes.add(note)

    fit = model.fit(scored.scores, scored.units)
    found = _coefficient_table(model, fit, scored)
    _note_results(model, found, scored.grouped.unit, notes)
    found = found.with_columns(reading=pl.lit(scoring.record.get("reading"), pl.String))
    if own := _word_reading(scoring, scored):
        beside = _coefficient_table(model, model.fit(own.scores, own.units), own)
        found = found.hstack(
            beside.select("estimate", "ci_low", "ci_high", "p").rename("word_{}".format)
        )
    axes = trends.trend_axes(model)
    lines, means = trends.trend_tables(model, fit, scored, *axes) if axes else (None, None)
    overall, nearest = _vector_tables(model, own or scored, scoring, notes)

    record: Record = scoring.record | methods.counts(scored, by_group=False)
    del record["by"]
    record |= {
        "command": "regress",
        "formula": on,
        "references": model.references,
        "centres": _interaction_centres(model),
        "mix_held_fixed": model.holds_words_fixed,
    }
    if axes:
        record["trend"] = {
            "along": axes[0].name,
            "is_date": axes[0].is_date,
            "is_time": axes[0].is_time,
        }
    method = _method(record, model, has_overall=overall is not None)
    return Regression(
        table=by_scale(found, scored.scales),
        poles=scoring.poles,
        record=methods.described(record, method, notes),
        trend=None if lines is None else by_scale(lines, scored.scales),
        means=None if means is None else by_scale(means, scored.scales),
        overall=overall,
        nearest=nearest,
    ).like(table)


def _check(formula: Sequence[Term], reference: References, grouped: GroupedUses) -> None:
    """Refuse a regression that cannot be fitted, before the model has taken its time."""
    model = Model.of(grouped, formula)
    units = grouped.frame["unit"].gather(model.rows).rank("dense")
    _check_units(units, grouped.unit)
    model.with_references(reference, units.to_numpy()).fit(np.zeros(len(units)))


def _check_units(units: pl.Series, name: str) -> None:
    if (count := units.n_unique()) < stats.MIN_UNITS:
        raise InputError(
            f"Counting by {name}, there are {count} units, and a regression needs "
            f"{stats.MIN_UNITS}; add data, or choose another `unit`."
        )


def _with_units(model: Model, scored: ScoredUses, unit: str | None, notes: Notes) -> ScoredUses:
    """The uses that take part, with their final units."""
    scored = scored.take(model.rows)
    _check_units(scored.grouped.frame["unit"], scored.grouped.unit)
    if unit is None:
        # The texts of one year may share its events, so a time can be both predictor and unit.
        passed_over = [
            each.variable.column
            for each in model.named
            if not each.is_time or 2 * pl.Series(each.values).n_unique() > len(each.values)
        ]
        scored = with_clusters(scored, notes, _influences(model, scored), passed_over)
        _check_units(scored.grouped.frame["unit"], scored.grouped.unit)
    return scored


def _influences(model: Model, scored: ScoredUses) -> Iterator[Influence]:
    """What each use adds to each predictor's estimates, from a first fit without clusters."""
    fit = model.fit(scored.scores[:, :: 1 + (len(scored.scales) - 1) // _SCALES_TESTED])
    residuals = fit.residuals()
    for predictor in model.named:
        columns = [
            row
            for row, place in enumerate(model.reported)
            if any(factor.variable == predictor.variable for factor in model.design.columns[place])
        ]
        weights = fit.weights(model.coefficients[columns[:_COLUMNS_TESTED]])
        values = (weights[:, :, None] * residuals[:, None]).reshape(len(residuals), -1)
        yield Influence(_groups(predictor), values)


def _groups(predictor: Predictor) -> np.ndarray:
    """Its levels, or a few ranges of a number, within which clusters may be nested."""
    if predictor.levels is not None:
        return predictor.values
    cuts = np.quantile(predictor.values, np.arange(1, _QUANTILE_GROUPS) / _QUANTILE_GROUPS)
    return np.searchsorted(cuts, predictor.values) + np.searchsorted(
        cuts, predictor.values, "right"
    )


def _coefficient_table(model: Model, fit: stats.LeastSquares, scored: ScoredUses) -> pl.DataFrame:
    """A row for each predictor and scale, predictor by predictor."""
    found = fit.coefficients(model.coefficients)
    interval, count = found.interval(), len(scored.scales)
    columns = [model.design.columns[place] for place in model.reported]
    references = [
        ", ".join(each.reference for each in c if each.reference) or None for c in columns
    ]
    deviations = np.where(fit.deviations > 0, fit.deviations, np.nan)
    standardising = np.outer(list(map(model.spread, columns)), 1 / deviations)
    return pl.DataFrame(
        {
            "scale": list(scored.scales) * len(columns),
            "predictor": [model.design.names[at] for at in model.reported for _ in range(count)],
            "estimate": found.estimate.ravel(),
            "ci_low": interval.low.ravel(),
            "ci_high": interval.high.ravel(),
            "p": found.p.ravel(),
            "p_adjusted": stats.holm(found.p).ravel(),
            "effect_size": (found.estimate * standardising).ravel(),
            "standard_error": found.standard_error.ravel(),
            "df": found.degrees_of_freedom.ravel(),
            "reference": pl.Series(
                [each for each in references for _ in range(count)], dtype=pl.String
            ),
        },
        nan_to_null=True,
    )


def _note_results(model: Model, table: pl.DataFrame, unit: str, notes: Notes) -> None:
    def predictors(condition: pl.Expr) -> str:
        return listed(table.filter(condition)["predictor"].unique(maintain_order=True).to_list())

    if table["p"].is_null().all():
        raise InputError(
            f"No predictor can be tested: each estimate rests on a single {unit}; "
            "choose another `unit`, or other predictors."
        )
    if untested := predictors(pl.col("p").is_null()):
        notes.add(
            f"There is no interval or p-value for {untested}, which rests on a single {unit}."
        )
    if uncertain := predictors(pl.col("df") < _FEW_DEGREES):
        notes.add(f"A few units carry most of the weight for {uncertain}, so intervals are wide.")
    for name, centre in _interaction_centres(model).items():
        notes.add(f"The predictors that interact with {name} are given at its mean, {centre:.6g}.")


def _interaction_centres(model: Model) -> dict[str, float]:
    """Elsewhere, centring changes only the intercept."""
    interacting = variables_of(term for term in model.terms if len(term) > 1)
    return {str(each): model.centres[each] for each in interacting if each in model.centres}


def _word_reading(scoring: Scoring, scored: ScoredUses) -> ScoredUses | None:
    """To stand beside a framing that the model has just read, if it can read the same uses."""
    if not scoring.ran_model or scoring.record.get("reading") != "framing":
        return None
    lens, task = scoring_again(scoring, "The word reading")
    own = score_uses(lens, scored.grouped, replace(task, reading="word", vectors=True), Notes())
    return own.scored if len(own.scored.scores) == len(scored.scores) else None


def _vector_tables(
    model: Model, scored: ScoredUses, scoring: Scoring, notes: Notes
) -> tuple[pl.DataFrame | None, pl.DataFrame | None]:
    """The overall test needs vectors. The nearest words also need the model to be running."""
    if scored.vectors is None:
        return None, None
    if scored.vectors.size > MAX_VECTOR_CELLS:
        most = MAX_VECTOR_CELLS // scored.vectors.shape[1]
        notes.add(f"There is no overall test, which takes at most {most:,} uses.")
        return None, None
    fit = model.fit(scored.vectors, scored.units)
    lens, task = scoring.lens, scoring.task
    reads_words = scoring.ran_model and task and not task.whole_text
    nearest = vectors.nearest_table(lens, model, fit, scored) if lens and reads_words else None
    return vectors.overall_table(model, fit), nearest


def _method(record: Record, model: Model, *, has_overall: bool) -> str:
    references = "; ".join(f"{name}: {level}" for name, level in record["references"].items())
    centres = "; ".join(f"{name}: {centre:.6g}" for name, centre in record["centres"].items())
    dates = ", ".join(each.name for each in model.named if each.is_date)
    return methods.sentences(
        methods.provenance(record),
        f"Each scale's scores were regressed on {record['formula'].strip()} by least squares.",
        references and f"Groups were compared with a reference ({references}).",
        dates and f"Dates ({dates}) were counted in years.",
        centres and f"Numbers in interactions were centred on their means ({centres}).",
        record["mix_held_fixed"] and "The mix of words was held fixed, by a fixed effect for each.",
        "Uses with a missing predictor were left out, and copies of a text counted once.",
        f"Standard errors were clustered by {record['unit']} ({record['units']['all']:,} clusters) "
        "with the CR2 correction (Bell and McCaffrey 2002). The 95% intervals and p-values use "
        "Student's distribution, with degrees of freedom from a random-effects working model "
        "(Imbens and Kolesár 2016); below 50, these were matched to the exact 5% critical value "
        "under that model. The p-values were adjusted over all rows by Holm's (1979) method.",
        "The effect size is the estimate in standard deviations of the scores, and for a number "
        "per standard deviation of that number.",
        has_overall
        and "The whole vectors were regressed on the same predictors, and each coefficient's "
        "length was tested by Dempster's (1958) test with the same clusters.",
    )
