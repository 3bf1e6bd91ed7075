"""A study's view of a table that holds scores: whether they serve, and how to get them again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from senselens.corpus import Finding, scored
from senselens.corpus.query import read_terms
from senselens.errors import InputError
from senselens.lexicon.dictionary import WORDNET_ID
from senselens.pipeline import Pipeline
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.composites import BUILT_IN, SPELLINGS
from senselens.scales.files.export import pole_record
from senselens.scales.scale import Scale
from senselens.settings import PLAIN, WORDNET
from senselens.stats.labels import listed
from senselens.studies import controls
from senselens.studies.design import Design, hides_target
from senselens.studies.grouped import ROW, TEXT, GroupedUses, Notes, labels, read_columns, strings
from senselens.studies.lemmas import with_words
from senselens.studies.scored_uses import ScoredUses
from senselens.tables import Table, TableLike, as_text, our_column
from senselens.tables.cells import parse_numbers
from senselens.text.targets import fold
from senselens.text.uses import Use

_VECTOR = pl.List(pl.Float32)
_MASKS = ("[MASK]", "<mask>")
_SETTINGS = (
    *("model", "revision", "weights", "device", "precision", "dictionary", "language", "layers"),
    *("decoder_reading", "method", "reading", "pooling", "target_replaced_by", "word_list"),
    "context_sentences",
)
_INHERITED = ("model", "revision", "decoder_reading", "method", "layers")
_PIPELINE = ("weights", "precision", "context_sentences", "layers", "method", "language")
_OTHER_COLUMNS = ("top_", "probability", "unlisted", "vector", "start", "end")


@dataclass(frozen=True)
class StoredScores:
    """The scores that a study asks for, as far as the table holds them."""

    lens: Pipeline
    table: Table
    asked: Design
    columns: dict[str, str | None]
    """The column of each scale that is asked for, or None where the table lacks it."""
    run: Record
    """How the scores were made. Empty unless one believable record covers them all."""

    @classmethod
    def of(
        cls, lens: Pipeline, source: TableLike, table: Table, design: Design, notes: Notes
    ) -> "StoredScores | None":
        """None for a table without scores. A user's own `valence` beside texts is no score."""
        runs = [
            (run, held)
            for run in scored.score_runs(source)
            if (held := scored.run_columns(run, table))
        ]
        names = _names(design, lens)
        if not runs:
            columns = _columns_by_name(lens, table, design, names, notes)
            return cls(lens, table, design, columns, {}) if columns else None
        columns, holders = {}, []
        for name in names or runs[0][1]:
            found = ((run, held[key]) for run, held in runs if (key := our_column(held, name)))
            holder, columns[name] = next(found, (None, None))
            holders += [holder] if holder else []
        return cls(lens, table, design, columns, _common(holders or [runs[0][0]], table, notes))

    @property
    def record(self) -> Record:
        kept = {
            key: value for key, value in self.run.items() if key in (*_SETTINGS, "poles", "origins")
        }
        if self.run:  # the first release had only the word reading
            kept.setdefault("reading", "word")
        return cast(Record, kept) | {"scales": list(self.columns), "templates": []}

    def as_they_are(self, notes: Notes) -> ScoredUses | None:
        """None if the study asks for something that the scores cannot give."""
        if self._lack:
            return None
        self._check_settings()
        grouped, scores = self._rows
        if grouped.unit == ROW and not self.asked.unit:
            notes.add("No column of texts was found, so each row is a unit; else give `unit`.")
        if self.asked.control:
            grouped = controls.mark_control(grouped, self.asked.control, self.lens.dictionary)
            if not grouped.frame["control"].any():
                raise InputError(
                    f"No row of {self.table.name} has a control word as its target; "
                    "score those too, or add `rescore` to find them in the texts."
                )
        grouped.report(notes)
        rows = grouped.ok
        vectors = self._vectors(rows) if self.asked.keeps_vectors else None
        return ScoredUses(grouped.take(rows), list(self.columns), scores[rows], vectors)

    def read_again(self) -> tuple[Pipeline, Design]:
        """What scores the texts as the record says, but for the options that the user gives."""
        name = self.table.name
        if not self.run and not self.asked.rescore:
            raise InputError(
                f"{name} holds scores, but {self._lack}, and no record says how they were made; "
                "score it again into a file, or add `rescore` to ignore its scores."
            )
        if not self.run:
            notice(f"The scores in {name} have no record, so they are replaced by fresh ones.")
            return self.lens, self.asked
        if not self.asked.finds_uses:  # The texts would be read at the latest run's targets.
            self._check_one_target(
                [*filter(None, self.columns.values()), list(self.table.schema)[-1]]
            )
        notice(f"{name} is scored again: as before, but for the options given here.")
        lens = self.pipeline()
        if not self.asked.rescore:
            self._check_settings()
        is_same = {
            "model": lens.encoder.fingerprint.accepts(self.run.get("weights")),
            "dictionary": lens.dictionary.has_base_of(self.run.get("dictionary", "")),
        }
        for option in is_same:
            if getattr(self.lens.settings, option) is None and not is_same[option]:
                raise InputError(
                    f"{name} was scored with the {option} {self.run.get(option)}, which has "
                    f"changed or is not at hand; name it with `{option}`."
                )
        design = self.design()
        if not self.asked.rescore or self.lens.settings.scales is None:
            self._check_poles(pole_record(lens.catalogue.named(design.task.scales)))
        return lens, design

    def pipeline(self) -> Pipeline:
        """The user's, with the record's settings wherever the user named none."""
        # A record without a decoder's reading is of an encoder, or is older than the choice.
        run: dict[str, Any] = {"decoder_reading": PLAIN, **self.run} if self.run else {}
        settings = given = self.lens.settings
        for option in _INHERITED:  # Once one setting differs, the later ones no longer apply.
            if getattr(given, option) is None:
                settings = replace(settings, **{option: run[option]} if option in run else {})
            elif getattr(given, option) != run.get(option):
                break
        if given.precision == "auto":
            settings = replace(settings, precision=run.get("precision", "auto"))
        if given.context_sentences is None:
            settings = replace(settings, context_sentences=run.get("context_sentences"))
        if given.language is None and given.dictionary is None:
            settings = replace(settings, language=run.get("language"))
        if given.dictionary is None and run.get("dictionary") == WORDNET_ID:
            settings = replace(settings, dictionary=WORDNET)
        is_loaded = "encoder" in vars(self.lens)
        if is_loaded and all(self.lens.record.get(key) == run.get(key) for key in _PIPELINE):
            return self.lens
        return Pipeline(settings)

    def design(self) -> Design:
        """The user's, with the record's scales, reading and text column wherever it names none."""
        design, run = self.asked, self.run
        task, finding = replace(design.task, scales=self._scales), design.finding
        if not (design.templates or hides_target(task) or design.reading):
            stand_in, pooling = run.get("target_replaced_by"), run.get("pooling", "target")
            task = replace(
                task,
                mask=stand_in in _MASKS,
                replace=None if stand_in in _MASKS else stand_in,
                whole_text=None if pooling == "target" or design.finds_uses else pooling,
            )
            design = replace(design, reading=run.get("reading", "word"))
        if not (finding.text_column or design.templates):
            column = run.get("finding", {}).get("text_column")
            if not run.get("word_list"):
                finding = replace(finding, text_column=column)
            elif not design.finds_uses:
                finding, task = replace(finding, word_column=column), replace(task, word_list=True)
        if design.reading:
            task = replace(task, reading=design.reading)
        return replace(design, task=task, finding=finding)

    def poles(self) -> pl.DataFrame:
        rows = [(name, *self._pole_labels(name)) for name in self.columns]
        return pl.DataFrame(rows, ["scale", "low", "high"], orient="row")

    @cached_property
    def _lack(self) -> str | None:
        """What the study needs and the stored scores lack, if anything."""
        design, task, run = self.asked, self.asked.task, self.run
        if design.rescore:
            return "they are to be replaced"
        if missing := [name for name, column in self.columns.items() if column is None]:
            return f"none on {listed(missing)}"
        stand_in = run.get("target_replaced_by")
        is_other_reading = (
            (task.mask and stand_in not in _MASKS)
            or task.replace not in (None, stand_in)
            or task.whole_text not in (None, run.get("pooling"))
            or (
                design.reading
                and (design.reading, stand_in) != (run and run.get("reading", "word"), None)
            )
        )
        if is_other_reading:
            return "they may be from another reading"
        if task.vectors:
            return "not the vectors behind them"
        if design.templates or (design.finds_uses and not self._holds_the_words()):
            return "not of the uses that are asked for"
        return None

    def _vectors(self, rows: np.ndarray) -> np.ndarray | None:
        """The vectors of some rows, if the run that wrote their scores wrote those too."""
        column = our_column(self.table.schema, "vector")
        if not (column and self.run.get("vectors")):
            return None
        batches = (batch.frame[column] for batch in self.table.batches())
        cells = pl.concat(
            each
            if isinstance(each.dtype, pl.List | pl.Array)
            else as_text(each).replace("", None).str.json_decode(_VECTOR)
            for each in batches
        ).gather(rows)
        if cells.has_nulls():
            return None
        return cells.cast(_VECTOR).explode().to_numpy().reshape(len(rows), -1)

    def _holds_the_words(self) -> bool:
        """Whether the scored targets are exactly the words that the study names."""
        finding = self.asked.finding
        if self.run.get("finding") == finding.record:
            return True
        if replace(finding, word=None, terms=None, text_column=None) != Finding():
            return False
        wanted = set(map(fold, [finding.word] if finding.word else read_terms(finding.terms or ())))
        grouped, forms = self._rows[0], self.lens.dictionary.forms
        targets = {fold(grouped.uses[row].target) for row in grouped.ok}
        matched = [wanted & {target, *forms(target)} for target in targets]
        return all(matched) and wanted == set().union(*matched)

    @cached_property
    def _rows(self) -> tuple[GroupedUses, np.ndarray]:
        """The table's rows, and their scores: (rows, scales)."""
        table, design = self.table, self.asked
        columns = [column for column in self.columns.values() if column]
        if not table.height:
            raise InputError(f"{table.name} has no rows below its header; check the file.")
        text = scored.text_column(table, design.finding.text_column, self.run)
        before = scored.columns_before(table, columns[0])
        self._check_one_target(columns)
        quoted, status = text or table.find("word"), our_column(before, "status")
        term, *category = scored.term_columns(before) or [""]
        word, target = term or table.find("lemma", "word"), text and our_column(before, "target")
        uses, texts = list[Use](), dict[str, str]()  # Rows with the same text share one string.
        rows = read_columns(
            table,
            [*design.columns, status, word, target, *columns],
            besides=quoted,
            each_batch=lambda batch: uses.extend(scored.uses_of_rows(batch, quoted, texts, before)),
        )
        scores = np.column_stack([rows.floats(column) for column in columns])
        frame = pl.DataFrame({"row": np.arange(table.height)}).with_columns(
            group=labels(rows, table.require(design.by)),
            word=strings(rows, word) if word else pl.lit(design.finding.word, pl.String),
        )
        if status:
            statuses = labels(rows, status).str.to_lowercase()
            frame = frame.with_columns(status=statuses.fill_null("no status"))
        unit = (
            "word" if self.run.get("word_list") or (quoted and not text) else TEXT if text else ROW
        )
        grouped = GroupedUses.of_rows(frame, uses, rows, design.by, unit).with_unit(design.unit)
        if target:
            grouped = with_words(grouped, self.lens.dictionary)
        unscored = grouped.ok[np.isnan(scores).any(axis=1)[grouped.ok]]
        grouped = grouped.failing(unscored, "no score").failing(rows.problems, "unreadable")
        if target:  # A text that was edited after scoring no longer has the score beside it.
            cells = rows.cells(target)
            moved = [
                at
                for at in grouped.ok.tolist()
                if uses[at].end and uses[at].target.strip() != cells[at]
            ]
            grouped = grouped.failing(moved, "offsets contradict the target")
        if table.require(design.by) in category:
            grouped, sources = grouped.in_each_category()
            scores = scores[sources]
        return grouped, scores

    @cached_property
    def _scales(self) -> list[str | Scale]:
        """The scales that are asked for. A stored one keeps the poles that it was scored with."""
        given, recorded = self.asked.scales or list(self.columns), self.run.get("poles", {})
        own = {scale.name for scale in self.lens.catalogue.own}
        return [
            self._recorded_pair(each, recorded[each]) or each
            if isinstance(each, str) and each in recorded and each not in own
            else each
            for each in given
        ]

    def _recorded_pair(self, name: str, poles: dict[str, list[str]]) -> Scale | None:
        """A pair of plain words may name another scale by now, so its senses are taken."""
        senses = [self.lens.catalogue.dictionary.keyed(key) for key in poles["low"] + poles["high"]]
        if ":" in name and len(senses) == 2 and senses[0] and senses[1]:
            return Scale.between(senses[0], senses[1], name)
        return None

    def _check_one_target(self, columns: Sequence[str]) -> None:
        starts = {our_column(scored.columns_before(self.table, each), "start") for each in columns}
        if len(starts - {None}) > 1:
            raise InputError(
                f"{self.table.name} holds the results of runs on different targets; "
                "name the `scales` of one run, or score the texts again."
            )

    def _check_poles(self, poles: dict[str, Any]) -> None:
        """Scores on one scale must not pass for those on another of the same name."""
        for name, recorded in self.run.get("poles", {}).items():
            if name in self.columns and poles.get(name, recorded) != recorded:
                raise InputError(
                    f"{self.table.name} was scored with other poles for {name}; "
                    "give the same `Lens(scales=...)` as then, or new ones with `rescore`."
                )

    def _check_settings(self) -> None:
        """Scores from one model must not pass for those of another that the user names."""
        run = cast(dict[str, Any], self.run)
        for option in _INHERITED:
            key = option if option in ("layers", "method") else "weights"
            if getattr(self.lens.settings, option) is None or key not in run:
                continue
            now = self.pipeline()
            is_same = now.encoder.fingerprint.accepts(run[key]) or now.record.get(key) == run[key]
            if not is_same:
                raise InputError(
                    f"{self.table.name} was scored with the {option} {run.get(option, PLAIN)}; "
                    f"leave out `{option}`, or add `rescore`."
                )
        if run and self.lens.settings.context_sentences not in (None, run.get("context_sentences")):
            raise InputError(
                f"{self.table.name} was scored with another context; "
                "leave out `context_sentences`, or add `rescore`."
            )
        given = [scale for scale in self.asked.scales if isinstance(scale, Scale)]
        self._check_poles(pole_record([*self.lens.catalogue.own, *given]))

    def _pole_labels(self, name: str) -> tuple[str, str]:
        """A scored table need not come with its scales, so the name may be all that there is."""
        given = [s for s in self.asked.scales if isinstance(s, Scale) and s.name == name]
        low, _, high = name.partition(":")
        if high and not given:
            return low.split(".")[0], high.split(".")[0]
        try:
            (scale,) = given or self.lens.catalogue.named(name)
        except InputError:
            return "low", "high"
        return scale.low.label, scale.high.label


