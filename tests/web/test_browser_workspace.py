"""Work survives Back, a reload and a second tab, and nothing goes without an undo."""

import json
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from senselens.scales.core.table import core_rows
from tests.web.actions import (
    button,
    expect_command,
    make_scale,
    run_table,
    submit_scale,
    type_text,
    upload,
    word,
)

TABLE = "\n".join(["era,text", *(f"{'ab'[at % 2]},Day {at}: a wave hit" for at in range(12))])


def expect_result(page):
    expect(page.get_by_role("heading", name="12 uses")).to_be_visible()


def test_back_goes_to_the_last_word_and_texts_are_kept(page):
    page.goto("/")
    type_text(page, "My own wave and bank")
    word(page, "wave").click()
    word(page, "bank").click()
    page.go_back()
    expect_command(page, "My own [wave]")
    button(page, "Another example").click()
    page.reload()
    page.get_by_label("Your texts").select_option(label="My own wave and bank")
    button(page, "Remove this text").click()
    button(page, "Undo").click()
    expect(page.locator("#text")).to_have_value("My own wave and bank")


def test_a_made_scale_survives_back_and_its_edit_is_used(page, browser):
    page.goto("/")
    button(page, "Scales").click()
    make_scale(page, "mood")
    button(page, "Choose this scale").click()
    page.go_back()
    expect(page.locator("#scales-chart")).to_contain_text("happy")

    button(page, "Scales").click()
    button(page, "Start a new one").click()
    button(page, "Open mood").click()
    page.locator("#high").fill("glad, merry")
    expect(page.locator("#check-old")).to_be_visible()
    button(page, "Save and check").click()
    expect(page.locator("#check")).to_contain_text("merry")
    page.go_back()
    expect(page.locator("#scales-chart")).to_contain_text("glad")
    with browser.new_context() as stranger:
        linked = stranger.new_page()
        linked.goto(page.url)
        expect(linked.locator("#scales-chart")).to_contain_text("glad")
    button(page, "Undo").click()
    expect(page.locator("#scales-chart")).to_contain_text("happy")


def test_a_taken_name_is_asked_about_and_a_deletion_is_undone(page):
    page.goto("/#view=scales")
    make_scale(page, "mood")
    submit_scale(page, "Valence", "bad", "good")
    expect(page.locator("#check-error")).to_contain_text("already names a scale")
    for name in ("mood", "MOOD"):
        button(page, "Start a new one").click()
        submit_scale(page, name, "cold", "hot")
        expect(page.locator("#name-question")).to_contain_text("already have a scale called “mood”")
    expect(page.locator("#made li")).to_have_text(re.compile("mood.*sad – happy"))
    button(page, "Replace it").click()
    expect(page.locator("#made li")).to_have_text(re.compile("MOOD.*cold – hot"))
    button(page, "Delete MOOD").click()
    button(page, "Undo").click()
    expect(page.locator("#made li")).to_have_count(1)


def test_a_links_scale_takes_no_name_that_is_in_use(page):
    scale = {"name": "threat", "low": ["safe"], "high": ["deadly"]}
    page.goto("/#" + urlencode({"view": "scales", "scales": json.dumps([scale])}))
    expect(page.locator("#made strong")).to_have_text("threat 2")


def test_a_25th_scale_meets_the_limit(page):
    page.goto("/#" + urlencode({"view": "scales", "scales": json.dumps([*core_rows()][:24])}))
    button(page, "Choose bad:good").click()
    expect(page.locator("#undo-message")).to_contain_text("up to 24 scales")
    expect(page.locator("#scales .chosen li").first).to_contain_text("small – large")


def test_a_result_stays_whatever_follows(page):
    page.goto("/")
    button(page, "Table").click()
    upload(page, "first.csv", TABLE)
    page.get_by_label("Words to read").fill("wave")
    page.reload()
    expect(page.get_by_label("Words to read")).to_have_value("wave")
    run_table(page)
    expect_result(page)
    page.go_back()
    button(page, "Table").click()
    expect_result(page)
    expect(page.locator("#result-old")).to_be_hidden()

    run_table(page, "wvae")
    expect(page.locator("#job-error")).to_contain_text("No row")
    expect(page.locator("#result-old")).to_be_visible()
    upload(page, "second.csv", TABLE)
    expect_result(page)

    other = page.context.new_page()
    other.goto("/#view=table")
    expect_result(other)
    run_table(other, "wave, hit")
    expect(other.get_by_role("heading", name="24 uses")).to_be_visible()
    expect(page.locator("#runs option:not([hidden])")).to_have_count(2)
    page.reload()
    expect_result(page)
    button(page, "Restore its settings").click()
    expect(page.locator("#table-name")).to_have_text("first.csv")
    expect(page.locator("#result-old")).to_be_hidden()


def test_a_table_that_the_server_forgot_is_sent_again(refused_page):
    page = refused_page
    page.goto("/#view=table")
    with page.expect_response("**/api/tables?*") as sent:
        upload(page, "mine.csv", TABLE)
    page.request.delete(f"/api/tables/{sent.value.json()['id']}")
    page.reload()
    run_table(page, "wave")
    expect_result(page)
