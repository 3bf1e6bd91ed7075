"""Results as text. They read at 80 columns, and colour only repeats what the text says."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from senselens.results import Comparison, Explanation, LayerScores, OnScale
from senselens.settings import WORDNET
from senselens.text.uses import Use

if TYPE_CHECKING:
    import polars as pl

_HALF_BAR = 12
_NOTABLE_UNLISTED = 0.1
_CONTEXT = 240
_MAX_WIDTH = 100
# Users' text must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def show(result: Explanation | Comparison | LayerScores) -> None:
    show_rendered(Group(Text(), render(result)))


def show_text(text: str) -> None:
    show_rendered(plain(text))


def show_table(frame: "pl.DataFrame", title: str | None = None) -> None:
    """Print a small table, with numbers rounded and aligned."""
    table = Table(box=None, header_style="dim", pad_edge=False)
    for name, kind in frame.schema.items():
        justify: Any = "right" if kind.is_numeric() else "left"
        table.add_column(plain(name), justify=justify, overflow="fold")
    for row in frame.iter_rows():
        table.add_row(*(plain(cell(value)) for value in row))
    show_rendered(Group(plain(title, "bold"), table) if title else table)


def render(result: Explanation | Comparison | LayerScores) -> RenderableType:
    if isinstance(result, Explanation):
        return Group(*_explanation(result))
    return Group(*(_comparison(result) if isinstance(result, Comparison) else _layers(result)))


def plain(text: str, style: str = "") -> Text:
    """Text that is shown as it stands: no markup, and no control characters."""
    return Text(_CONTROL.sub(" ", text), style)


def show_rendered(renderable: RenderableType) -> None:
    console = Console(highlight=False)
    with console.capture() as capture:
        console.print(renderable, width=min(console.width, _MAX_WIDTH))
    text = "".join(line.rstrip() + "\n" for line in capture.get().splitlines())
    if console.options.ascii_only:
        text = text.translate(str.maketrans("█─│┼…·", "#-|+~-"))
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))


def _explanation(result: Explanation) -> Iterator[RenderableType]:
    yield _marked(result)
    yield Text()
    yield _heading("Definitions", "from the whole dictionary" if result.open else "")
    yield from _definitions(result, len(result.definitions))
    yield Text()
    if not result.scales:
        yield from _no_scales(
            result,
            "No scale clearly applies to this use",
            "The sentence says nothing clear of its target",
        )
        return
    yield _heading(_title(result), _unit(result))
    reach = _reach(result, [scale.score for scale in result.scales])
    table = _scale_table(["score"])
    for scale in result.scales:
        poles = _poles(scale, scale.score)
        table.add_row(poles[0], _bar(scale.score / reach), poles[1], _score(result, scale.score))
    yield indented(table)


def _comparison(result: Comparison) -> Iterator[RenderableType]:
    for letter, style, use in (("A", "cyan", result.first), ("B", "yellow", result.second)):
        yield Text.assemble((f"{letter} ", f"bold {style}"), _marked(use))
        yield from _definitions(use, 1)
        yield Text()
    verdict = "Same sense" if result.same_sense else "Different senses"
    yield _heading(verdict, f"{result.same_sense_probability:.0%} likely to be the same")
    yield Text()
    if not result.scales:
        yield from _no_scales(
            result.first,
            "No scale clearly applies to either use",
            "The sentences do not clearly differ in what they say of their targets",
        )
        return
    yield _heading(_title(result.first), _unit(result.first))
    reach = _reach(result.first, [x for s in result.scales for x in (s.first, s.second)])
    table = _scale_table(["A", "B"])
    for scale in result.scales:
        low, high = _poles(scale, 0)
        scores = (_score(result.first, score) for score in (scale.first, scale.second))
        table.add_row(low, _track(scale.first / reach, scale.second / reach), high, *scores)
    yield indented(table)


def _no_scales(use: Explanation, of_word: str, of_framing: str) -> Iterator[RenderableType]:
    yield _heading(_title(use), "")
    reason = of_framing if use.reading == "framing" else of_word
    yield indented(Text(f"{reason}; --scale shows any that you name."))


def _layers(result: LayerScores) -> Iterator[RenderableType]:
    yield _marked(result)
    yield Text()
    yield _heading(f"{_title(result)} by layer", _unit(result))
    table = Table(Column("layer", justify="right"), box=None, header_style="dim", pad_edge=False)
    for scale in result.scales:
        header = Text("\n").join([plain(f"- {scale.low}"), plain(f"+ {scale.high}")])
        table.add_column(header, justify="right", overflow="fold")
    for layer, scores in enumerate(zip(*(scale.scores for scale in result.scales), strict=True)):
        table.add_row(str(layer), *(_score(result, score) for score in scores))
    yield indented(table)


def _marked(result: Explanation | LayerScores) -> Text:
    use = Use(result.text, result.start, result.end).shortened(_CONTEXT)
    target = plain(f"[{use.target}]", "bold reverse")
    return Text.assemble(plain(use.text[: use.start]), target, plain(use.text[use.end :]))


def _definitions(use: Explanation, count: int) -> Iterator[RenderableType]:
    table = Table.grid(
        Column(justify="right", min_width=4), Column(no_wrap=True), Column(), padding=(0, 2)
    )
    for place, entry in enumerate(use.definitions[:count]):
        chance = f"{entry.probability:.0%}" if entry.probability >= 0.005 else "<1%"
        style = "" if place == 0 else "dim"
        source = "" if entry.source == WORDNET else f" ({entry.source})"
        definition = Text.assemble(plain(entry.definition), plain(source, "dim italic"))
        table.add_row(chance, plain(entry.sense), definition, style=style)
    if use.unlisted and use.unlisted >= _NOTABLE_UNLISTED and not use.open:
        table.add_row(f"{use.unlisted:.0%}", "unlisted", "a sense that the dictionary lacks")
    yield indented(table if use.definitions else plain(f"The dictionary lacks “{use.target}”."))
    if use.poor_fit and not use.open:
        yield indented(Text("No listed sense fits well; --open searches the whole dictionary."))
    if use.synonyms and count > 1:
        yield indented(Text.assemble(("Here it is like: ", "dim"), plain(", ".join(use.synonyms))))


def _heading(title: str, remark: str) -> Text:
    return Text.assemble((title, "bold"), (f" · {remark}" if remark else "", "dim"))


def _title(use: Explanation | LayerScores) -> str:
    return "Framing" if use.reading == "framing" else "Scales"


def _unit(use: Explanation | LayerScores) -> str:
    if use.method == "basis":
        return "SensePOLAR's coordinates"
    zero = "a neutral mention" if use.reading == "framing" else "an average word"
    return f"in standard deviations from {zero}"


def _reach(use: Explanation, scores: Sequence[float]) -> float:
    """The score at a bar's end. Standard scores share one, so that explanations compare."""
    return max([1e-9 if use.method == "basis" else 4.0, *map(abs, scores)])


