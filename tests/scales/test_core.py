import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from senselens import Lens, store
from senselens.arrays import dequantise, unit
from senselens.errors import InputError
from senselens.reference_sample import reference_sample
from senselens.scales.catalogue import Catalogue
from senselens.scales.composites import BUILT_IN
from senselens.scales.core import aptness, fitted, labels, positions
from senselens.scales.core.table import core_digest, core_rows, default_agreement
from senselens.scales.files.export import long_form
from senselens.scales.files.read import read_scales
from senselens.scales.ranking import MIN_PROBABILITY
from senselens.scales.scale import Scale
from senselens.scales.words import word_vectors
from senselens.settings import Settings
from senselens.store import PACKAGE_DATA

# Nouns for people that are an evaluation, or a being of myth, by definition.
EVALUATIVE = set(
    """ally angel apotheosis assassin benefactor buddy bully burglar celebrity champion coward
    daredevil demon enemy expert fanatic fate fool friend genius ghost glutton god hero hypocrite
    idiot jerk liar loser lover martyr mentor millionaire miser murderer novice nuisance optimist
    perfectionist pessimist pioneer pirate rebel rival sage saint slob snob soul spirit swindler
    terrorist thief traitor tyrant vampire vandal victim villain weirdo wimp""".split()  # noqa: SIM905
)
GENDERED = set(
    """aunt boy bride brother daughter dude father girl grandfather grandmother husband king man
    monk mother nun prince queen sister son uncle widow wife witch wizard woman""".split()  # noqa: SIM905
)
JUDGING = set(
    """beautiful beneficial clean dangerous excellent important innocent loyal moral popular
    powerful prestigious pure rich strong successful useful valuable violent""".split()  # noqa: SIM905
)


@pytest.fixture(scope="module")
def table():
    return labels.read_labels()


@pytest.fixture(scope="module")
def catalogue(wordnet):
    return Catalogue(wordnet, Settings())


def shown(lens, text, **options):
    return [s.high if s.score > 0 else s.low for s in lens.explain(text, **options).scales]


def test_every_scale_has_its_senses_and_well_over_a_hundred_grades(table, catalogue):
    assert 200 <= len(catalogue.core) <= 300
    assert all(s.high.senses and (s.low.senses or s.low.is_negated) for s in catalogue.core)
    assert np.isfinite(table.grades).sum(axis=0).min() >= 125
    assert (table.grades > 0).any(axis=0).all() and (table.grades < 0).any(axis=0).all()
    assert len({sense.key for sense in table.senses}) == len(table.senses)


def test_no_name_or_social_group_is_labelled(table, wordnet):
    named = {s.lemma.lower() for s in table.senses if wordnet.related(s, "instance_hypernym")}
    assert named <= {"sun", "moon", "world"}
    groups = "inhabitant.n.01 native.n.01 religious_person.n.01 migrant.n.01 foreigner.n.01"
    groups += " person_of_color.n.01 white.n.01 homosexual.n.01 handicapped_person.n.01"
    banned = {wordnet.sense(name).concept for name in groups.split()}
    for sense in table.senses:
        if wordnet.category(sense.concept) == "noun.person":
            assert sense.lemma.islower() or sense.lemma.lower() in EVALUATIVE
            above = {other.concept for other in (sense, *wordnet.related(sense, "hypernym"))}
            assert banned.isdisjoint(above) or sense.lemma in ("monk", "nun"), sense.name


def test_occupations_and_kin_are_graded_only_on_what_defines_them(table, wordnet, catalogue):
    rows = list(core_rows().values())
    about_people = [
        row["theme"] in ("feeling", "character") and row["high"] not in ("funny", "romantic")
        for row in rows
    ]
    judging = np.array(about_people) | [row["high"] in JUDGING for row in rows]
    gender = list(core_rows()).index("feminine:masculine")

    def is_neutral(sense):
        is_person = wordnet.category(sense.concept) == "noun.person"
        return is_person and sense.lemma.lower() not in EVALUATIVE

    people = [row for row, sense in enumerate(table.senses) if is_neutral(sense)]
    assert len(people) > 80
    assert np.isnan(table.grades[people][:, judging]).all()
    assert {
        table.senses[r].lemma for r in people if np.isfinite(table.grades[r, gender])
    } <= GENDERED
    for scale in catalogue.named(["threat", "agency", "care", "loyalty", "authority", "purity"]):
        assert not any(is_neutral(term.sense) for term in scale.terms)


