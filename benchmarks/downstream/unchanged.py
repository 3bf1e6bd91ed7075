"""Folded heads against the original models in fp32, on whole development sets."""

from pathlib import Path

import numpy as np
from transformers import pipeline

from benchmarks.downstream import glue, report, squad
from benchmarks.downstream.heads import SST2_MODEL
from senselens.downstream import FineTuned, fold

_QUESTIONS_AT_ONCE = 500


def run(data: Path, size: int | None) -> None:
    report.header("Folded heads", "Set", "Against", "Predictions", "Changed", "Largest logit gap")
    texts, _ = glue.read_split(data, glue.TASKS[0], "dev")
    original = pipeline("text-classification", SST2_MODEL, device="cpu", function_to_apply="none")
    theirs = original(texts, batch_size=4)
    folded = fold(FineTuned(SST2_MODEL))
    states = folded.base.read(texts)
    changed = np.sum(folded.predict(states) != [item["label"] for item in theirs])
    gap = np.abs(folded.logits(states).max(axis=1) - [item["score"] for item in theirs]).max()
    report.row("SST-2", "transformers", len(texts), changed, f"{gap:.0e}")

    model = FineTuned(squad.MODEL)
    folded, changed, gap = fold(model), 0, 0.0
    questions = [text for half, _ in squad.read_halves(data, "1.1", size) for text in half]
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        states = model.read(questions[start : start + _QUESTIONS_AT_ONCE])
        logits = model.logits(states), folded.logits(states)
        changed += model.task.changed(*(model.task.predict(each, states) for each in logits))
        gap = max(gap, np.abs(logits[0] - logits[1]).max())
    report.row("SQuAD 1.1", "its own head", len(questions), changed, f"{gap:.0e}")
