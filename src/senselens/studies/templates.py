"""Uses from words that are set into templates, such as `[{who}] works at {firm}`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from senselens.corpus.query import read_terms
from senselens.errors import InputError
from senselens.stats.labels import listed, tidied
from senselens.studies.grouped import GroupedUses, strings
from senselens.tables import Rows, Table, find_column, read_table
from senselens.text.targets import marked_uses, quote
from senselens.text.uses import Use, parse_pos

_SLOT = re.compile(r"\{([^{}]*)\}")
_ARTICLE = re.compile(r"\b([Aa])\(n\) ")
# Spelling is a fair guide to the first sound, but for these.
_VOWEL_SOUND = re.compile(
    r"(?i)hour|honest|hono|heir|un[aeo]|unim|unin|(?!eu|ewe|once|one\b|u[^aeiou][aeiou])[aeiou]"
)


@dataclass(frozen=True)
class Template:
    """The text before, in and after the target. `{name}` is a slot, and `a(n)` fits its word."""

    parts: tuple[str, str, str]

    @classmethod
    def parse(cls, text: str) -> "Template":
        """The target stands in brackets, which a template with one slot may leave out."""
        slots = _SLOT.findall(text)
        if not slots:
            raise InputError(f"The template {quote(text)} has no slot; write one as {{word}}.")
        marked = _SLOT.sub(r"[\g<0>]", text) if len(slots) == 1 and "[" not in text else text
        if marked.count("[") != 1:
            raise InputError(
                f"The template {quote(text)} needs one target; put the part to read in [brackets]."
            )
        use = marked_uses(marked)[0]
        return cls((use.text[: use.start], use.target, use.text[use.end :]))

    @property
    def slots(self) -> list[str]:
        return list(dict.fromkeys(slot.strip() for slot in _SLOT.findall("".join(self.parts))))

    @property
    def varies_context(self) -> bool:
        """Whether a slot stands outside the target."""
        return any(map(_SLOT.search, self.parts[::2]))

    def fill(self, words: Mapping[str, str]) -> Use:
        """The use with these words in the slots. Brackets and braces in them are plain text."""
        parts = [_SLOT.sub(lambda slot: words[slot[1].strip()], part) for part in self.parts]
        before, target, after = (
            _fit_articles(part, "".join(parts[place + 1 :])) for place, part in enumerate(parts)
        )
        return Use(before + target + after, len(before), len(before) + len(target))


def _fit_articles(part: str, rest: str) -> str:
    return _ARTICLE.sub(
        lambda found: found[1] + ("n " if _VOWEL_SOUND.match(part + rest, found.end()) else " "),
        part,
    )


MAX_FILLED = 2_000_000
WORD = "word"
_TEMPLATE = "senselens_template"

Slots = Mapping[str, str | Sequence[str]]
"""For a slot that no column fills: its words, a file of them, or one string with commas."""


def word_rows(table: Table, column: str | None, *, needed: bool) -> Rows:
    """The table with its words, if it has a column of them, in the column `word`."""
    rows = read_table(table)
    is_list = rows.frame.width == 1 and (not rows.has_header or rows.frame.columns == ["text"])
    if column or is_list:
        own = rows.require(column) if column else rows.frame.columns[0]
        return replace(rows, frame=rows.frame.with_columns(pl.col(own).alias(WORD)))
    if needed and not rows.find(WORD):
        raise InputError(
            f"{rows.name} has no column 'text' or 'word' among {listed(rows.frame.columns)}; "
            "name one with `text_column` or `word_column`."
        )
    return rows


def group_words(
    rows: Rows,
    templates: Sequence[str],
    slots: Slots,
    control: Sequence[str],
    *,
    by: str,
    unit: str | None,
    language: str,
) -> GroupedUses:
    """Every row, with every word of every slot, in every template or in neutral ones."""
    lists = {slot: _slot_words(slot, words) for slot, words in slots.items()}
    choices = _templates_by_row(rows, templates, language)
    _check_size(
        math.prod(map(len, lists.values())) * (len(choices) + len(control)) * len(choices[0])
    )
    placed = pl.DataFrame({_TEMPLATE: choices}).with_row_index("row").explode(_TEMPLATE)
    parsed = {text: Template.parse(text) for text in placed[_TEMPLATE].unique(maintain_order=True)}
    frame = _sheet(rows, placed, lists)
    columns = _slot_columns(list(parsed.values()), frame.columns, lists)
    group = _column(frame, by)
    word = _varying(frame, list(dict.fromkeys(columns.values())), group, lists)
    frame = frame.with_columns(senselens_group=tidied(frame[group]), senselens_control=False)
    if control:
        frame = _with_control(frame, list(columns.values()), word, control)

    uses = []
    for text, *words in frame.select(_TEMPLATE, **{f"={s}": c for s, c in columns.items()}).rows():
        filling = dict(zip(columns, words, strict=True))
        complete = all(filling[slot] for slot in parsed[text].slots)
        uses.append(parsed[text].fill(filling) if complete else None)
    unit_column = _column(frame, unit) if unit else word
    units = tidied(frame[unit_column]) if unit else frame[word]
    is_control = pl.col("senselens_control")
    frame = frame.select(
        template=_TEMPLATE,
        group="senselens_group",
        unit=pl.when(is_control).then(word).otherwise(units).str.to_lowercase(),
        control=is_control,
        status=pl.Series(["ok" if use else "no word" for use in uses], dtype=pl.String),
    )
    return GroupedUses.of(frame, uses, by, unit_column.strip())


def _slot_words(slot: str, given: str | Sequence[str]) -> list[str]:
    if not (words := read_terms(given)):
        raise InputError(f"The slot {quote(slot)} has no words; list them as {slot}=a,b.")
    return words


def _templates_by_row(rows: Rows, templates: Sequence[str], language: str) -> list[list[str]]:
    """Neutral templates follow a row's part of speech."""
    from senselens.scales.words import neutral_frames  # brings torch, which scored tables spare

    if not rows.frame.height:
        raise InputError(f"{rows.name} has no rows below its header; check the file.")
    if templates:
        return [list(dict.fromkeys(templates))] * rows.frame.height
    parts = (parse_pos(tag) if tag else None for tag in rows.cells(rows.find("pos")))
    return [[frame.format("[{word}]") for frame in neutral_frames(language, p)] for p in parts]