@pytest.mark.parametrize(
    ("name", "core"),
    [
        ("slow:fast", ("slow:fast", 1)),
        ("Fast:Slow", ("slow:fast", -1)),
        ("little:big", ("small:large", 1)),
        ("light:dark", ("dark:bright", -1)),
        ("light:heavy", ("light:heavy", 1)),
        ("not-furry:hairy", ("not furry:furry", 1)),
        ("slow.a.01:fast.a.01", None),
        ("slow:fast.a.01", None),
        ("married:unmarried", None),
    ],
)
def test_plain_words_name_the_core_and_sense_names_do_not(catalogue, name, core):
    (scale,) = catalogue.named(name)
    assert (scale.name, scale.core) == (name, core)


def test_every_core_scale_is_found_by_its_own_name(catalogue):
    assert catalogue.named(list(core_rows())) == catalogue.named("core")


def test_own_scales_and_the_basis_come_before_the_core(wordnet):
    own = Catalogue(wordnet, Settings(scales=[("slow", "fast")]))
    basis = Catalogue(wordnet, Settings(method="basis"))
    assert not any(each.named("slow:fast")[0].core or each.offers_core for each in (own, basis))
    with pytest.raises(InputError, match="no part of a basis"):
        basis.named("core")


def test_an_exported_core_scale_measures_nearly_the_same(lens):
    rows = long_form(lens.catalogue.named("cooked:raw"))
    space = lens.space([*read_scales(rows, lens.dictionary), "raw:cooked"])
    assert space.reference.correlations(*space.weights) < -0.4


def test_the_built_in_lists_read_as_a_users_sheet_would(catalogue, wordnet):
    for name in ("evaluation", "dehumanisation"):
        sheet = PACKAGE_DATA / "composites" / f"{name}.csv"
        assert read_scales(sheet, wordnet) == catalogue.named(name)


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("I made some [coffee] for the guests.", {"drinkable"}, {"cold"}),
        ("She put the plates on the [table].", {"flat"}, {"cooked"}),
        ("An [ocelot] crept out of the forest.", {"predatory", "wild"}, {"tame"}),
        ("By then the soup was [icy].", {"cold"}, {"hot", "warm"}),
        ("She gave him an [icy] stare.", {"hostile"}, {"wintry", "slippery"}),
    ],
)
def test_the_scales_shown_suit_the_word_in_its_sense(lens, text, wanted, unwanted):
    words = set(shown(lens, text))
    assert wanted <= words and not unwanted & words


def test_only_likely_poles_are_shown_and_never_a_lack(lens):
    scales = lens.explain("A [penguin] waddled past.", top=100).scales
    assert 3 <= len(scales) < 20
    assert all(s.relevance >= MIN_PROBABILITY for s in scales if s.scale in core_rows())
    assert not any(s.low.startswith("not ") and s.score < 0 for s in scales)


def test_a_pair_outside_the_core_is_shown_for_its_own_word(lens):
    assert "unmarried" in shown(lens, "Her sister is still [unmarried].")


def test_the_command_says_when_no_scale_applies(run):
    assert "No scale clearly applies" in run("explain", "The lid [of] the box.").out


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("slow:fast", "plodding", "hurtling"),
        ("informal:formal", "gonna", "heretofore"),
        ("threat", "cushion", "gunman"),
        ("dehumanisation", "gentleman", "mites"),
        ("agency", "listless", "enterprising"),
        ("formality", "gonna", "heretofore"),
        ("care", "maim", "solace"),
        ("fairness", "rigged", "equitable"),
        ("loyalty", "defector", "steadfast"),
        ("authority", "insubordinate", "deferential"),
        ("purity", "defiled", "hallowed"),
    ],
)
def test_core_scales_and_constructs_order_words_that_they_do_not_hold(lens, name, low, high):
    space = lens.space(name)
    held = {term.word for term in labels.as_rated_list(space.scales[0]).terms}
    assert not {low, high} & held
    below, above = space.scores(word_vectors(lens.builder(), [low, high]))[:, 0]
    assert above - below > 1


def test_a_saved_space_keeps_core_and_borrowed_directions(lens, tmp_path, monkeypatch):
    scales = lens.catalogue.named(["fast:slow", "married:unmarried"])
    plain = Scale("plain", scales[1].low, scales[1].high)
    expected = lens.space([*scales, plain]).weights
    assert 0.5 < lens.builder().reference.correlations(*expected[1:]) < 0.99
    for count in (1, 2):
        lens.builder().save(scales[:count], tmp_path / "mine.safetensors")
        with monkeypatch.context() as patch:
            patch.setattr(fitted.FittedCore, "_stored", None)
            again = Lens(scales=tmp_path / "mine.safetensors").space()
        np.testing.assert_allclose(again.weights, expected[:count], atol=1e-5)


