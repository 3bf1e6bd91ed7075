import errno
import os
import signal
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from senselens.corpus.checkpoint import checkpoint_folder
from senselens.errors import InputError, StoreError

SCALE = "bad:good"


def saved(out):
    return sorted(checkpoint_folder(out).glob("*/[0-9]*.parquet"))


def names_beside(out):
    return sorted(path.name for path in out.parent.iterdir())


def interrupt(lens, table, out, scale=SCALE):
    def on_progress(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lens.score(table, scale, out=out, on_progress=on_progress)
    assert saved(out)
    assert not out.exists()


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.parquet"


@pytest.fixture
def start():
    """Starts a Python module as a process that ends with the test."""
    processes = []

    def start(*arguments):
        processes.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)]))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.usefixtures("small_shards")
class TestInterrupted:
    def test_it_goes_on_where_it_stopped(self, tiny_lens, corpus_file, out):
        table, seen = corpus_file(200), []
        interrupt(tiny_lens, table, out)
        saved(out)[0].write_bytes(b"damaged")
        tiny_lens.score(table, SCALE, out=out, on_progress=lambda done, _: seen.append(done))
        assert seen[0] > 100
        assert_frame_equal(pl.read_parquet(out), tiny_lens.score(table, SCALE), check_exact=True)
        assert names_beside(out) == ["out.parquet", "out.parquet.json", "uses.csv"]

    @pytest.mark.parametrize("changed", ["input", "scale"])
    def test_changes_never_resume_old_work(self, tiny_lens, corpus_file, out, caplog, changed):
        table = corpus_file(200)
        interrupt(tiny_lens, table, out, "cold:hot" if changed == "scale" else SCALE)
        if changed == "input":
            before = table.stat()
            table.write_text(table.read_text().replace("[wave]", "[bank]"))
            os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
        tiny_lens.score(table, SCALE, out=out)
        assert "from the beginning" in caplog.text
        assert_frame_equal(pl.read_parquet(out), tiny_lens.score(table, SCALE))

    @pytest.mark.parametrize("full_at", [3, 1000])
    def test_a_full_disk_keeps_the_work(self, tiny_lens, corpus_file, out, monkeypatch, full_at):
        def fsync(descriptor):
            if len(saved(out)) >= full_at or any(out.parent.glob(".*.out.parquet")):
                raise OSError(errno.ENOSPC, "No space left on device")

        table = corpus_file(200)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            with pytest.raises(StoreError, match="No space"):
                tiny_lens.score(table, SCALE, out=out)
        assert (len(saved(out)) >= 3, out.exists()) == (True, False)
        assert tiny_lens.score(table, SCALE, out=out).statuses == {"ok": 196, "no target": 4}

    def test_an_input_edited_meanwhile_gives_no_output(self, tiny_lens, corpus_file, out):
        table = corpus_file(200)

        def edit(done, total):
            table.write_text(table.read_text().replace("[wave]", "[a wave]"))

        with pytest.raises(InputError, match="changed during"):
            tiny_lens.score(table, SCALE, out=out, on_progress=edit)
        assert names_beside(out) == ["uses.csv"]

    def test_two_runs_do_not_share_an_output(self, tiny_lens, corpus_file, out):
        def second_run(done, total):
            with pytest.raises(StoreError, match="Another run"):
                tiny_lens.score(["a [wave]"], SCALE, out=out)

        assert tiny_lens.score(corpus_file(10), SCALE, out=out, on_progress=second_run).ok == 9


def test_the_bar_shows_on_a_terminal(tiny_lens, corpus_file, out, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    tiny_lens.score(corpus_file(10), SCALE, out=out)
    assert "10/10" in capsys.readouterr().err


def test_a_killed_run_goes_on(start, run, tiny_lens, tiny_options, corpus_file, out):
    table = corpus_file(10_000)
    command = ["score", table, "-s", SCALE, "-o", out, *tiny_options]
    wanted = tiny_lens.score(table, SCALE)
    process = start("senselens", *command)
    wait_until(lambda: saved(out), process)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert not out.exists()
    assert "Resuming" in run(*command).err
    assert_frame_equal(pl.read_parquet(out), wanted, abs_tol=1e-4)


def test_a_cluster_survives_the_loss_of_a_worker(start, tiny_lens, corpus_file, out, small_shards):
    distributed = pytest.importorskip("distributed")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", contact := out.with_name("scheduler.json")]
    scheduler = start("distributed.cli.dask_scheduler", "--port", 0, *local)
    local += ["--nthreads", 2, "--no-nanny", "--local-directory", out.parent]
    workers = [start("distributed.cli.dask_worker", *local) for _ in range(2)]
    with distributed.Client(scheduler_file=contact, timeout=300) as client:
        client.wait_for_workers(2, timeout=300)
        address = client.scheduler.address
    for process in (scheduler, *workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}

    def kill_one_midway(done, total):
        if done > total / 3:
            workers[0].kill()

    table = corpus_file(600)
    wanted = tiny_lens.score(table, SCALE)
    tiny_lens.score(table, SCALE, out=out, cluster=address, on_progress=kill_one_midway)
    assert workers[0].wait() == -signal.SIGKILL
    assert_frame_equal(pl.read_parquet(out), wanted, abs_tol=1e-4)
    with pytest.raises(InputError, match="zzz"):
        tiny_lens.score(table, "zzz:good", out=out, cluster=address)
