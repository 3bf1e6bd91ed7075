"""The explorer's time from click to answer, and its rate with many clients, over real HTTP."""

import asyncio
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import torch
import typer
from playwright.sync_api import sync_playwright
from transformers import AutoModel, AutoTokenizer, logging

from benchmarks.data import natural_uses, seconds
from senselens.settings import DEFAULT_MODEL
from senselens.text.uses import Use

CLIENTS = 16
WORDS = 20
# From the pointer's release until the definitions, and then the chart, are in the page.
# A word without definitions or scales gives no time for them.
_TIME_A_CLICK = """() => {
  const when = (listen) => new Promise((resolve) => listen(() => resolve(performance.now())));
  const changed = (id) => when((then) => new MutationObserver(then)
    .observe(document.getElementById(id), { childList: true, subtree: true }));
  const released = when((then) => addEventListener("pointerup", then, true));
  const shown = (id) => Promise.race([changed(id), new Promise((none) => setTimeout(none, 1500))]);
  window.times = Promise.all([released, shown("definitions"), shown("scales-chart")]);
}"""


@contextmanager
def server() -> Iterator[int]:
    """The port of a new `senselens serve`."""
    command = [sys.executable, "-m", "senselens", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.findall(r":(\d+)/", process.stdout.readline())[0])
        finally:
            process.terminate()


def sentences(data: Path) -> Iterator[Use]:
    """Natural texts of 20 words, without end. A changing first word makes each one new."""
    cut = [
        (use, re.match(rf"(\S+\s+){{{WORDS - 1}}}", use.text)) for use in natural_uses(data, 30_000)
    ]
    uses = [(use, m[0].rstrip()) for use, m in cut if m and use.end < m.end() and "[" not in m[0]]
    for opener in ("So", "And", "But", "Now", "Then", "Yet", "Still", "Well", "Also", "Here") * 99:
        for use, text in uses:
            yield Use(f"{opener} {text}", use.start + len(opener) + 1, use.end + len(opener) + 1)


async def client(port: int, uses: Iterator[Use], until: float) -> list[tuple[Use, dict, float]]:
    """Each answer and its seconds. Plain sockets leave the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    answers = []
    for use in uses:
        body = json.dumps({"text": use.text, "start": use.start, "end": use.end})
        started = time.perf_counter()
        writer.write(
            "POST /api/explain HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        answers.append((use, json.loads(content), time.perf_counter() - started))
        if time.perf_counter() > until:
            break
    writer.close()
    return answers


def ask(port: int, uses: list[Use]) -> list[tuple[Use, dict, float]]:
    return asyncio.run(client(port, iter(uses), float("inf")))


def load(port: int, uses: Iterator[Use], clients: int, duration: float) -> tuple[list, float]:
    """All answers, and how many came a second."""

    async def together() -> list:
        return await asyncio.gather(
            *(client(port, uses, started + duration) for _ in range(clients))
        )

    started = time.perf_counter()
    answers = [answer for own in asyncio.run(together()) for answer in own]
    return answers, len(answers) / (time.perf_counter() - started)


def bare_passes(uses: list[Use]) -> list[float]:
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    model = AutoModel.from_pretrained(DEFAULT_MODEL, dtype=torch.float32).eval()
    inputs = [tokenizer(use.text, return_tensors="pt") for use in uses]
    with torch.inference_mode():
        return [seconds(lambda each=each: model(**each)) for each in inputs]


def browser_clicks(port: int, uses: list[Use]) -> tuple[list[float], list[float]]:
    """Seconds until the definitions show, and until the chart does."""
    times = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{port}/")
        page.wait_for_selector("#scales-chart svg")
        for use in uses:
            page.evaluate("text => location.hash = new URLSearchParams({ text })", use.text)
            page.wait_for_selector("#word-empty")
            page.wait_for_timeout(100)
            page.evaluate(_TIME_A_CLICK)
            page.locator("#words [role=button]", has_text=use.target.split()[0][:3]).first.click()
            times.append(page.evaluate("times"))
    shown = [(b - a) / 1000 for a, b, _ in times if b]
    return shown, [(c - a) / 1000 for a, _, c in times if c]


def numbers_apart(one: dict, other: dict) -> float:
    """The largest gap between two answers' numbers; infinite if they name different things."""
    gaps = [0.0 if one["synonyms"] == other["synonyms"] else float("inf")]
    for part, name, number in (
        ("scales", "scale", "score"),
        ("definitions", "sense", "probability"),
    ):
        for a, b in zip(one[part], other[part], strict=True):
            gaps.append(abs(a[number] - b[number]) if a[name] == b[name] else float("inf"))
    return max(gaps)


def main(data: Path, clicks: int = 60, duration: float = 60) -> None:
    logging.set_verbosity_error()
    uses = sentences(data)
    first = list(islice(uses, clicks))
    with server() as port:
        times = {"bare transformers fp32 pass": bare_passes(first)}
        times["POST /api/explain, new text"] = [took for *_, took in ask(port, first)]
        again = [Use(use.text, use.text.rindex(" ") + 1, len(use.text)) for use in first]
        times["the same, a second word"] = [took for *_, took in ask(port, again)]
        shown, drawn = browser_clicks(port, list(islice(uses, clicks)))
        times |= {"Chromium, click to definitions": shown, "Chromium, click to chart": drawn}
        bare = statistics.median(times["bare transformers fp32 pass"])
        for name, median in zip(times, map(statistics.median, times.values()), strict=True):
            print(f"{name:34}{1000 * median:7.1f} ms {median / bare:6.2f}×")

        _, alone = load(port, uses, 1, duration / 4)
        answers, rate = load(port, uses, CLIENTS, duration)
    errors = sum("detail" in answer for _, answer, _ in answers)
    print(f"1 client: {alone:.1f}/s. {CLIENTS} clients: {rate:.1f}/s, {rate / alone:.2f}×.")
    print(f"Errors: {errors} of {len(answers):,}.")
    sample = random.Random(0).sample(answers, min(len(answers), 5 * clicks))
    with server() as port:  # a new one, which has kept no states
        repeated = ask(port, [use for use, *_ in sample])
    gaps = [numbers_apart(a[1], b[1]) for a, b in zip(sample, repeated, strict=True)]
    same = sum(a[1] == b[1] for a, b in zip(sample, repeated, strict=True))
    print(f"Asked again alone: {same} of {len(gaps)} identical; largest gap {max(gaps):.1e}.")


if __name__ == "__main__":
    typer.run(main)
