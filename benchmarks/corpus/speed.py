"""`score` from file to file against tuned transformers and other runtimes, which only embed.

All have their model loaded and warm. The baselines get their uses in memory and write nothing.
"""

import tempfile
from functools import partial
from pathlib import Path

import typer

from benchmarks.baselines import tuned_transformers
from benchmarks.corpus.inputs import long_uses, short_uses, write_uses
from benchmarks.data import seconds
from benchmarks.runtimes import RUNTIMES
from senselens import Lens
from senselens.settings import DEFAULT_MODEL


def main(
    data: Path,
    rows: int = typer.Option(20_000, help="Short texts."),
    long_rows: int = typer.Option(200, help="Rows of each other kind; 0 leaves them out."),
    model: str = DEFAULT_MODEL,
    precision: str = "auto",
    device: str = "cpu",
    runtimes: bool = typer.Option(False, help="Add OpenVINO and ONNX Runtime, for BERT's kind."),
) -> None:
    lens = Lens(model, precision=precision, device=device)
    own, floats = lens.encoder.precision, lens.encoder.float_precision
    tuned = tuned_transformers(lens.layers, model=model, precision=floats, device=device)
    baselines = {f"tuned transformers {floats}": tuned}
    if runtimes:
        baselines |= {name: make(lens.layers, model=model) for name, make in RUNTIMES.items()}
    tokenizer = lens.encoder.windower.tokenizer
    kinds = {"short texts": short_uses(data, rows)}
    if long_rows:
        kinds["500 tokens"] = long_uses(data, long_rows, tokenizer, 500)
        kinds["100 tokens, 10 targets"] = long_uses(data, 5 * long_rows, tokenizer, 100, 10)
    print(f"{model}, {own}, {device}; rows a second")
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "uses.csv"), Path(folder, "scores.csv")
        warm_up = kinds["short texts"][:64]
        for embed in baselines.values():
            embed(warm_up)
        lens.score(write_uses(warm_up, table), out=out)
        for kind, uses in kinds.items():
            ours = len(uses) / seconds(partial(lens.score, write_uses(uses, table), out=out))
            print(f"{kind}, {len(uses):,} rows\n  {'score':26}{ours:10,.1f}")
            for name, embed in baselines.items():
                theirs = len(uses) / seconds(partial(embed, uses))
                print(f"  {name:26}{theirs:10,.1f}   {ours / theirs:.2f}×")


if __name__ == "__main__":
    typer.run(main)
