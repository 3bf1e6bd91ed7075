from dataclasses import replace

import pytest

from senselens.definitions.candidates import (
    PRIOR_FEATURES,
    candidate_groups,
    looks_like_name,
    misspelt_senses,
)
from senselens.definitions.templates import member_readings
from senselens.text.targets import locate


def phrases(wordnet, text, **given):
    (group,) = candidate_groups(wordnet, [replace(locate(text, wordnet.forms), **given)])
    flags = group.prior_features[:, PRIOR_FEATURES.index("phrase")]
    return {sense.lemma for sense, flag in zip(group.senses, flags, strict=True) if flag}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She [gave] up.", {"give up"}),
        ("He kicked the [bucket].", {"kick the bucket"}),
        ("Two Hot-[Dogs], please.", {"hot dog", "hot-dog"}),
        ("She [gave], up to a point.", set()),
        ("My [bank] account.", set()),
        ("Not [dogs].", set()),
    ],
)
def test_phrases_around_the_target(wordnet, text, expected):
    assert phrases(wordnet, text) == expected


@pytest.mark.parametrize("given", [{"lemma": "give"}, {"pos": "n"}])
def test_a_lemma_or_another_part_of_speech_rules_phrases_out(wordnet, given):
    assert phrases(wordnet, "They [give] up.", **given) == set()


def test_uses_with_the_same_senses_share_a_choice(wordnet):
    texts = ["A [bank].", "A [zork].", "That [bank].", "A piggy [bank]."]
    found = candidate_groups(wordnet, [locate(text, wordnet.forms) for text in texts])
    assert [group.rows for group in found] == [[0, 2], [3]]


@pytest.mark.parametrize(("target", "marked"), [("bush", True), ("Bush", False)])
def test_lower_case_speaks_against_a_name(wordnet, target, marked):
    (group,) = candidate_groups(wordnet, [locate(f"See [{target}].", wordnet.forms)])
    flagged = group.prior_features[:, PRIOR_FEATURES.index("capital")].tolist()
    assert flagged == [marked and sense.lemma == "Bush" for sense in group.senses]


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("recieved", "receive"), ("goverment", "government"), ("Bananna", "banana"), ("wavv", "wave")],
)
def test_one_slip_leads_to_the_word(wordnet, typo, meant):
    senses = misspelt_senses(wordnet, locate(f"[{typo}]", wordnet.forms))
    assert meant in {sense.lemma for sense in senses}


@pytest.mark.parametrize("causal", [False, True])
def test_a_template_marks_every_member(wordnet, causal):
    concept = wordnet.members(wordnet.sense("bank.n.02").concept)
    readings = member_readings(concept, causal=causal)
    assert [r.text[slice(*r.part)] for r in readings] == [sense.lemma for sense in concept]
    assert readings[0].text.startswith(concept[0].definition) == causal


def test_a_noun_phrase_competes_for_its_first_word_only_on_request(wordnet):
    (group,) = candidate_groups(wordnet, [locate("A [hot] dog.", wordnet.forms)], modifiers=True)
    assert {sense.lemma for sense in group.senses[group.own :] if sense.key in group.modified} == {
        "hot dog"
    }


@pytest.mark.parametrize(
    ("text", "is_name"),
    [
        ("[Jamal] is a nurse.", True),
        ("We met [Zorbing] there.", True),
        ("Ask Dr. [Zorbing].", True),
        ("It rained. [Zorbaxing] is fun.", False),
        ("[Goverment] is slow.", False),
        ("We went [zorbing].", False),
    ],
)
def test_a_capital_marks_a_name_unless_the_sentence_explains_it(wordnet, text, is_name):
    assert looks_like_name(wordnet, locate(text, wordnet.forms)) == is_name
