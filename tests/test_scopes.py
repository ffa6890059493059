"""Scopes and counts, with and without a runner."""

import re
import statistics

import pytest
from support import CONFIGURATIONS, peak_kilobytes, program, report, run


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_each_worker_has_its_own_value(configuration: str) -> None:
    result = report(program("scopes", configuration), status=0)
    unfair = result.measurements("unfair")
    naps = [int(each) / 1e9 for each in result.cases["unfair"]["output"].split()]
    work = unfair["work"]
    times = work["workers"][:2]
    # A scope holds its nap, and the case holds both scopes.
    assert all(time >= nap * 0.999 for time, nap in zip(times, naps))
    assert (
        sum(times)
        <= result.cases["unfair"]["seconds"] * 1.001
        <= result.document["summary"]["seconds"] * 1.002
    )
    assert (work["instrument"], work["unit"], work["workers"][2]) == ("wall_clock_timer", "s", None)
    assert work["median"] == pytest.approx(statistics.median(times))
    assert work["imbalance"] == pytest.approx(max(times) / statistics.mean(times))
    items = unfair["work/items"]
    assert (items["workers"], items["imbalance"], items["straggler"], items["unit"]) == (
        [10, 90, None],
        1.8,
        1,
        "count",
    )
    assert unfair["on the main thread"]["workers"] == [None, None, -2]
    assert (
        "Min: 10, Avg: 50.0, Max: 90, Diff: 80, Sum: 100, Workers: 2, Imbalance: 1.80, Straggler: worker 1"
        in result.out
    )

    nested = result.measurements("nested")
    counts = {name: each["workers"] for name, each in nested.items() if each["unit"] == "count"}
    assert counts == {
        "a/helper/hits": [3],
        "b/helper/hits": [6],
        "x": [2],
        "y": [1],
        "exact": [9007199254740993],
    }
    assert (nested["b"]["calls"], nested["b/helper"]["calls"]) == (3, 6)
    assert list(result.measurements("nothing")) == ["wall_clock_time"]
    assert list(result.measurements("after")) == ["helper", "helper/hits", "wall_clock_time"]

    index = result.measurements("many threads")["index"]
    assert index["workers"] == list(range(1024)) and index["sum"] == sum(range(1100))
    assert index["later_workers"] == {
        "count": 76,
        "min": 1024,
        "mean": 1061.5,
        "max": 1099,
        "sum": sum(range(1024, 1100)),
    }
    assert result.measurements("deep")["r/" * 256 + "(scopes nested too deep to show)"]["sum"] == 44
    assert "output" not in result.cases["bad index"]


@pytest.mark.parametrize("iterations", [2, 5, 100])
def test_values_are_those_of_one_measured_iteration(iterations: int) -> None:
    result = report(program("scopes"), "--case=iterations", f"--iterations={iterations}", status=0)
    found = result.measurements("iterations")
    assert found["per iteration"]["workers"] == [7, None, None, None]
    assert found["helper/hits"]["workers"] == [None, 1, 1, 1]
    assert "set-up" not in found
    timing = found["wall_clock_time"]
    assert timing["samples"] == iterations - 1
    assert (
        timing.get("mean", timing["median"]) * timing["samples"]
        <= result.cases["iterations"]["seconds"] - 0.399
    )


def test_a_jump_out_of_a_case_closes_its_scopes() -> None:
    result = report(
        program("scopes", "gcc-bare"), "--no-isolate", "--case=left open", "--case=after", status=0
    )
    assert "helper/hits" in result.measurements("after")


def test_instruments_can_be_turned_off() -> None:
    assert (
        report(program("scopes"), "--case=nested", "--instruments=none", status=0).measurements(
            "nested"
        )
        == {}
    )


@pytest.mark.parametrize("configuration", ["clang", "asan", "tsan"])
def test_a_summary_with_no_runner(configuration: str) -> None:
    out = run(program("no_runner", configuration, main=None), "summary").expect(0).out
    last = out[out.rindex("busy (") :]
    calls = re.findall(r"Calls: (\d+)", last)[0]
    assert re.search(rf"^  turns: +Min: {calls}, ", last, re.MULTILINE)
    assert re.search(r"^late: +Min: 1, .*Workers: 1$", last, re.MULTILINE)
    assert re.search(r"^still open \(m?s\): ", last, re.MULTILINE)


def test_short_lived_threads_count_in_bounded_memory() -> None:
    threads = program("no_runner", "clang", main=None)
    assert "Sum: 30000, Workers: 30000" in run(threads, "threads", "30000").expect(0).out
    assert (
        peak_kilobytes(threads, "threads", "30000")
        < peak_kilobytes(threads, "threads", "2000") + 1000
    )
