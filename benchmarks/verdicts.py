"""How quickly, and how often rightly, benchmarks, comparisons and the gate give their verdicts.

TRIALS and GATE_TRIALS in the environment set the number of runs; KINDS picks kernels.
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator

from harness import SOURCES, WORK, Row, build, printed_figures

KINDS = os.environ.get("KINDS", "compute branchy allocating memory chasing system_call").split()
TRIALS = int(os.environ.get("TRIALS", "100"))
GATE_TRIALS = int(os.environ.get("GATE_TRIALS", "20"))
VERDICTS = ["same", "faster", "slower", "inconclusive"]
# nanobench is not packaged, so its spreads over runs are recorded figures, in percent.
NANOBENCH_SPREAD = {"compute": 1.6, "allocating": 2.4, "branchy": 7.1}

Trials = list[tuple[str, float]]


@contextlib.contextmanager
def other_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def conditions() -> Iterator[tuple[str, str]]:
    """Each kind and its label, first on a quiet machine and then on a busy one."""
    yield from ((kind, kind) for kind in KINDS)
    with other_core_busy():
        yield from ((kind, f"{kind}, busy") for kind in KINDS)


def measure_benchmarks() -> Iterator[Row]:
    program = build("one_result", SOURCES / "one_result.cpp", "-lbenchmark")
    for kind, label in conditions():
        runs, peer_runs = [], []
        for _ in range(3):
            runs += [printed_figures(1, [program, "tare", kind]) for _ in range(7)]
            peer_runs.append(printed_figures(1, [program, "gbench", kind]))
        seconds, peer_seconds = (
            statistics.median(each["seconds"] for each in side) for side in (runs, peer_runs)
        )
        value, peer_value = (
            statistics.median(each["value"] for each in side) for side in (runs, peer_runs)
        )
        yield Row(
            f"Time to a result: {label}",
            seconds * 1e3,
            peer_seconds * 1e3,
            "Google Benchmark",
            "ms",
            0.007,
        )
        yield Row(
            f"Its distance from that one's: {label}",
            abs(value / peer_value - 1) * 100,
            2,
            "the limit",
            "%",
            1,
        )
        spread = statistics.stdev(each["value"] for each in runs) / value * 100
        yield Row(
            f"Its spread: {label}", spread, NANOBENCH_SPREAD.get(kind, 7.1), "nanobench", "%", 1
        )


def sightings(what: str, trials: Trials, limit: float) -> Row:
    seen = sum(verdict == "slower" and seconds <= limit for verdict, seconds in trials)
    typical = statistics.median(seconds for _, seconds in trials)
    return Row(
        f"{what} in {limit:g} s (median {typical:.3g} s)",
        seen,
        len(trials),
        "the runs",
        "",
        0.95,
        at_least=True,
    )


def false_alarms(what: str, trials: Trials) -> Row:
    alarms = sum(verdict in ("faster", "slower") for verdict, _ in trials)
    return Row(f"False alarms {what}", alarms, len(trials), "the runs", "", 0.01)


def measure_comparisons() -> Iterator[Row]:
    program = build("one_comparison", SOURCES / "one_comparison.cpp")

    def trials(kind: str, extra: int) -> Trials:
        runs = [printed_figures(1, [program, kind, str(extra)]) for _ in range(TRIALS)]
        return [(VERDICTS[int(each["verdict"])], each["seconds"]) for each in runs]

    for kind, label in conditions():
        if kind == "compute":
            yield sightings(f"See 1% in one process: {label},", trials(kind, 10), 0.02)
        yield sightings(f"See 10% in one process: {label},", trials(kind, 100), 2)
        yield false_alarms(f"in one process: {label}", trials(kind, 0))


def gate_trials(program: Path, kind: str, flag: str) -> Trials:
    found = []
    for _ in range(GATE_TRIALS):
        command = [str(program), f"--case=kernel@kind={kind}", "--report=json"]
        if flag.startswith("--baseline"):
            subprocess.run(
                [WORK / "gate_0", command[1], "--report=log:saved.log", "--log-level=none"],
                cwd=WORK,
                check=True,
            )
        started = time.perf_counter()
        done = subprocess.run([*command, flag], capture_output=True, cwd=WORK, check=False)
        found.append(
            (json.loads(done.stdout)["changes"][0]["verdict"], time.perf_counter() - started)
        )
    return found


def measure_gate() -> Iterator[Row]:
    builds = {
        extra: build(f"gate_{extra}", SOURCES / "gated_suite.cpp", f"-DEXTRA={extra}")
        for extra in (0, 20, 100)
    }
    against = f"--against={build('gate_old', SOURCES / 'gated_suite.cpp')}"
    for kind, label in conditions():
        if kind in ("compute", "memory"):
            yield sightings(
                f"See 2% between builds: {label},", gate_trials(builds[20], kind, against), 0.5
            )
        yield sightings(
            f"See 10% between builds: {label},", gate_trials(builds[100], kind, against), 2
        )
        yield false_alarms(f"between builds: {label}", gate_trials(builds[0], kind, against))
        yield false_alarms(
            f"against a baseline: {label}", gate_trials(builds[0], kind, "--baseline=saved.log")
        )
