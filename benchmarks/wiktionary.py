"""Time and memory of compiling a made-up Wiktextract file as large as the English one.

python -m benchmarks.wiktionary FOLDER [ENTRIES]
"""

import gzip
import json
import os
import resource
import sys
import time
from pathlib import Path

from senselens.lexicon.dictionary import open_dictionary


def write_entries(path: Path, count: int) -> int:
    """Returns the size before compression. As in the real file, most of a line is not needed."""
    translations = [{"lang_code": "de", "lang": "German", "word": "Wort", "sense": "a word"}] * 24
    unneeded = json.dumps({"translations": translations})[:-1]
    size = 0
    with gzip.open(path, "wt", compresslevel=1) as file:
        for number in range(count):
            word = f"w{number * 7919 % count}"
            sense = {
                "glosses": [f"The made-up meaning of {word}, about as long as a real one is."],
                "examples": [{"text": f"This sentence shows the word {word} in use."}],
            }
            entry = {"word": word, "pos": "noun", "lang_code": "en", "senses": [sense]}
            entry["forms"] = [{"form": f"{word}s", "tags": ["plural"]}]
            size += file.write(f"{unneeded}, {json.dumps(entry)[1:]}\n")
    return size


def main(folder: str, count: str = "1000000") -> None:
    os.environ["SENSELENS_CACHE"] = folder
    path = Path(folder, "wiktionary.jsonl.gz")
    print(f"{write_entries(path, int(count)) / 1e9:.1f} GB of entries")
    for step in ("compiling", "opening again"):
        started = time.process_time()
        senses = open_dictionary(path).size
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{step}: {senses:,} senses, {time.process_time() - started:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
