"""What a check, a scope and a count cost at run time."""

from typing import Iterator

from harness import SOURCES, Row, build, printed_figures


def measure() -> Iterator[Row]:
    programs = [
        build("check_tare", SOURCES / "passing_check.cpp"),
        build(
            "check_gtest", SOURCES / "passing_check.cpp", "-DWITH_GTEST", "-lgtest_main", "-lgtest"
        ),
        build("check_doctest", SOURCES / "passing_check.cpp", "-DWITH_DOCTEST"),
        build("probes", SOURCES / "probes.cpp"),
    ]
    ns = printed_figures(
        5, [programs[0], "--no-isolate", "--log-level=none"], *([each] for each in programs[1:])
    )
    for threads in (1, 2):
        on = f"{threads} thread{'s' * (threads - 1)}"
        for peer, name, limit in (("gtest", "GoogleTest", 1), ("doctest", "doctest", 0.1)):
            ours, theirs = ns[f"tare_{threads}"], ns[f"{peer}_{threads}"]
            yield Row(f"A passing check, {on}", ours, theirs, name, "ns", limit)
        yield Row(
            f"A scope, {on}",
            ns[f"scope_{threads}"],
            ns[f"reads_{threads}"],
            "two counter reads",
            "ns",
            1.3,
        )
        yield Row(
            f"A count, {on}",
            ns[f"count_{threads}"],
            ns[f"add_{threads}"],
            "a thread-local add",
            "ns",
            2,
        )