def _scale_table(numbers: Sequence[str]) -> Table:
    return Table.grid(
        Column(justify="right", overflow="fold"),
        Column(no_wrap=True),
        Column(overflow="fold"),
        *(Column(justify="right", no_wrap=True) for _ in numbers),
        padding=(0, 1),
    )


def _poles(scale: OnScale, score: float) -> tuple[Text, Text]:
    low, high = plain(scale.low, "bold" * (score < 0)), plain(scale.high, "bold" * (score > 0))
    return low, Text.assemble(high, (" (weak scale)" * scale.weak, "dim"))


def _score(use: Explanation | LayerScores, score: float) -> str:
    return f" {score:+.3f}" if use.method == "basis" else f" {score:+.1f}"


def _bar(share: float) -> Text:
    length = round(abs(share) * _HALF_BAR)
    left, right = (length, 0) if share < 0 else (0, length)
    return Text.assemble(
        ("─" * (_HALF_BAR - left), "dim"),
        ("█" * left, "yellow"),
        "│",
        ("█" * right, "cyan"),
        ("─" * (_HALF_BAR - right), "dim"),
    )


def _track(first: float, second: float) -> Text:
    cells = [("─", "dim")] * _HALF_BAR + [("┼", "dim")] + [("─", "dim")] * _HALF_BAR
    a, b = (_HALF_BAR + round(share * _HALF_BAR) for share in (first, second))
    cells[a] = ("A", "bold cyan")
    cells[b] = ("=", "bold") if a == b else ("B", "bold yellow")
    return Text.assemble(*cells)


def indented(renderable: RenderableType) -> Padding:
    return Padding(renderable, (0, 0, 0, 2), expand=False)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.001 or value == 0 else f"{value:.1e}"
    return "" if value is None else str(value)
