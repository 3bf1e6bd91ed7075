"""The three views, in Chromium. Console errors and requests to other hosts fail every test."""

import re
from urllib.parse import urlencode

import polars as pl
from playwright.sync_api import expect

from senselens.scales import advice
from tests.browser import watched_page
from tests.web.actions import button, download, expect_command, make_scale, word

MARKUP = "<img src=x>"


def test_click_or_drag_over_a_typed_text(page, small_lens):
    page.goto("/")
    expect(page.locator("#scales-chart svg")).to_be_visible()
    page.get_by_label("Type or paste a text").fill(f"🌊 {MARKUP} He gave up at the bank.")
    word(page, "bank").click()
    expected = small_lens.explain(f"🌊 {MARKUP} He gave up at the [bank].")
    expect(page.locator("#definitions code")).to_have_text([d.sense for d in expected.definitions])
    expect(page.locator("#synonyms li")).to_have_text(expected.synonyms)
    for scale in expected.scales:
        expect(page.locator("#scales-chart")).to_contain_text(f"{abs(scale.score):.1f}")

    word(page, "up").drag_to(word(page, "gave"))
    expect_command(page, "He [gave up] at")
    assert "[gave up]" in download(page, "Save the figure as SVG").read_text("utf-8")
    page.reload()
    expect(page.get_by_role("heading", name="What “gave up” means here")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_long_text_opens_at_its_target(page):
    page.goto("/#" + urlencode({"text": "the day " * 900 + "a wave", "span": "[7202,7206]"}))
    expect(page.locator("#words .target")).to_be_in_viewport()


def test_the_keyboard_picks_words_and_phrases(page):
    page.goto("/#" + urlencode({"text": "He gave up hope"}))
    page.get_by_label("Type or paste a text").click()
    for key, marked in (("Tab Enter", "[He]"), ("ArrowRight Shift+ArrowRight", "[gave up]")):
        for each in key.split():
            page.keyboard.press(each)
        expect_command(page, marked)
    expect(word(page, "up")).to_be_focused()


def test_pin_a_use_and_slide_through_the_layers(page):
    page.goto("/#" + urlencode({"text": "A huge wave", "span": "[7,11]"}))
    page.get_by_role("button", name="Pin to compare").click()
    page.get_by_label("Type or paste a text").fill("A friendly [wave]")
    expect_command(page, 'compare "A huge [wave]" "A friendly [wave]"')
    expect(page.locator("#pins li").first).to_contain_text("likely")

    page.get_by_role("slider", name="Layer").fill("3")
    expect(page.locator("#layers-chart svg")).to_be_visible()
    at_top = page.locator("#scales-chart").inner_html()
    page.keyboard.press("Home")
    expect_command(page, "--layers 0")
    page.reload()
    expect(page.locator("#layers-chart svg")).to_be_visible()
    expect(page.locator("#pins li")).to_have_count(2)
    assert page.locator("#scales-chart").inner_html() != at_top

    page.get_by_label("Unpin A").click()
    page.get_by_role("button", name="Reset").click()
    expect_command(page, "senselens explain")
    expect(page.locator("#layers-chart")).to_be_hidden()


def test_find_a_scale_and_make_one(page):
    page.goto("/#view=scales")
    page.get_by_role("searchbox").fill("noisy")
    page.locator("#found li", has_text="noisy").first.get_by_role("button").click()
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_role("button", name="Make and check").click()
    expect(page.locator("#check")).to_contain_text("of words left out find their pole")
    expect(page.locator("#check tbody tr")).to_have_count(32)
    assert set(pl.read_csv(download(page, "Download scales.csv"))["scale"]) == {MARKUP}

    page.get_by_role("button", name="Choose this scale").click()
    page.get_by_role("button", name="Read a word on them").click()
    for label in ("noisy", "safe", MARKUP):
        expect(page.locator("#scales-chart")).to_contain_text(label)
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("noisy")


def test_upload_a_table_and_read_a_point(page, tmp_path):
    rows = [f"{('old', MARKUP)[at % 2]},Day {at}: the waves hit {MARKUP}" for at in range(30)]
    (tmp_path / "mine.csv").write_text("\n".join(["era,body", *rows]))
    page.goto("/#view=table")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(tmp_path / "mine.csv")
    page.get_by_label("Words to read").fill("wave")
    page.get_by_label("Group by").select_option("era")
    page.get_by_role("checkbox", name="cold – hot").uncheck()
    page.get_by_role("button", name="Score the table").press("Enter")
    expect(page.get_by_role("heading", name="30 uses by era")).to_be_visible()
    expect(page.locator("#contrast-chart svg")).to_be_visible()
    expect(page.get_by_role("button", name="Score the table")).to_be_focused()

    scored = pl.read_csv(download(page, "Scored table as CSV")).sort("bad:good")
    assert scored.columns[-1] == "bad:good"
    points = page.locator("#uses-chart .mark-symbol path").all()
    min(points, key=lambda point: point.bounding_box()["x"]).click(force=True)
    expect(page.locator("#picked .quote")).to_have_text(scored["body"][0])
    page.keyboard.press("End")
    expect(page.locator("#picked .quote")).to_have_text(scored["body"][-1])
    assert download(page, "Save the figure as PNG").read_bytes().startswith(b"\x89PNG")

    page.get_by_role("button", name="Read it as a word").click()
    expect_command(page, "the [waves] hit")
    page.go_back()
    page.reload()
    expect(page.get_by_label("Words to read")).to_have_value("wave")
    expect(page.locator("#uses-chart svg")).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_every_view_fits_a_dark_phone(browser, address):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "color_scheme": "dark"}
    with watched_page(browser, base_url=address, **phone) as page:

        def expect_to_fit(part):
            expect(page.locator(part).first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360

        page.goto("/")
        word(page, "beach").tap()
        expect_command(page, "[beach]")
        expect_to_fit("#scales-chart svg")
        expect(page.locator("#scales-chart svg")).to_have_css("background-color", "rgb(26, 29, 34)")
        page.get_by_role("button", name="Scales", exact=True).tap()
        expect_to_fit("#found li")
        for name in ("Table", "Try a sample", "Score the table"):
            page.get_by_role("button", name=name, exact=True).tap()
        expect_to_fit("#contrast-chart svg")


def test_long_names_leave_a_phone_room_for_the_points(browser, address, tmp_path):
    names = [f"Department of Comparative Literature, campus {side}" for side in ("North", "South")]
    texts = [f"A {'big ' * at}[wave] hit." for at in range(30)]
    pl.DataFrame({"place": names * 15, "text": texts}).write_csv(tmp_path / "mine.csv")
    with watched_page(browser, base_url=address, viewport={"width": 360, "height": 700}) as page:
        page.goto("/#view=table")
        expect(page.locator("#drop")).to_be_visible()
        page.get_by_label("Table file").set_input_files(tmp_path / "mine.csv")
        page.get_by_label("Group by").select_option("place")
        page.get_by_role("checkbox", name="cold – hot").uncheck()
        page.get_by_role("button", name="Score the table").click()
        expect(page.locator("#contrast-chart svg")).to_be_visible()
        assert page.locator("#uses-chart .role-axis-domain").bounding_box()["width"] > 100
        points = page.locator("#uses-chart .mark-symbol path").all()
        last = max(points, key=lambda point: point.bounding_box()["x"])
        last.click(force=True)
        point, ring = last.bounding_box(), page.locator(".ring").bounding_box()
        assert ring["x"] < point["x"] < point["x"] + point["width"] < ring["x"] + ring["width"]


def test_what_goes_wrong_is_said_and_can_be_put_right(browser, address):
    with watched_page(browser, base_url=address, refusals=True) as page:
        page.goto("/#" + urlencode({"scales": '["nonsense"]', "pins": "[1]", "span": "{"}))
        expect(page.get_by_role("alert")).to_contain_text("There is no scale 'nonsense'")
        page.get_by_role("button", name="Remove nonsense").click()
        expect(page.locator("#scales-chart svg")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)


def test_up_and_down_move_by_line(page):
    page.goto("/#" + urlencode({"text": "one wave\nbig bank", "span": "[4,8]"}))
    word(page, "wave").press("ArrowDown")
    expect(word(page, "bank")).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(word(page, "wave")).to_have_attribute("aria-pressed", "true")


def test_words_take_colours_and_scales_say_what_they_mean(page, small_lens):
    page.goto("/#" + urlencode({"text": "A huge wave", "span": "[7,11]", "scales": '["bad:good"]'}))
    page.get_by_label("Colour the words").select_option("bad:good")
    for reading, label in (("word", "The word"), ("framing", "Its framing")):
        button(page, label).click()
        score = small_lens.explain("A [huge] wave", scales="bad:good", reading=reading).scales[0]
        shown = re.compile(re.escape(f"{abs(score.score):.3f}"[:3]))
        expect(word(page, "huge")).to_have_attribute("title", shown)
    expect_command(page, "--reading framing")
    page.get_by_text("What these scales mean").press("Enter")
    expect(page.get_by_text(score.high_definition)).to_be_visible()


def test_the_page_says_when_no_scale_applies(page):
    def without_scales(route):
        route.fulfill(json=route.fetch().json() | {"scales": []})

    page.route("**/api/view", without_scales)
    page.goto("/")
    expect(page.locator("#no-scales")).to_contain_text("No scale clearly applies")
    expect(page.locator("#scales-chart")).to_be_hidden()


def test_browse_a_theme_and_improve_a_scale_by_clicks(page, monkeypatch):
    monkeypatch.setattr(advice, "_PIECES", 20)  # the tiny model spells most words out
    page.goto("/#view=scales")
    page.get_by_label("Or a theme").select_option("size and shape")
    expect(page.locator("#found")).to_contain_text("light – heavy")
    make_scale(page, "mood", "sad, gloomy, blue, zzglum", "happy, cheerful, glad")
    page.get_by_label("Sense of blue").select_option("blue.n.01")
    expect(page.locator("#low")).to_have_value(re.compile("blue.n.01"))
    expect(page.locator("#check-old")).to_be_hidden()
    expect(page.get_by_label("Sense of blue")).to_be_focused()
    page.get_by_label("Example of zzglum").fill("He was zzglum all day.")
    page.keyboard.press("Tab")
    expect(page.locator("#check")).to_contain_text("Read from your example")
    page.locator(".suggested button").first.click()
    expect(page.locator("#check tbody tr")).to_have_count(8)
    exported = pl.read_csv(download(page, "Download scales.csv"))
    assert "He was [zzglum] all day." in exported["example"]