def _names(design: Design, lens: Pipeline) -> list[str]:
    given = design.scales or lens.catalogue.own
    return [each.name if isinstance(each, Scale) else each for each in given]


def _common(runs: Sequence[Record], table: Table, notes: Notes) -> Record:
    """One record for scores from several runs, if those agree in their settings."""
    first, *others = runs
    if any(run.get(key) != first.get(key) for run in others for key in _SETTINGS):
        notes.add(f"The scores in {table.name} come from runs with different settings.")
        return {}
    return first | {
        "poles": {name: poles for run in runs for name, poles in run.get("poles", {}).items()}
    }


def _columns_by_name(
    lens: Pipeline, table: Table, design: Design, names: Sequence[str], notes: Notes
) -> dict[str, str | None]:
    """Without a record, scores are known by their place after our `status`, and by their names."""
    has_texts = scored.text_column(table, design.finding.text_column) or table.find("word")
    after = scored.after_status(table)
    if not has_texts and any(our_column(table.schema, name) for name in names):
        # No model could make up for a missing column.
        return {name: our_column(table.schema, name) or table.require(name) for name in names}
    if not after:
        return {}
    known = scored.known_scales(after, (*BUILT_IN, *SPELLINGS))
    columns = {name: our_column(after, name) for name in names or known}
    others = [name for name in after if name not in map(table.find, design.columns)]
    unknown = _other_numbers(table, others, known) if our_column(table.schema, "target") else []
    if unknown and not columns and not design.rescore:
        raise InputError(
            f"{table.name} has no record to say which columns are scores; "
            f"name them with `scales`, from {listed(unknown)}, or add `rescore`."
        )
    if unknown and known and not names:
        notes.add(f"The columns {listed(unknown)} are no known scales; `scales` can name them.")
    return columns if known or unknown or any(columns.values()) else {}


def _other_numbers(table: Table, columns: Sequence[str], known: Sequence[str]) -> list[str]:
    first = next((rows.frame for rows in table.batches()), pl.DataFrame(schema=table.schema))
    names = {column: scored.unprefixed(column) for column in columns}
    return [
        name
        for column, name in names.items()
        if name not in known
        and not name.startswith(_OTHER_COLUMNS)
        and not first[column].dtype.is_nested()
        and np.isfinite(parse_numbers(first[column])[0]).any()
    ]
