"""Sanitizers, valgrind, gdb, coverage and OpenCL, each with no flag."""

import re
from pathlib import Path

import pytest
from support import PROGRAMS, compiler, need, program, report, run


@pytest.mark.parametrize("env", [{}, {"START_THREAD": "1"}])
def test_address_sanitizer(env: dict[str, str]) -> None:
    faults = program("faults", "asan")
    report(
        faults,
        "--case=first",
        "--case=skips",
        "--case=deaths",
        "--case=known, on a thread",
        status=0,
        env=env,
    )
    result = report(faults, "--case=overflows the heap", "--case=last", status=1, env=env)
    assert list(result.statuses.values()) == ["crashed", "passed"]
    assert "heap-buffer-overflow" in result.cases["overflows the heap"]["output"]
    assert (
        "LeakSanitizer"
        in report(faults, "--case=leaks", status=1, env=env).document["summary"]["errors"][0]
    )


def test_a_leak_is_seen_when_a_worker_must_leave_early() -> None:
    result = report(
        program("faults", "asan"),
        "--case=leaks",
        "--case=known, on a thread",
        "--repeat=2",
        status=1,
    )
    assert any("LeakSanitizer" in each for each in result.document["summary"]["errors"])
    assert len(result.document["summary"]["errors"]) == 2


def test_thread_sanitizer() -> None:
    result = report(program("faults", "tsan"), "--case=races", status=1)
    assert "data race" in result.cases["races"]["output"]


@pytest.mark.parametrize("env", [{}, {"START_THREAD": "1"}])
def test_valgrind(env: dict[str, str]) -> None:
    need("valgrind")
    valgrind = [
        "valgrind",
        "-q",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite",
        "--error-exitcode=9",
    ]
    assert (
        "definitely lost"
        not in run(*valgrind, program("faults"), "--case=first", env=env).expect(0).err
    )
    done = run(*valgrind, program("faults"), "--case=leaks", env=env)
    assert done.status != 0 and "400 bytes in 1 blocks are definitely lost" in done.err


def test_gdb_stops_in_the_case_and_no_limit_runs() -> None:
    need("gdb")
    flags = ["--case=naps past its own limit", "--log-level=tests"]
    done = run("gdb", "-batch", "-ex", "run", "--args", program("faults"), *flags)
    if "ptrace" in done.err:
        pytest.skip("this system does not let gdb trace")
    assert "1 passed" in done.out and "without isolation, since a debugger is attached" in done.err
    done = run(
        "gdb", "-batch", "-ex", "run", "-ex", "bt", "--args", program("faults"), "--case=null write"
    )
    assert re.search(r"#0 .*write_to_nowhere", done.out)


@pytest.mark.parametrize(
    "configuration, gcov", [("gcc", ["gcov"]), ("clang-20", ["llvm-cov-14", "gcov"])]
)
def test_coverage_survives_a_crash(tmp_path: Path, configuration: str, gcov: list[str]) -> None:
    need(gcov[0], compiler(configuration)[0])
    run(
        *compiler(configuration),
        "--coverage",
        "-c",
        PROGRAMS / "faults.cpp",
        PROGRAMS / "main.cpp",
        cwd=tmp_path,
    ).expect(0)
    run(
        *compiler(configuration), "--coverage", "faults.o", "main.o", "-o", "faults", cwd=tmp_path
    ).expect(0)
    run("./faults", "--case=first", "--case=abort", "--case=last", cwd=tmp_path).expect(1)
    lines = run(*gcov, "--stdout", "faults.o", cwd=tmp_path).expect(0).out
    for text, count in (
        ("In the first worker", "1"),
        ("In the last worker", "1"),
        ("too late", "#####"),
    ):
        assert re.search(rf"^ *{count}: *\d+:.*{text}", lines, re.MULTILINE), text


def test_opencl_before_the_run() -> None:
    if not Path("/usr/include/CL/cl.h").exists():
        pytest.skip("the OpenCL headers are not installed")
    done = run(program("opencl_first", main=None, flags=["-lOpenCL"]))
    if "no OpenCL device" in done.out:
        pytest.skip("there is no OpenCL device")
    assert "2 passed, 0 failed, 1 crashed, 0 timed out" in done.expect(1).out
