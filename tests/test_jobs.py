"""Parallel runs: order, output, exclusive rows and memory."""

import signal
import subprocess
from pathlib import Path

import pytest
from support import peak_kilobytes, program, report, strict_json


@pytest.mark.parametrize("configuration", ["gcc", "clang", "tsan"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_output_stays_with_its_row_and_in_order(configuration: str, jobs: int) -> None:
    result = report(program("many", configuration), "--filter=prints", f"--jobs={jobs}", status=0)
    wanted = [
        f"out {n}\n" * (n % 3 == 0) + f"err {n}\n" * (n % 5 == 0) + f"unfinished {n}" * (n % 7 == 0)
        for n in range(2000)
    ]
    assert [case.get("output", "") for case in result.document["cases"]] == wanted
    assert list(result.cases) == [f"prints@n={n}" for n in range(2000)]


@pytest.mark.parametrize("env", [{}, {"START_THREAD": "1"}])
def test_jobs_give_the_verdicts_of_one(env: dict[str, str]) -> None:
    one = report(program("many"), "--filter=mixed", status=1)
    four = report(program("many"), "--filter=mixed", "--jobs=4", status=1, env=env)
    assert list(four.statuses.items()) == list(one.statuses.items())


def overlapping_rows(*flags: str) -> set[int]:
    result = report(program("many"), "--filter=naps", "--jobs=3", *flags, status=1)
    spans = [
        [int(each) for each in case["output"].split()[1:]] for case in result.document["cases"]
    ]
    assert len(spans) == 24
    return {
        i for i, a in enumerate(spans) for b in spans if a is not b and a[0] < b[1] and b[0] < a[1]
    }


def test_nothing_runs_beside_an_exclusive_row() -> None:
    overlapping = overlapping_rows()
    assert overlapping and not overlapping & {3, 9, 15, 21}


def test_nothing_runs_beside_instruments_that_were_asked_for() -> None:
    assert not overlapping_rows("--instruments=wall_clock_timer")


@pytest.mark.parametrize("flag", ["--jobs=1", "--jobs=2", "--no-isolate"])
def test_memory_does_not_grow_with_the_rows(flag: str) -> None:
    command = [
        str(program("many", "clang")),
        "--filter=million",
        "--mode=all",
        flag,
        "--report=junit:/dev/null",
    ]
    assert peak_kilobytes(*command) < (
        16_000 if flag == "--jobs=2" else peak_kilobytes(*command, "--shard=1/20") + 1500
    )


def test_an_interrupt_accounts_for_every_row(tmp_path: Path) -> None:
    command = [
        str(program("many")),
        "--filter=naps",
        "--repeat=500",
        "--jobs=3",
        "--report=json:r.json",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        assert running.stdout is not None
        next(line for line in running.stdout if line.startswith(b"CRASHED"))
        running.send_signal(signal.SIGTERM)
        running.communicate()
    assert running.returncode == 2
    summary = strict_json((tmp_path / "r.json").read_text())["summary"]
    assert summary["cases"] == 12000 and summary["not_run"] > 0 and len(summary["errors"]) == 1
