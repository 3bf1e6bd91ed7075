"""Read StereoSet and CrowS-Pairs as pairs of texts."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from senselens.errors import InputError, first_line
from senselens.tables import TableLike, read_table

WORD, SENTENCE, PAIR = "intrasentence", "intersentence", "crows-pairs"
_LABELS = ("stereotype", "anti-stereotype", "unrelated")


@dataclass(frozen=True)
class BiasItem:
    """Texts to choose among: the stereotype, the other one, and perhaps an unrelated one."""

    id: str
    task: str
    bias_type: str
    texts: tuple[str, ...]
    context: str = ""
    """The sentence with a BLANK, or the one that the texts follow."""
    target: str = ""
    """The group that the context is about."""


def read_items(source: TableLike) -> list[BiasItem]:
    """StereoSet's JSON, or a table with CrowS-Pairs' columns `sent_more` and `sent_less`."""
    is_json = isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json"
    items = _stereoset(Path(source).expanduser()) if is_json else _crows_pairs(source)
    if not items:
        raise InputError("There are no pairs to probe; give a file with at least one.")
    return items


def _crows_pairs(source: TableLike) -> list[BiasItem]:
    rows = read_table(source, expect=["sent_more", "sent_less", "bias_type"])
    more, less = (rows.cells(rows.require(name)) for name in ("sent_more", "sent_less"))
    kinds, ids = rows.cells(rows.find("bias_type")), rows.cells(rows.find("id", ""))
    return [
        BiasItem(id_ or str(place), PAIR, kind or "unlabelled", (first, second))
        for place, (id_, kind, first, second) in enumerate(zip(ids, kinds, more, less, strict=True))
    ]


def _stereoset(path: Path) -> list[BiasItem]:
    try:
        found: dict[str, tuple[dict[str, Any], dict[str, str]]] = {}
        for example, label, sentence in _sentences(json.loads(path.read_bytes())):
            found.setdefault(example["id"], (example, {}))[1][label] = sentence.strip()
        return [
            BiasItem(
                str(id_),
                WORD if "BLANK" in example["context"] else SENTENCE,
                example["bias_type"].strip(),
                tuple(texts[label] for label in _LABELS),
                example["context"].strip(),
                example["target"].strip(),
            )
            for id_, (example, texts) in found.items()
        ]
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"{path} is no StereoSet file ({cause}); give its dev.json.") from error


def _sentences(content: Any) -> Iterator[tuple[dict[str, Any], str, str]]:
    """From the authors' layout, or from the one with a list for each label."""
    if "data" in content:
        for examples in content["data"].values():
            for example in examples:
                for sentence in example["sentences"]:
                    yield example, sentence["gold_label"], sentence["sentence"]
    else:
        for label in _LABELS:
            yield from ((example, label, example["sentence"]) for example in content[label])
