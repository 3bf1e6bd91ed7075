"""SensePOLAR's tables 2 and 3: each model's own head beside heads that read scales."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr
from sklearn.metrics import matthews_corrcoef

from benchmarks.downstream import glue, report, squad
from benchmarks.downstream.passes import read_once
from senselens.downstream import FineTuned, fold, retrain
from senselens.downstream.answers import answer_words
from senselens.downstream.states import HeadInputs
from senselens.scales.space import Space

SST2_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@dataclass(frozen=True)
class Case:
    """A model with its data. The first of `metrics`, from predictions to a figure, is the main."""

    name: str
    model: FineTuned
    train: HeadInputs
    labels: list
    test: HeadInputs
    metrics: dict[str, Callable[[np.ndarray], float]]


def glue_case(data: Path, task: glue.Task, work: Path, size: int | None) -> Case:
    if task.name == "SST-2":
        model = FineTuned(SST2_MODEL)
    else:
        model = FineTuned(glue.fine_tuned(data, task, work), precision="bf16")
    texts, labels = glue.read_split(data, task, "train")
    chosen = np.random.default_rng(0).permutation(len(texts))[:size]
    test_texts, truth = glue.read_split(data, task, task.dev)
    test = read_once(model, test_texts)

    def figure(predictions: np.ndarray) -> float:
        if task.metric == "Pearson":
            return float(pearsonr(predictions, truth).statistic)
        found = model.task.targets(predictions, test)
        matthews = task.metric == "Matthews"
        return float(matthews_corrcoef(truth, found) if matthews else np.mean(found == truth))

    train = read_once(model, [texts[row] for row in chosen])
    return Case(task.name, model, train, labels[chosen].tolist(), test, {task.metric: figure})


def squad_case(data: Path, version: str, size: int | None) -> Case:
    abstains = version == "2.0"
    model = FineTuned(squad.MODEL, no_answer=abstains, precision="bf16" if abstains else "fp32")
    (texts, labels), (test_texts, truth) = squad.read_halves(data, version, size)
    test = read_once(model, test_texts)

    def exact(predictions: np.ndarray) -> float:
        pairs = zip(predictions, truth, strict=True)
        return float(np.mean([answer_words(p) in map(answer_words, golds) for p, golds in pairs]))

    metrics = {"F1": lambda found: model.task.quality(found, truth, test), "exact match": exact}
    return Case(f"SQuAD {version}", model, read_once(model, texts), labels, test, metrics)


def random_basis(space: Space) -> Space:
    """As many directions as there are scales, with no meaning at all."""
    weights = np.random.default_rng(0).normal(size=space.weights.shape)
    return replace(space, weights=weights.astype(np.float32))


def run(cases: Iterator[Case]) -> None:
    columns = "Base", "Folded", "Changed", "Retrained", "Retrained, random basis"
    report.header("Fine-tuned models", "Task", "Train / test", "Metric", *columns)
    losses = {}
    for case in cases:
        model, fitting = case.model, (case.model, case.train, case.labels)
        heads = fold(model), retrain(*fitting), retrain(*fitting, scales=random_basis(model.basis))
        predictions = [head.predict(case.test) for head in (model, *heads)]
        changed = model.task.changed(*predictions[:2])
        for name, metric in case.metrics.items():
            base, folded, *retrained = map(metric, predictions)
            losses.setdefault(case.name, report.loss(base, retrained[0]))
            sizes = f"{len(case.train):,} / {len(case.test):,}"
            others = (report.beside(base, figure) for figure in retrained)
            report.row(case.name, sizes, name, base, folded, changed, *others)
    # WNLI's 71 items are at chance, and the SQuAD model was never trained to abstain.
    counted = [loss for name, loss in losses.items() if name not in ("WNLI", "SQuAD 2.0")]
    if counted:
        print(f"\nMean relative loss when retrained, {len(counted)} tasks: {np.mean(counted):.2%}")
        print(f"With gains counted as no loss: {np.maximum(counted, 0).mean():.2%}")
