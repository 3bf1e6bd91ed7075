"""`score` from file to file against the tuned transformers baseline, which only embeds.

Both have their model loaded and warm. The baseline gets its uses in memory and writes nothing.
"""

import tempfile
from functools import partial
from pathlib import Path

import typer

from benchmarks.baselines import tuned_transformers
from benchmarks.corpus.inputs import long_uses, short_uses, write_uses
from benchmarks.data import seconds
from senselens import Lens
from senselens.settings import DEFAULT_MODEL


def main(
    data: Path,
    rows: int = typer.Option(20_000, help="Short texts."),
    long_rows: int = typer.Option(200, help="Rows of each other kind; 0 leaves them out."),
    model: str = DEFAULT_MODEL,
    precision: str = "auto",
    device: str = "cpu",
) -> None:
    lens = Lens(model, precision=precision, device=device)
    tuned = tuned_transformers(
        lens.layers, model=model, precision=lens.encoder.precision, device=device
    )
    tokenizer = lens.encoder.windower.tokenizer
    kinds = {"short texts": short_uses(data, rows)}
    if long_rows:
        kinds["500 tokens"] = long_uses(data, long_rows, tokenizer, 500)
        kinds["100 tokens, 10 targets"] = long_uses(data, 5 * long_rows, tokenizer, 100, 10)
    print(f"{model}, {lens.encoder.precision}, {device}; rows a second")
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "uses.csv"), Path(folder, "scores.csv")
        warm_up = kinds["short texts"][:64]
        tuned(warm_up)
        lens.score(write_uses(warm_up, table), out=out)
        for kind, uses in kinds.items():
            ours = len(uses) / seconds(partial(lens.score, write_uses(uses, table), out=out))
            theirs = len(uses) / seconds(partial(tuned, uses))
            print(
                f"{kind:24}{len(uses):10,} rows   score {ours:10,.1f}   "
                f"tuned transformers {theirs:10,.1f}   {ours / theirs:.2f}×"
            )


if __name__ == "__main__":
    typer.run(main)
