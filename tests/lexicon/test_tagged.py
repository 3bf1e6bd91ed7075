import pytest

from senselens.errors import InputError
from senselens.lexicon.tagged import read_tagged

SEMCOR = """<contextfile><context><p><s snum="3">
<wf rdf="person" pn="person" lemma="person" lexsn="1:03:00::">Ada_Byron</wf><wf>'s</wf>
<wf lemma="previous" lexsn="5:00:00:preceding(a):00">previous</wf><punc>``</punc>
<wf lemma="bank" lexsn="1:17:01::;1:14:00::">bank</wf><punc>''</punc><punc>(</punc>
<wf lemma="florp" lexsn="1:03:00::">florp</wf><punc>)</punc>
<wf lemma="take_place" lexsn="2:30:00::">took_place</wf><punc>.</punc>
</s></p></context></contextfile>"""
ALL_WORDS = """<corpus><text><sentence><wf>It</wf><wf>is</wf><wf>n't</wf><wf>``</wf>
<instance id="d0.s0.t0" lemma="bank" pos="NOUN">banks</instance><wf>``</wf><wf>now</wf>
</sentence></text></corpus>"""


def test_semcor_is_read_as_naturally_spaced_text(wordnet, tmp_path, caplog):
    (tmp_path / "tagfiles").mkdir()
    (tmp_path / "tagfiles" / "br-x01.xml").write_text(SEMCOR)
    previous, bank, took_place = read_tagged(tmp_path, wordnet)
    assert took_place.use.marked == 'Ada Byron\'s previous "bank" (florp) [took place].'
    assert (took_place.use.lemma, took_place.use.pos) == ("take place", "v")
    assert [sense.name for sense in bank.senses] == ["bank.n.01", "bank.n.02"]
    assert (previous.id, previous.use.target) == ("br-x01.3.2", "previous")
    assert "1 tags" in caplog.text


def test_all_words_xml_takes_its_senses_from_the_key_file(wordnet, tmp_path):
    path = tmp_path / "mini.data.xml"
    path.write_text(ALL_WORDS)
    with pytest.raises(InputError, match=r"mini\.gold\.key\.txt"):
        read_tagged(path, wordnet)
    (tmp_path / "mini.gold.key.txt").write_text("\ufeffd0.s0.t0 bank%1:14:00::\r\n\r\n")
    (tagged,) = read_tagged(path, wordnet)
    assert (tagged.id, tagged.use.marked) == ("d0.s0.t0", 'It isn\'t "[banks]" now')
    assert tagged.senses == (wordnet.sense("bank.n.02"),)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "check the path"), ("<s", "not well-formed"), ("<a/>", "no tags")],
)
def test_unusable_files_are_refused(wordnet, tmp_path, content, message):
    if content:
        (tmp_path / "file.xml").write_text(content)
    with pytest.raises(InputError, match=message):
        read_tagged(tmp_path / "file.xml", wordnet)
