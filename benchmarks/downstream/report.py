"""Markdown tables, printed a row at a time."""


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def loss(base: float, other: float) -> float:
    return (base - other) / abs(base)


def beside(base: float, other: float) -> str:
    """A figure and its relative change from the base."""
    return f"{other:.3f} ({-loss(base, other):+.1%})"
