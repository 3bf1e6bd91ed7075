from senselens import progress as module
from senselens.progress import progress


def test_a_file_gets_a_few_plain_lines_of_a_long_job_and_none_of_a_short_one(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(module.time, "monotonic", lambda: now[0])
    for steps in (2, 100):
        with progress(f"Job of {steps}", steps) as advance:
            for _ in range(steps):
                now[0] += 1
                advance(1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "Job of 100: 3 of 100 after 3 s" and len(lines) < 10
    assert lines[-1] == "Job of 100: 100 of 100 after 100 s"
