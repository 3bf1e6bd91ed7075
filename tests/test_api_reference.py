from checks import api_reference


def test_the_reference_is_up_to_date():
    page = api_reference.PAGE.read_text(encoding="utf-8")
    assert page == api_reference.render(), "Run make docs."
