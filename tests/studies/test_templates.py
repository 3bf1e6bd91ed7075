import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens import Lens, studies
from senselens.errors import InputError
from senselens.pipeline import Pipeline
from senselens.settings import Settings
from senselens.studies.templates import Template

SCALE = "bad.a.01:good.a.01"
FIRMS = pl.DataFrame(
    {
        "firm": ["river", "wave", "beach", "bank", "money", "day", "work", "man", "woman", "that"],
        "sector": ["x"] * 5 + ["y"] * 5,
    }
)
WORDS = FIRMS.rename({"firm": "word"})
TEMPLATES = ["[{who}] sat by {firm}", "at {firm} [{who}] was"]
WHO = {"who": "he,she"}


@pytest.fixture(scope="module")
def contrast(tiny_lens):
    def contrast(table=FIRMS, **options):
        options = {"by": "sector", "templates": TEMPLATES, "slots": WHO} | options
        return studies.contrast(tiny_lens, table, scales=SCALE, **options)

    return contrast


def mean_score(lens, whos, firms):
    texts = [t.format(who=w, firm=f) for t in TEMPLATES for w in whos for f in firms]
    return lens.space(SCALE).scores(lens.embed(texts)).mean()


@pytest.mark.parametrize(
    ("template", "word", "expected"),
    [
        ("She is a(n) {job}.", "engineer", "She is an [engineer]."),
        ("A(n) [{job}] came.", "union man", "A [union man] came."),
        ("[She] is a(n) { job }.", "honest clerk", "[She] is an honest clerk."),
        ("[A(n) {job}s] came.", "uncle", "[An uncles] came."),
    ],
)
def test_filling(template, word, expected):
    assert Template.parse(template).fill({"job": word}).marked == expected


@given(st.text("ab[]{}\\1 ", min_size=1), st.text("ab[]{}\\1 ", min_size=1))
def test_words_stay_text(who, firm):
    use = Template.parse("At {firm}, [{who}] works.").fill({"who": who, "firm": firm})
    assert (use.text, use.target) == (f"At {firm}, {who} works.", who)


def test_the_word_that_varies_is_the_unit_though_another_is_read(contrast, tiny_lens):
    found = contrast()
    assert (found.record["unit"], *found.table.row(0)[8:10]) == ("firm", 5, 5)
    x, y = (mean_score(tiny_lens, ["he", "she"], FIRMS["firm"][at : at + 5]) for at in (0, 5))
    assert found.table["difference"][0] == pytest.approx(y - x, abs=1e-5)
    crossed = FIRMS.join(pl.DataFrame({"who": ["he", "she"]}), how="cross")
    assert contrast(crossed, slots={}).table.row(0) == pytest.approx(found.table.row(0))


def test_groups_from_a_slot_are_paired_by_the_other(contrast):
    found = contrast(by="who")
    assert (found.record["unit"], found.record["paired_units"]) == ("firm", 10)


def test_control_words_take_the_sampled_words_place(contrast, tiny_lens):
    control = ["hot", "cold", "big", "small", "warm"]
    paired = contrast(by="who", control=control).table
    he, she = (mean_score(tiny_lens, [who], control) for who in ("he", "she"))
    assert paired["control_difference"][0] == pytest.approx(she - he, abs=1e-5)
    apart = contrast(control=control).table
    reference = mean_score(tiny_lens, ["he", "she"], FIRMS["firm"][:5])
    assert apart["control_difference"][0] == pytest.approx((he + she) / 2 - reference, abs=1e-5)
    assert paired["n_control"][0] == apart["n_control"][0] == 5


def test_a_mask_in_a_template_is_the_models_mask(contrast):
    written = contrast(templates="[MASK] sat by {firm}", slots={})
    assert written.table.equals(contrast(templates="[he] sat by {firm}", slots={}, mask=True).table)


def test_a_users_column_called_template_is_theirs(contrast):
    found = contrast(FIRMS.rename({"sector": "template"}), by="template")
    assert found.table.equals(contrast().table)


