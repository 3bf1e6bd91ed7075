"""SensePOLAR's table 1: three pairs of newsgroups, from frozen vectors and from their scales."""

import json
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.downstream import report
from senselens import Lens, store
from senselens.downstream.algebra import orthogonalised
from senselens.encoder import Reading, read_vectors

PAIRS = {
    "Sport": ("rec.sport.baseball", "rec.sport.hockey"),
    "Religion": ("alt.atheism", "soc.religion.christian"),
    "Computer": ("comp.sys.ibm.pc.hardware", "comp.sys.mac.hardware"),
}
SEEDS = 3


def run(data: Path, words: int | None) -> None:
    with (data / "newsgroups.jsonl").open(encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    groups = np.array([post["group"] for post in posts])
    training = np.array([post["split"] == "train" for post in posts])
    lens = Lens()
    states = _vectors(lens, [_text(post["text"], words) for post in posts])
    for title, features in _features(lens, states).items():
        report.header(title, "Task", "Classifier", *features)
        for task, pair in PAIRS.items():
            train, test = (np.isin(groups, pair) & part for part in (training, ~training))
            for name, accuracy in (("SVM", _svm), ("Network", _network)):
                figures = []
                for values in features.values():
                    x = StandardScaler().fit(values[train]).transform(values)
                    figures.append(accuracy(x[train], groups[train], x[test], groups[test]))
                base, *others = figures
                report.row(task, name, base, *(report.beside(base, other) for other in others))


def _features(lens: Lens, states: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    """For each table, the plain vectors and then what is made of them."""
    paper = Lens(method="basis")
    mixed, single = states.mean(axis=1), states[:, lens.layers.index(*paper.layers)]
    space = lens.space("all", pooling="mean")
    scores, orthogonal = space.scores(mixed), orthogonalised(space).scores(mixed)
    agreement = np.median(pearsonr(scores, orthogonal).statistic)
    print(f"\nMedian correlation of an orthogonal feature with its plain score: {agreement:.2f}")
    random = np.random.default_rng(0).standard_normal((mixed.shape[1], scores.shape[1]), np.float32)
    coordinates = paper.space(pooling="mean").scores(single)
    return {
        "Newsgroups, by projection": {
            "Base": mixed,
            "Orthogonal scales": orthogonal,
            "Plain scores": scores,
            "Random basis": mixed @ random,
        },
        "Newsgroups, in the paper's basis": {"Base": single, "Scales": coordinates},
    }


def _svm(train: np.ndarray, labels: np.ndarray, test: np.ndarray, truth: np.ndarray) -> float:
    """A Gaussian kernel, with the cost chosen by cross-validation on the training posts."""
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.3, 1, 3, 10, 30]})
    return float(search.fit(rbf_kernel(train), labels).score(rbf_kernel(test, train), truth))


def _network(train: np.ndarray, labels: np.ndarray, test: np.ndarray, truth: np.ndarray) -> float:
    networks = (MLPClassifier(tol=1e-3, random_state=seed) for seed in range(SEEDS))
    return float(np.mean([network.fit(train, labels).score(test, truth) for network in networks]))


def _text(post: str, words: int | None) -> str:
    """The subject and the body. The other headers would give away the sender."""
    headers, _, body = post.partition("\n\n")
    subject = next(line for line in headers.split("\n") if line.startswith("Subject:"))
    tokens = f"{subject.removeprefix('Subject:')} {body}".split()
    return " ".join([token[:30] for token in tokens if any(map(str.isalnum, token))][:words])


def _vectors(lens: Lens, texts: list[str]) -> np.ndarray:
    """(texts, layers, width)"""

    def build() -> store.Stored:
        readings = [Reading(text, "mean") for text in texts]
        pooled = read_vectors(lens.encoder, readings, lens.layers, label="Reading posts")
        return store.Stored({"vectors": pooled.vectors})

    source = lens.record | {"texts": store.digest(texts)}
    return store.cached("benchmark-posts", source, build).arrays["vectors"]
