"""On SST-2: how few scales will do, and whether a decision's top scales are what moves it."""

import numpy as np

from benchmarks.downstream import report
from benchmarks.downstream.heads import Case, random_basis
from senselens.downstream import decision, fold
from senselens.scales.select import by_orthogonality, by_variance

FEW = 20
REMOVED = 5
LARGEST = 50


def few_scales(case: Case) -> None:
    """Scales are selected, and the head is fitted, on the training texts alone."""
    model, accuracy = case.model, case.metrics["accuracy"]
    space = model.space()
    choices = {
        f"{FEW}, forward selection": FEW,
        "5, forward selection": 5,
        "1, forward selection": 1,
        f"{FEW}, variance": space.subset(by_variance(model.basis.scores(case.train.vectors), FEW)),
        f"{FEW}, orthogonality": space.subset(by_orthogonality(space.axes, FEW)),
        f"{FEW} random directions": random_basis(space.subset(range(FEW))),
    }
    base = model.predict(case.test)
    report.header("SST-2 from a few scales", "Scales", "Accuracy", "Predictions changed")
    report.row("The model's own head", accuracy(base), 0)
    for name, scales in choices.items():
        found = fold(model, case.train, scales=scales).predict(case.test)
        report.row(name, accuracy(found), model.task.changed(base, found))


def removal(case: Case) -> None:
    """A scale is removed by setting its coordinate to that of the reference."""
    model, random = case.model, np.random.default_rng(0)
    folded = fold(model)
    column = {name: index for index, name in enumerate(folded.names)}
    wins, rests, gaps = [], [], []
    for index, coordinates in enumerate(folded.features(case.test)):
        found = decision(model, case.test.only(index))
        top = [column[name] for name in found.contributions["scale"][:REMOVED]]
        drawn = random.choice(np.argsort(-np.abs(coordinates))[:LARGEST], REMOVED, replace=False)
        variants = np.tile(coordinates, (3, 1))
        variants[1, top] = variants[2, drawn] = 0
        whole, without_top, without_drawn = np.diff(folded.head.logits(variants))[:, 0]
        wins.append(abs(without_top - whole) > abs(without_drawn - whole))
        change = found.logit - found.reference_logit
        rests.append(abs(found.rest / change))
        gaps.append(abs(found.contributions["contribution"].sum() - change))
    report.header(f"Decisions on {len(wins)} SST-2 texts", "Measure", "Result")
    report.row("Removing the top five moves the logit more", f"{np.mean(wins):.1%}")
    report.row("Median share that five readable scales leave", f"{np.median(rests):.1%}")
    report.row("Largest gap between all contributions and the logit", f"{max(gaps):.0e}")
