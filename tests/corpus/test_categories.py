import pytest


def test_a_scored_tables_categories_are_the_groups_of_the_direct_route(tiny_lens):
    texts = [f"{'a ' * n}good day and bad work" for n in range(6)]
    options = {"terms": {"one": ["good", "day"], "two": ["day", "bad"]}, "scales": "bad:good"}
    direct = tiny_lens.contrast(texts, by="category", reading="word", **options).table
    stored = tiny_lens.contrast(tiny_lens.score(texts, **options), by="category").table
    assert stored.select("group", "reference").rows() == [("two", "one")]
    assert stored["difference"][0] == pytest.approx(direct["difference"][0], abs=1e-4)