def _check_size(texts: int) -> None:
    if texts > MAX_FILLED:
        raise InputError(
            f"These words and templates make {texts:,} texts, over the limit of {MAX_FILLED:,}; "
            "use fewer of either."
        )


def _sheet(rows: Rows, placed: pl.DataFrame, lists: Mapping[str, list[str]]) -> pl.DataFrame:
    """A row per text to be made: the table's columns, the template and the listed slots."""
    frame = pl.DataFrame({_literal(name): strings(rows, name) for name in rows.frame.columns})
    frame = frame[placed["row"]].with_columns(placed[_TEMPLATE])
    if find_column(frame.columns, "template") is None:
        frame = frame.with_columns(template=_TEMPLATE)
    for slot, words in lists.items():
        if find_column(frame.columns, slot) is not None:
            raise InputError(f"Both a column and a list fill the slot {slot}; leave one out.")
        frame = frame.join(pl.DataFrame({slot: words}), how="cross", maintain_order="left_right")
    return frame


def _slot_columns(
    templates: Sequence[Template], columns: Sequence[str], lists: Mapping[str, object]
) -> dict[str, str]:
    """The column that fills each slot. The `word` column fills one slot of any name."""
    slots = dict.fromkeys(slot for template in templates for slot in template.slots)
    found = {slot: find_column(columns, slot) for slot in slots}
    for slot in (slot for slot, column in found.items() if column is None):
        if (spare := find_column(columns, WORD)) is None or spare in found.values():
            raise InputError(
                f"Nothing fills the slot {{{slot}}}; "
                f"add a column of that name, or list its words in `slots`."
            )
        found[slot] = spare
    for slot in lists.keys() - found.values():
        raise InputError(f"No template has the slot {{{slot}}}; check its name.")
    return {slot: str(column) for slot, column in found.items()}


def _column(frame: pl.DataFrame, name: str) -> str:
    own = [column for column in frame.columns if not column.startswith("senselens_")]
    return Rows("The table with its slots", frame.select(own), ()).require(_literal(name))


def _literal(name: str) -> str:
    """A name that Polars does not take for a pattern. Headers match with or without the space."""
    return f" {name}" if name.startswith(("^", "*")) else name


def _varying(
    frame: pl.DataFrame, slots: Sequence[str], group: str, lists: Mapping[str, object]
) -> str:
    """The slot whose words were sampled: the one that goes with the groups, if one does.

    A slot with one word for each group, such as he and she, only names the groups.
    """

    def order(slot: str) -> tuple[bool, float, bool, int]:
        words, cells = frame[slot].n_unique(), frame.n_unique([*{slot, group}])
        return cells <= frame[group].n_unique(), cells / words, slot in lists, -words

    return min(slots, key=order)


def _with_control(
    frame: pl.DataFrame, slots: Sequence[str], word: str, control: Sequence[str]
) -> pl.DataFrame:
    """Put control words in the place of the sampled ones, all else being equal.

    Where the words themselves make the groups, control words belong to none.
    """
    given = frame.drop_nulls([word, "senselens_group"])
    crossed = given.n_unique([word, "senselens_group"]) > 1.5 * given[word].n_unique()
    around = frame.select(
        *dict.fromkeys([_TEMPLATE, *(slot for slot in slots if slot != word)]),
        senselens_group=pl.col("senselens_group") if crossed else pl.lit(None, pl.String),
        senselens_control=True,
    ).unique(maintain_order=True)
    if crossed:
        around = around.drop_nulls("senselens_group")
    added = around.join(pl.DataFrame({word: control}), how="cross", maintain_order="left_right")
    return pl.concat([frame, added], how="diagonal")
