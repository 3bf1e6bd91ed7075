import gzip
import io
import shlex
import threading

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from senselens.cli.app import app
from senselens.cli.flags import notices_with_flags
from senselens.progress import notice
from senselens.web import jobs, uploads
from senselens.web.notices import gathered

SCALES = ["bad:good", "cold:hot"]
ROWS = [f"{at:03},{'ab'[at % 2]},A {'big ' * at}[wave] hit." for at in range(40)]
TABLE = "\n".join(["id,source,text", *ROWS, "040,a,No target", "041,b,=1+[wave]"])


def start(client, table=TABLE, **order):
    return client.answer("jobs", table=client.upload(table).json()["id"], scales=SCALES, **order)[
        "id"
    ]


@pytest.fixture
def held(monkeypatch):
    """Holds jobs after their first batch until `go` is set."""
    reached, go = threading.Event(), threading.Event()
    listening = jobs.listening

    def slowly(pause):
        def step(stage, done, total):
            pause(stage, done, total)
            if done and stage == "Reading rows":
                reached.set()
                go.wait()

        return listening(step)

    monkeypatch.setattr(jobs, "listening", slowly)
    yield reached, go
    go.set()


def test_a_table_is_described_under_its_bare_name(client):
    key = client.upload(TABLE.replace(",", ";").encode("utf-16"), "some/folder/Uses.CSV").json()[
        "id"
    ]
    found = client.get(f"/api/tables/{key}").json()
    assert (found["name"], found["rows"], found["text_column"]) == ("Uses.CSV", 42, "text")
    assert found["has_targets"]
    assert found["columns"][1] == {
        "name": "source",
        "values": 2,
        "kind": "text",
        "groups": ["a", "b"],
    }
    assert found["preview"][0] == ["000", "a", "A [wave] hit."]
    client.delete(f"/api/tables/{key}")
    assert client.get(f"/api/tables/{key}").status_code == 404


@pytest.mark.parametrize(
    "order",
    [
        {"by": "source"},
        {"terms": ["hit", "big"], "by": "source", "unit": "id"},
        {"whole_text": True},
        {"by": "source", "reference": "b", "reading": "word", "trend": "id"},
        {"by": "source", "study": "senses"},
    ],
    ids=["targets", "terms", "whole texts", "trend", "senses"],
)
def test_the_downloads_are_what_the_shown_commands_write(client, run, order, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "uses.csv").write_text(TABLE)
    job = start(client, **order)
    for line in client.finished(job)["command"].splitlines():
        words = shlex.split(line)
        assert run(*words[1:]).code == 0
        download = client.get(f"/api/jobs/{job}/files/{words[-1]}").content
        assert_frame_equal(pl.read_csv(download), pl.read_csv(words[-1]), abs_tol=1e-3)


def test_the_default_reading_and_result_are_those_of_contrast(client, small_lens, tmp_path):
    (tmp_path / "uses.csv").write_text(TABLE)
    expected = small_lens.contrast(tmp_path / "uses.csv", by="source", scales=SCALES)
    status = client.finished(start(client, by="source"))
    assert status["reading"] == expected.record["reading"] == "framing"
    found = pl.DataFrame(status["tables"]["contrast"]["rows"]).select("difference", "ci_low")
    assert_frame_equal(found, expected.table.select(found.columns), abs_tol=1e-3)


def test_uses_of_one_text_count_once_whatever_its_column_is_called(client):
    table = TABLE.replace("text", "body")
    job = start(client, table, text_column="body", terms=["big"], by="source")
    assert "--text-column body" in client.finished(job)["command"]
    found = pl.read_csv(client.get(f"/api/jobs/{job}/files/contrast.csv").content)
    assert found.select("n_group", "n_reference").row(0) == (20, 19)


def test_a_word_list_is_read_as_the_lens_reads_it(client, small_lens):
    job = start(client, "word\nwave\nbank", text_column="word")
    client.finished(job)
    expected = small_lens.score(pl.DataFrame({"word": ["wave", "bank"]}), scales=SCALES)
    found = pl.read_csv(client.get(f"/api/jobs/{job}/files/scores.csv").content)
    assert_frame_equal(found, expected, check_dtypes=False, abs_tol=1e-4)


def test_every_listed_file_downloads_and_text_stays_text(client):
    job = start(client, by="source")
    status = client.finished(job)
    assert "41 of 42 rows have a result" in status["notices"][0]
    files = {name: client.get(f"/api/jobs/{job}/files/{name}") for name in status["files"]}
    assert all(file.is_success and file.content for file in files.values())
    assert "\n041,b,'=1+[wave]," in files["scores.csv"].text
    assert pl.read_parquet(io.BytesIO(files["scores.parquet"].content))["text"][41] == "=1+[wave]"
    assert files["scores.csv.json"].json()["scales"] == SCALES
    assert client.get(f"/api/jobs/{job}/files/other.csv").status_code == 404


def test_a_point_leads_to_its_use(client):
    job = start(client, TABLE.replace("text", "body"), text_column="body")
    client.finished(job)
    use = client.get(f"/api/jobs/{job}/uses/1").json()
    assert (use["text"], use["start"], use["end"]) == ("A big wave hit.", 6, 10)
    assert client.get(f"/api/jobs/{job}/uses/42").status_code == 404


def test_a_running_job_tells_its_progress_lets_clicks_through_and_stops(client, held, passes):
    reached, go = held
    job = start(client)
    reached.wait()
    status = client.get(f"/api/jobs/{job}").json()
    assert status["state"] == "running"
    assert 0 < status["done"] <= status["total"] == 42
    assert client.answer("explain", text="A [wave]")["target"] == "wave"
    assert client.get(f"/api/jobs/{job}/files/scores.csv").status_code == 409

    waiting = [start(client) for _ in range(jobs.MAX_UNFINISHED - 1)]
    order = {"table": client.upload(TABLE).json()["id"], "scales": SCALES}
    assert client.post("/api/jobs", json=order).status_code == 429
    for stopped in (job, *waiting[:-1]):
        client.delete(f"/api/jobs/{stopped}")
    passes.clear()
    go.set()
    assert client.finished(waiting[-1])["state"] == "done"
    assert sum(map(len, passes)) < 2 * 41


def test_a_job_that_cannot_be_done_says_why(client):
    assert "No row has a result" in client.finished(start(client, "text\nNo target"))["error"]
    assert "uses.csv has no column 'year'" in client.finished(start(client, by="year"))["error"]
    alone = client.finished(start(client, TABLE.replace(",b,", ",a,"), by="source"))
    assert list(alone["charts"]) == ["uses"]
    assert "not compared" in alone["notices"][-1]


def test_under_the_command_line_notices_still_name_the_pages_controls():
    with notices_with_flags(app), gathered() as notices:
        notice("Choose another `unit`.")
    assert notices == ["Choose another “Count once per”."]


def test_terms_are_words_and_never_a_file(client, tmp_path):
    (tmp_path / "terms.txt").write_text("wave")
    job = start(client, terms=[str(tmp_path / "terms.txt")])
    assert "no term in the text" in client.finished(job)["error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "uses.csv is empty"),
        (b"text\n", "no rows"),
        (gzip.compress(TABLE.encode(), mtime=0), "gzipped"),
        (b"PAR1 and nothing else", "uses.csv"),
        (b"text\n" + b"a\n" * 101, "too large"),
    ],
    ids=["empty", "header", "gzip", "damaged", "long"],
)
def test_an_unusable_upload_is_refused_by_its_own_name(client, content, cause, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_ROWS", 100)
    response = client.upload(content)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