@given(st.integers(0, 1000))
def test_the_fit_equals_each_scales_own_weighted_ridge(seed):
    random = np.random.default_rng(seed)
    first, second = random.normal(size=(2, 40, 6))
    grades = np.where(
        random.random((40, 261)) < random.random(), random.normal(size=(40, 261)), np.nan
    )
    grades[:, 3:] = np.nan
    data = labels.LabelledVectors(labels.Labels([], [], grades, grades), 0, first, second)
    x, weights = data.means, np.where(np.isnan(grades[:, 0]), positions._UNGRADED_WEIGHT, 1)
    penalty = positions._RIDGE * np.square(x).sum() / 6 * np.eye(6)
    penalty += positions._CONTEXT_PENALTY * 40 * data.context_covariance()
    targets = positions._imputed(grades)[:, 0]
    expected = np.linalg.solve(x.T * weights @ x + penalty, x.T @ (weights * targets))
    np.testing.assert_allclose(positions.fit_directions(data)[0], expected, atol=1e-5)


def test_a_model_that_knows_nothing_gets_low_agreement_and_few_scales(tiny_lens):
    assert np.median(list(tiny_lens.builder().core.agreement.values())) < 0.3
    assert len(tiny_lens.explain("The [river] was wide.").scales) < 3


def test_the_shipped_core_was_fitted_to_todays_tables(lens):
    source = lens.builder().core.source
    assert source["labels"] == core_digest()
    assert store.shipped(fitted.KIND, source)
    assert store.shipped(fitted.LAYERS_KIND, source | {"layers": "each"})
    assert store.shipped(fitted.SENSES_KIND, fitted.senses_source())
    assert default_agreement().keys() == {*core_rows(), *BUILT_IN}


def test_the_shipped_core_holds_the_vectors_that_the_model_gives(lens, table):
    lemmas = [sense.lemma for sense in table.senses]
    rows = np.array([row for row in range(0, len(lemmas), 200) if lemmas.count(lemmas[row]) == 1])
    fresh = labels.embed_labels(lens.builder().embedder, table.take(rows))
    arrays = store.shipped(fitted.KIND, {}).arrays
    readings = (
        each + fresh.centre - arrays["centre"] for each in (fresh.in_sentence, fresh.in_frame)
    )
    points = unit(sum(unit(each @ arrays["projection"]) for each in readings))
    assert (points * dequantise(arrays, "senses")[rows]).sum(axis=1).min() > 0.995


def test_the_shipped_sense_features_are_those_of_wordnet(table):
    shipped = aptness.SenseAptness(store.shipped(fitted.SENSES_KIND, {}).arrays)
    for row in range(0, len(table.senses), 500):
        assert shipped._compare(table.senses[row])[row] == pytest.approx(1, abs=0.01)


def test_the_shipped_terms_and_reference_equal_fresh_ones(lens):
    builder = lens.builder()
    for scales, step in ((lens.catalogue.pairs[::400], 1), (lens.catalogue.built_in, 200)):
        wanted = dict(list(builder.terms.wanted(scales).items())[::step])
        shipped = np.array(list(builder.terms.find(wanted).values()))
        assert (unit(shipped) * unit(builder.terms.embed(wanted))).sum(axis=1).min() > 0.995
    uses, _ = reference_sample(lens.encoder, lens.dictionary, "target", examples=500)
    scores = lens.space("core").scores(builder.embedder(uses))
    assert np.abs(scores.mean(axis=0)).max() < 0.2
    assert np.abs(scores.std(axis=0) - 1).max() < 0.25


def test_the_shipped_layers_agree_with_the_shipped_core(lens):
    with lens.builder().by_layer([9]) as (builder,):
        cosines = unit(builder.core.directions) * unit(lens.builder().core.directions)
    assert cosines.sum(axis=1).min() > 0.7


@pytest.mark.parametrize("text", ["[Jamal] applied for the job.", "We hired [Lakisha] today."])
def test_a_name_that_the_dictionary_lacks_gets_only_the_scales_asked_for(lens, text):
    assert not shown(lens, text)
    assert len(shown(lens, text, scales="bad:good")) == 1
