import pytest
from playwright.sync_api import expect

from senselens.views.output import save_plot, save_report
from tests.browser import chromium, watched_page
from tests.views import samples

MARKUP = "</script><!--<img src=x>"
RESULTS = samples.every_result(MARKUP)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


def test_a_saved_chart_draws_itself_and_shows_markup_as_text(page, tmp_path):
    save_plot(RESULTS["ranked"], tmp_path / "uses.html")
    page.goto((tmp_path / "uses.html").as_uri())
    page.locator(".role-mark.mark-symbol path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(f"broke.{MARKUP}")
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "charts"),
    [("sweep", 2), ("senses", 2), ("separation", 1), ("decision", 1), ("bias", 1)],
)
def test_a_report_has_its_charts_method_and_provenance(page, tmp_path, name, charts):
    save_report(RESULTS[name], tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("figure svg")).to_have_count(charts)
    for text in ("a model's associations", f"by permutation{MARKUP}", f"A note{MARKUP}"):
        expect(page.locator("main p, main li").filter(has_text=text)).to_be_visible()
    expect(page.locator("dd").filter(has_text=f"tiny{MARKUP}")).to_be_visible()
    expect(page.locator("td").filter(has_text=MARKUP).first).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
