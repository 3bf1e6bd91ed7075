"""python -m benchmarks.downstream DATA [PART...] [--whole]"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.downstream import explanations, glue, heads, newsgroups, unchanged
from senselens.store import cache_dir

PARTS = ("newsgroups", "heads", "explanations", "unchanged")
TRAINING_TEXTS = 10_000
QUESTIONS = {"1.1": 1500, "2.0": 400}
POST_WORDS = 64


def main() -> None:
    parser = argparse.ArgumentParser(description="SensePOLAR's tables 1 to 3.")
    parser.add_argument("data", type=Path, help="holds glue/, squad/ and newsgroups.jsonl")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--whole", action="store_true", help="no samples, and whole posts")
    parser.add_argument("--tasks", nargs="+", help="only these rows of heads, as RTE 'SQuAD 1.1'")
    parser.add_argument("--work", type=Path, help="where the fine-tuned models are kept")
    given = parser.parse_args()
    parts, data, work = given.parts or PARTS, given.data, given.work or cache_dir() / "glue"
    whole = given.whole
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    if "newsgroups" in parts:
        newsgroups.run(data, None if whole else POST_WORDS)
    if "heads" in parts:
        heads.run(_cases(data, work, given.tasks, whole))
    if "explanations" in parts:
        case = heads.glue_case(data, glue.TASKS[0], work, None if whole else TRAINING_TEXTS)
        explanations.few_scales(case)
        explanations.removal(case)
    if "unchanged" in parts:
        unchanged.run(data, None if whole else QUESTIONS["1.1"])


def _cases(data: Path, work: Path, names: list[str] | None, whole: bool) -> Iterator[heads.Case]:
    for task in glue.TASKS:
        if (not names or task.name in names) and (data / "glue" / task.name).is_dir():
            yield heads.glue_case(data, task, work, None if whole else TRAINING_TEXTS)
    for version, count in QUESTIONS.items():
        if not names or f"SQuAD {version}" in names:
            yield heads.squad_case(data, version, None if whole else count)


if __name__ == "__main__":
    main()
