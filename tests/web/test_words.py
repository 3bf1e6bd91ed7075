import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from senselens import Use
from senselens.text.targets import locate
from senselens.web import commands
from senselens.web.bodies import Options
from senselens.web.explorer import Explorer

TEXT = "She sat by the bank of the river, and a huge wave hit the beach."
WAVE, BANK, RIVER = ({"text": TEXT, "word": word} for word in ("wave", "bank", "river"))
MOOD = {"name": "mood", "low": ["sad", "gloomy"], "high": ["happy", "cheerful"]}


def rounded(value):
    """Equal to `value`, but for the last digits of its numbers."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("A huge [wave] hit.", None),
        ("🌊 Waves [sic] hit", "wave"),
        ("He [gave up] at once", None),
        ("the day " * 200 + "a [wave] " + "of work " * 200, None),
    ],
    ids=["brackets", "word", "phrase", "long"],
)
def test_explain_answers_like_the_lens(client, small_lens, text, word):
    expected = small_lens.explain(text, word).to_dict()
    assert client.answer("explain", text=text, word=word) == rounded(expected)


def test_compare_answers_like_the_lens(client, small_lens):
    expected = small_lens.compare(TEXT, "Banks lend.", "bank", scales=["hot:cold"], top=2).to_dict()
    second = {"text": "Banks lend.", "start": 0, "end": 5}
    found = client.answer("compare", first=BANK, second=second, scales=["hot:cold"], top=2)
    assert found == rounded(expected)


def test_a_second_word_or_another_layer_does_not_read_the_text_again(client, small_lens, passes):
    client.answer("explain", **WAVE)
    client.answer("explain", **BANK)
    client.answer("view", uses=[WAVE, BANK], scales=["bad:good"], layer=2)
    ids = small_lens.encoder.windower.tokenizer.encode(TEXT).ids
    assert [list(window.ids) for windows in passes for window in windows].count(ids) == 1


def test_with_the_default_model_a_second_word_needs_no_pass_at_all(lens, monkeypatch):
    explorer = Explorer(lens)
    explorer.explain([locate(TEXT, lens.dictionary.forms, word="wave")], Options())
    monkeypatch.setattr(lens.encoder, "run", None)
    (second,) = explorer.explain([locate(TEXT, lens.dictionary.forms, word="bank")], Options())
    assert second.definitions[0].sense == "bank.n.01"


def test_many_clients_get_the_answers_of_one(client, small_lens):
    texts = [f"{'a big ' * count}[wave] hit the bank" for count in range(32)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda text: client.answer("explain", text=text), texts))
    assert answers == [rounded(small_lens.explain(text).to_dict()) for text in texts]


@pytest.mark.parametrize(
    "view",
    [
        {"uses": [{"text": '-It\'s a "[wave]" of $HOME `x`\n!'}], "top": 3},
        {"uses": [{"text": "It's a [wave]"}], "layer": 1},
        {"uses": [WAVE, BANK], "layer": 0},
        {"uses": [WAVE, BANK, RIVER]},
        {"uses": [WAVE], "scales": [MOOD, "bad:good"]},
        {"uses": [{"text": "A [wave] and a [bank]", "start": 3, "end": 7}]},
        {"uses": [WAVE, BANK], "reading": "framing"},
    ],
    ids=["quoting", "layer", "pair", "three", "own scale", "two pairs", "framing"],
)
def test_the_shown_command_gives_the_same_scores(client, run, view, tmp_path, monkeypatch):
    scene = client.answer("view", **view)
    monkeypatch.chdir(tmp_path)
    if "scales" in view:
        exported = client.post("/api/scales/export", json={"scales": view["scales"]})
        (tmp_path / "scales.csv").write_bytes(exported.content)
    _, command, *arguments = shlex.split(scene["command"])
    printed = [json.loads(line) for line in run(command, "--json", *arguments).out.splitlines()]
    printed = [printed[0]["first"], printed[0]["second"]] if command == "compare" else printed
    for ours, theirs in zip(scene["explanations"], printed, strict=True):
        assert (ours["text"], ours["start"]) == (theirs["text"], theirs["start"])
        assert ours["scales"] == rounded(theirs["scales"])


def test_several_uses_get_as_many_scales_as_one(client):
    assert len(client.answer("view", uses=[BANK] * 7 + [WAVE])["explanations"][0]["scales"]) == 5


@pytest.mark.parametrize("reading", ["word", "framing"])
def test_colours_are_the_scores_of_each_word(client, small_lens, reading):
    spans = [(0, 3), (15, 19)]
    uses = [Use(TEXT, *span) for span in spans]
    expected = small_lens.explain_all(uses, scales="bad:good", reading=reading)
    found = client.answer("colours", text=TEXT, spans=spans, scale="bad:good", reading=reading)
    assert found["scores"] == rounded([use.scales[0].score for use in expected])


def test_a_word_that_cannot_be_read_gets_no_colour(client):
    found = client.answer("colours", text="🌊 wave", spans=[(0, 1), (2, 6)], scale="bad:good")
    assert [score is None for score in found["scores"]] == [True, False]


def test_on_windows_a_command_needs_only_double_quotes(client, monkeypatch):
    monkeypatch.setattr(commands, "_IS_WINDOWS", True)
    plain, odd = (
        client.answer("view", uses=[{"text": text}])["command"]
        for text in ("It's a [wave] & more", 'A "[wave]" of 5% $HOME!')
    )
    assert plain.startswith('senselens explain "It\'s a [wave] & more"')
    assert odd.count('"') == 2
    assert not set(odd) & set("%$!")


def test_a_doubt_and_a_layer_stay_in_a_saved_figure(client):
    uses = [{"text": "A [zzgrowl] hit."}, WAVE]
    scene = client.answer("view", uses=uses, layer=2)
    assert "dictionary" in scene["doubts"][0]
    assert (
        "layer 2 alone" in client.post("/api/view/scales.svg", json={"uses": uses, "layer": 2}).text
    )
    lines = scene["charts"]["layers"]["vconcat"][0]["layer"][-1]["data"]["values"]
    assert {row["use"][0] for row in lines} == {"A", "B"}


def test_a_figure_is_a_download(client):
    response = client.post("/api/view/layers.svg", json={"uses": [WAVE], "layer": 1})
    assert response.headers["content-disposition"] == 'attachment; filename="layers.svg"'
    assert "“wave” across layers" in response.text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"text": "No target"}, "has no target"),
        ({"text": " "}, "empty"),
        ({"text": TEXT, "word": "sea"}, "'sea' is not in"),
        ({"text": TEXT, "start": 3}, "two whole numbers"),
        ({"text": TEXT, "start": 3, "end": 999}, "no span"),
        ({"text": "a" * 100_001}, "at most 100000"),
        ({"text": 3}, "body.text"),
        (WAVE | {"top": 0}, "body.top"),
        (WAVE | {"model": "gpt2"}, "body.model"),
        (WAVE | {"scales": ["seven.csv"]}, "no scale 'seven.csv'"),
    ],
)
def test_bad_input_gets_one_sentence(client, body, cause):
    assert cause in client.refusal("explain", **body)


@pytest.mark.parametrize("content", [b"{", b"[]", b"\xff", rb'{"text": "[a] \ud800"}', b"[" * 9999])
def test_a_malformed_body_is_refused(client, content):
    headers = {"content-type": "application/json"}
    response = client.post("/api/explain", content=content, headers=headers)
    assert response.is_client_error
    assert isinstance(response.json()["detail"], str)


def test_a_blank_word_is_none(client):
    assert client.answer("explain", text="A [wave]", word="")["target"] == "wave"


def test_a_missing_content_type_is_named(client):
    assert "Content-Type" in client.post("/api/explain", content=json.dumps(WAVE)).json()["detail"]


def test_a_layer_out_of_range_is_refused(client):
    assert "no layer 4" in client.refusal("view", uses=[WAVE], layer=4)
    assert "give a layer" in client.refusal("view/layers.svg", uses=[WAVE])


def test_the_api_is_described_without_pages_that_load_other_hosts(client):
    described = client.get("/openapi.json").json()
    assert {"/api/explain", "/api/tables", "/api/jobs/{id}"} <= set(described["paths"])
    answer = client.answer("explain", **WAVE)
    assert set(described["components"]["schemas"]["Explanation"]["properties"]) == set(answer)
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404
