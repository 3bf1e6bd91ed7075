"""Charts, commands and errors say what they show."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import openpyxl
import polars as pl
import pypdf
import pytest
from playwright.sync_api import expect

from tests.web.actions import (
    button,
    download,
    expect_command,
    run_table,
    submit_scale,
    type_text,
    upload,
    word,
)

YEARS = "\n".join(
    [
        "year,party,size,text",
        *(
            f"{1990 + at // 4},{'ab'[at % 2]},{at % 5},The {'big ' * (at % 7)}wave hit bank {at}"
            for at in range(24)
        ),
    ]
)


def test_the_charts_means_count_speakers_as_the_contrast_does(page):
    talker = [f"s0,left,A {'big ' * at}[wave] of money" for at in range(12)]
    others = [f"s{at},{('left', 'right')[at % 2]},Day {at}: a [wave]" for at in range(1, 12)]
    page.goto("/#view=table")
    upload(page, "talker.csv", "\n".join(["speaker,party,text", *talker, *others]))
    with page.expect_response(lambda r: "/jobs/" in r.url and r.json()["state"] == "done") as done:
        run_table(page, by="party", unit="speaker")
    left, right = done.value.json()["charts"]["uses"]["layer"][-1]["data"]["values"]
    book = openpyxl.load_workbook(io.BytesIO(download(page, "Differences as XLSX").read_bytes()))
    header, first, _ = book.active.values
    assert right["x"] - left["x"] == pytest.approx(first[header.index("difference")], abs=1e-3)
    expect(page.locator("#result-facts")).to_contain_text("Each speaker counts once")
    assert "speaker" in download(page, "Method as TXT").read_text("utf-8")


def test_each_word_has_its_count_and_its_result(page):
    page.goto("/#view=table")
    upload(page, "years.csv", YEARS + "\n1990,a,1,Nothing here")
    run_table(page, "wave, bnak, hit", by="party", reference="b")
    counts = ["bnak: not found", "wave: 24 uses", "hit: 24 uses"]
    expect(page.locator("#counts li")).to_have_text(counts)
    expect(page.locator("#notices")).not_to_contain_text("49")
    words = page.locator("#listings details", has_text="Each word alone")
    expect(words.locator("tbody tr", has_text="a − b")).to_have_count(4)


def test_a_sheet_a_trend_and_senses_that_are_renamed(page):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["Another sheet"])
    sheet = book.create_sheet("speeches")
    for line in YEARS.splitlines():
        sheet.append(line.split(","))
    book.save(content := io.BytesIO())
    page.goto("/#view=table")
    upload(page, "years.xlsx", content.getvalue())
    page.get_by_label("Sheet").select_option("speeches")
    page.locator("#covariates").get_by_label("size").check()
    run_table(page, "wave", by="party", trend="year")
    expect(page.locator("#trend-chart svg")).to_be_visible()
    expect_command(page, '--on "party * year + size"', "table")
    expect_command(page, "--sheet speeches", "table")

    run_table(page, study="senses")
    expect(page.locator("#senses-chart svg")).to_be_visible()
    for field in page.locator("#listings input").all():
        field.fill("swell")
    button(page, "Apply these senses").click()
    expect_command(page, "--inventory inventory.csv", "table")
    assert set(pl.read_csv(download(page, "Shares as CSV"))["sense"]) == {"swell"}


def test_a_figure_names_its_layer_and_a_pin_its_doubt(page):
    page.goto("/#" + urlencode({"text": "A zzgrowl and a wave", "span": "[2,9]", "layer": 3}))
    button(page, "Pin to compare").click()
    word(page, "wave").click()
    expect(page.locator("#pins li")).to_have_count(2)
    expect(page.locator("#pins strong").first).to_contain_text("dictionary")
    for marked in ("A: A [zzgrowl]", "B: A zzgrowl and a [wave]"):
        expect(page.locator("#layers-chart")).to_contain_text(marked)
    (figure,) = pypdf.PdfReader(download(page, "Save the figure as PDF")).pages
    assert "layer3alone" in "".join(figure.extract_text().split())


def test_the_shown_command_prints_the_same_numbers_in_a_shell(page, tmp_path):
    text, scale = 'It\'s a [big] $1 "wave", a wave [sic]!', {"name": "=risk", "low": ["safe"]}
    link = {"text": text, "span": "[26,30]", "scales": json.dumps([scale | {"high": ["deadly"]}])}
    page.goto("/#" + urlencode(link))
    expect_command(page, "python -c")
    (tmp_path / "scales.xlsx").write_bytes(download(page, "Download scales.xlsx").read_bytes())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        page.locator("#word-command pre").text_content(),
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        encoding="utf-8",
    )
    shown = re.search(r"[+−]\d+\.\d", page.locator("#scales-chart").text_content())[0]
    assert shown.replace("−", "-") in printed.replace("−", "-")


def test_a_pick_stays_while_a_marked_text_is_edited(page):
    page.goto("/")
    type_text(page, "A [wave] hit the bank")
    word(page, "bank").click()
    type_text(page, "A [wave] hit the bank today")
    expect_command(page, "A wave hit the [bank] today")


def test_errors_speak_of_the_page(refused_page):
    page = refused_page
    page.goto("/")
    page.get_by_label("Type or paste a text").fill("a" * 100_001)
    expect(page.locator("#word-error")).to_contain_text("shorten it to 100,000 characters")
    button(page, "Scales").click()
    page.get_by_role("searchbox").fill("???")
    expect(page.locator("#search-error")).to_contain_text("Cannot search for '???'")
    for low, cause in ((" ", "The low pole has no words"), ("bad, Fine", "stands in both poles")):
        submit_scale(page, "mine", low, "good, fine")
        expect(page.locator("#check-error")).to_contain_text(cause)

    button(page, "Table").click()
    upload(page, "numbers.csv", "id,age\n1,30\n2,40")
    run_table(page, "wave")
    expect(page.locator("#job-error")).to_contain_text("No column seems to hold texts")
    upload(page, "one.csv", "party,era,text\n" + "a,x,A wave\na,y,A bank\n" * 5)
    expect(page.get_by_label("Group by")).to_have_value("")
    expect(page.get_by_label("Group by")).to_contain_text("party (one value only)")
    run_table(page, reads="own")
    expect(page.locator("#job-error")).to_contain_text("“What to read”")


def test_a_run_goes_on_when_the_server_is_back(refused_page):
    page = refused_page
    page.goto("/#view=table")
    upload(page, "years.csv", YEARS)
    page.route(re.compile("/api/(about|jobs/)"), lambda route: route.abort())
    run_table(page, "wave")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#progress")).to_be_visible()
    page.unroute_all()
    expect(page.locator("#uses-chart svg")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()
