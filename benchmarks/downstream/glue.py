"""The GLUE tasks, and the small fine-tuning run that gives each one a model."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

from senselens.progress import progress

ENCODER = "distilbert/distilbert-base-uncased"
FROZEN_LAYERS = 3
MAX_TOKENS = 128
BATCH = 32
RATE = 1.5e-4


@dataclass(frozen=True)
class Task:
    """Where a task's columns stand in its files. A task without classes is a regression."""

    name: str
    texts: tuple[int, ...]
    label: int
    classes: tuple[str, ...]
    metric: str = "accuracy"
    header: bool = True
    dev: str = "dev"


BINARY = ("0", "1")
ENTAILMENT = ("entailment", "not_entailment")
TASKS = (
    Task("SST-2", (0,), 1, BINARY),
    Task("CoLA", (3,), 1, BINARY, metric="Matthews", header=False),
    Task("MRPC", (3, 4), 0, BINARY),
    Task("RTE", (1, 2), 3, ENTAILMENT),
    Task("STS-B", (7, 8), 9, (), metric="Pearson"),
    Task("WNLI", (1, 2), 3, BINARY),
    Task("MNLI", (8, 9), -1, ("contradiction", "entailment", "neutral"), dev="dev_matched"),
    Task("QQP", (3, 4), 5, BINARY),
    Task("QNLI", (1, 2), 3, ENTAILMENT),
)


def read_split(data: Path, task: Task, split: str) -> tuple[list, np.ndarray]:
    """Texts (or pairs) and labels. GLUE's files are tab-separated without quoting."""
    content = (data / "glue" / task.name / f"{split}.tsv").read_text(encoding="utf-8-sig")
    rows = [line.split("\t") for line in content.split("\n")[task.header :] if line]
    texts = [tuple(row[column].strip() for column in task.texts) for row in rows]
    label_of = task.classes.index if task.classes else np.float32
    labels = np.array([label_of(row[task.label]) for row in rows])
    return [text if len(text) == 2 else text[0] for text in texts], labels


def fine_tuned(data: Path, task: Task, work: Path) -> Path:
    """The folder of the task's model, trained for one epoch unless it is there already."""
    folder = work / "models" / task.name
    if folder.exists():
        return folder
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    # One epoch cannot overfit, and dropout is slow on a processor.
    model = AutoModelForSequenceClassification.from_pretrained(
        ENCODER, num_labels=len(task.classes) or 1, dropout=0.0, attention_dropout=0.0
    )
    model.base_model.embeddings.requires_grad_(False)
    model.base_model.transformer.layer[:FROZEN_LAYERS].requires_grad_(False)
    _train(model, tokenizer, *read_split(data, task, "train"))
    draft = folder.with_suffix(".draft")
    model.save_pretrained(draft)
    tokenizer.save_pretrained(draft)
    shutil.move(draft, folder)
    return folder


def _train(model, tokenizer, texts: list, labels: np.ndarray) -> None:
    ids = tokenizer(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]
    batches = _batches([len(row) for row in ids])
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    model.train()
    with progress("Fine-tuning", len(batches)) as advance:
        for rows in batches:
            inputs = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16):
                loss = model(**inputs, labels=torch.from_numpy(labels[rows])).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            advance(1)


def _batches(lengths: list[int]) -> list[np.ndarray]:
    """Rows of like length together, so that little is padding; the batches in random order."""
    random = np.random.default_rng(0)
    order = np.argsort(np.array(lengths) + random.uniform(0, 2, len(lengths)))
    batches = np.array_split(order, -(-len(order) // BATCH))
    return [batches[index] for index in random.permutation(len(batches))]
