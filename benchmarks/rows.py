"""What the runner costs: many rows, start-up, crashes and parallel jobs."""

from typing import Iterator

from harness import SOURCES, Row, build, interleaved, peak_megabytes, wall_time


def measure() -> Iterator[Row]:
    tare = build("rows_tare", SOURCES / "rows_tare.cpp")
    gtest = build("rows_gtest", SOURCES / "rows_gtest.cpp", "-lgtest_main", "-lgtest")
    million = [str(tare), "--filter=million"]
    isolated, in_process, theirs = interleaved(
        5,
        wall_time(*million),
        wall_time(*million, "--no-isolate"),
        wall_time(gtest, "--gtest_brief=1"),
    )
    yield Row("Run 1,000,000 rows, isolated", isolated, theirs, "GoogleTest", "s", 0.25)
    yield Row("The same with `--no-isolate`", in_process, theirs, "GoogleTest", "s", 0.25)
    ours, theirs = interleaved(
        5,
        wall_time(tare, "--case=million@m=777:n=777"),
        wall_time(gtest, "--gtest_filter=all/million.row/777777"),
    )
    yield Row("Run one of them by name", ours, theirs, "GoogleTest", "s", 0.05)
    yield Row("Memory for those rows", peak_megabytes(*million), 16, "the limit", "MB", 1)
    junit = "--report=junit:rows.xml"
    tenth = peak_megabytes(*million, "--filter-id=0,...,99999", junit)
    yield Row(
        "The same with JUnit",
        peak_megabytes(*million, junit),
        tenth,
        "a tenth of the rows",
        "MB",
        1.1,
    )

    ours, theirs = interleaved(
        101, wall_time(tare, "--case=empty"), wall_time(tare, "--case=empty", "--no-isolate")
    )
    yield Row("Start-up that isolation adds", (ours - theirs) * 1e3, 3, "the limit", "ms", 1)
    (crashing,) = interleaved(3, wall_time(tare, "--filter=crash", status=1))
    yield Row("1,000 crashing rows", crashing, 10, "the limit", "s", 1)
    two, one = interleaved(5, *(wall_time(tare, "--filter=busy", f"--jobs={n}") for n in (2, 1)))
    yield Row("CPU-bound rows, one job", one, two, "two jobs", "s", 1.8, at_least=True)