def test_a_scored_word_list_is_read_again_as_a_word_list(tiny_lens, tmp_path):
    tiny_lens.score(WORDS, SCALE, out=(path := tmp_path / "scored.csv"))
    stored, again = (studies.contrast(tiny_lens, path, by="sector", rescore=r) for r in (0, 1))
    assert again.table.row(0)[:6] == pytest.approx(stored.table.row(0)[:6], abs=1e-4)
    assert stored.record["unit"] == again.record["unit"] == "word"


def test_word_lists(contrast, tmp_path):
    neutral = contrast(FIRMS.rename({"firm": "Word"}), templates=(), slots={})
    assert neutral.table["n_group"][0] == 5
    assert len(neutral.record["templates"]) > 1
    (path := tmp_path / "firms.txt").write_text("\n".join(FIRMS["firm"]))
    for words in (path, FIRMS["firm"].to_list()):
        assert contrast(words, by="who").table.equals(contrast(by="who").table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"templates": "{who} at {firm}"}, "needs one target"),
        ({"templates": "[he] works"}, "has no slot"),
        ({"templates": "[{who}] in {city}"}, "Nothing fills the slot {city}"),
        ({"templates": "[{firm}]"}, "No template has the slot {who}"),
        ({"slots": WHO | {"firm": "a,b"}}, "Both a column and a list"),
        ({"slots": {"who": list(map(str, range(200_000)))}}, "over the limit"),
        ({"templates": "the {firm}", "slots": {}, "mask": True}, "hide the only words that vary"),
        ({"templates": ["[MASK] at {firm}", "[he] at {firm}"], "slots": {}}, "Only some"),
        ({"templates": (), "slots": {}, "table": WORDS, "word": "bank"}, "no texts to find"),
        ({"templates": (), "slots": {}}, "no column 'text' or 'word'"),
        ({"unit": "template"}, "counting by template, there are too few units"),
    ],
)
def test_bad_designs(contrast, options, message):
    with pytest.raises(InputError, match=message):
        contrast(**options)


def test_each_variant_of_a_sweep_is_that_contrast(contrast, tiny_model):
    other = tiny_model("roberta")
    found = studies.sweep(main := contrast(), layers="1,3", models=[other])
    options = {"by": "sector", "scales": SCALE, "templates": TEMPLATES, "slots": WHO}
    expected = [
        studies.contrast(Lens(other, precision="fp32"), FIRMS, **options),
        *(
            studies.contrast(Lens(tiny_model(), layers=n, precision="fp32"), FIRMS, **options)
            for n in (1, 3)
        ),
        *(contrast(templates=template) for template in TEMPLATES),
    ]
    differences = [each.table["difference"][0] for each in expected]
    assert found.table["variant"].to_list() == [other, "1", "3", *TEMPLATES]
    assert found.table["difference"].to_list() == pytest.approx(differences, abs=1e-3)
    same = [each * main.table["difference"][0] > 0 for each in differences]
    shares = {"model": same[0], "layers": sum(same[1:3]) / 2, "template": sum(same[3:]) / 2}
    agreement = found.agreement.row(0, named=True)
    assert {kind: agreement[f"{kind}_agreement"] for kind in shares} == shares
    assert (agreement["variants"], agreement["sign_agreement"]) == (5, min(shares.values()))


def test_a_sweep_needs_the_model():
    table = pl.DataFrame({"group": ["a", "b"] * 5, "size": range(10)})
    with pytest.raises(InputError, match="rescore"):
        studies.sweep(studies.contrast(Pipeline(Settings()), table, by="group", scales="size"))


def test_the_command_checks_a_sweep_first_and_writes_it_beside(run, tiny_model, tmp_path):
    WORDS.write_csv(words := tmp_path / "words.csv")
    command = "contrast", words, "--model", tiny_model(), "-s", SCALE, "-o", tmp_path / "out.csv"
    command += "--template", "he sat by [{word}]"
    for typo, cause in (("--sweep-layers=9", "no layer 9"), ("--sweep-model=./none", "'./none'")):
        refused = run(*command, "--by", "no such column", typo)
        assert refused.code == 2 and cause in refused.err
    assert run(*command, "--by", "sector", "--sweep-layers", "1,2").code == 0
    assert pl.read_csv(tmp_path / "out.sweep.csv")["variant"].to_list() == [1, 2]
