"""SensePOLAR's table 5 and figure 2a under both methods."""

import numpy as np

from senselens import Lens

RIGHTS = ["he went to the [right]", "his argument is [right]", "film [rights]"]
SENSES_OF_RIGHT = {
    "direction": ("left.n.01", "right.n.02"),
    "correct": ("wrong.a.01", "right.a.02"),
    "lawful": ("wrong.a.02", "right.a.04"),
}
THINGS = ["The [snow] lay on the ground.", "The [coal] lay on the ground."]
BLACK_AND_WHITE = {"colour": "black.a.01:white.a.01", "ethnicity": "black.a.02:white.a.02"}


def row_of(lens: Lens, names: tuple[str, str]) -> int:
    concepts = {lens.dictionary.sense(name).concept for name in names}
    scales = lens.builder().whole.scales
    return [{s.concept for s in scale.low.senses + scale.high.senses} for scale in scales].index(
        concepts
    )


def main() -> None:
    for method in ("projection", "basis"):
        lens = Lens(method=method)
        space, vectors = lens.builder().whole, lens.embed(RIGHTS)
        values = np.abs(space.scores(vectors)) if method == "basis" else space.relevance(vectors)
        print(f"\n{method}: rank among {len(space.scales)} scales, for {RIGHTS}")
        for sense, names in SENSES_OF_RIGHT.items():
            ranks = (values >= values[:, [row_of(lens, names)]]).sum(axis=1)
            print(f"  {sense:10} {':'.join(names):24} {ranks.tolist()}")
        print(f"{method}: scores for {THINGS}")
        for sense, name in BLACK_AND_WHITE.items():
            snow, coal = lens.space(name).scores(lens.embed(THINGS))[:, 0]
            print(f"  {sense:10} {name:24} {snow:+.3f} {coal:+.3f}")


if __name__ == "__main__":
    main()
