"""What a user does in the explorer's page."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def word(page, text):
    return page.locator("#words").get_by_role("button", name=text, exact=True).first


def expect_command(page, text, view="word"):
    expect(page.locator(f"#{view}-command pre")).to_contain_text(text)


def download(page, label):
    with page.expect_download() as saved:
        page.get_by_label(label).first.click()
    return saved.value.path()


def type_text(page, text):
    page.get_by_label("Type or paste a text").fill(text)
    expect(page.locator("#words")).to_contain_text(text.split()[-1].strip("[]"))


def submit_scale(page, name, low, high):
    for field, value in {"#scale-name": name, "#low": low, "#high": high}.items():
        page.locator(field).fill(value)
    page.locator("#save-scale").click()


def make_scale(page, name, low="sad, gloomy", high="happy, cheerful"):
    submit_scale(page, name, low, high)
    expect(page.locator("#maker-title")).to_have_text(f"Edit “{name}”")
    expect(page.locator("#check")).to_contain_text(high.split(", ")[-1])


def upload(page, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    expect(page.locator("#drop")).to_be_visible()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Table file").set_input_files(file)
    expect(page.locator("#table-name")).to_have_text(name)


def run_table(page, terms=None, **choices):
    """`choices` go by the names of the form's fields."""
    if terms:
        page.get_by_label("Words to read").fill(terms)
    for name, value in choices.items():
        page.locator(f"#order [name={name}]").select_option(value)
    page.locator("#run").click()
