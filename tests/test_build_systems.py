"""CMake, CTest and Meson, from a project outside tare's own."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, listed, need, run

CONSUMER = ROOT / "tests" / "consumer"
CROSS = [
    "-DCMAKE_SYSTEM_NAME=Linux",
    "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
    f"-DTARE_SOURCE={ROOT}",
]


def configure(folder: Path, *options: str, source: Path = CONSUMER) -> None:
    need("cmake", "ninja")
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options).expect(0)


def ctest_entries(folder: Path, *flags: str) -> list[str]:
    out = run("ctest", "--show-only=json-v1", *flags, cwd=folder).expect(0).out
    return [test["name"] for test in json.loads(out)["tests"]]


def ctest_results(folder: Path, *flags: str) -> dict[str, str]:
    run("ctest", "--output-junit", "results.xml", *flags, cwd=folder)
    cases = ElementTree.parse(folder / "results.xml").iter("testcase")
    return {case.attrib["name"]: case.attrib["status"] for case in cases}


def test_an_installed_package_with_ctest(tmp_path: Path) -> None:
    configure(tmp_path / "tare", source=ROOT)
    run("cmake", "--install", tmp_path / "tare", "--prefix", tmp_path / "prefix").expect(0)
    build = tmp_path / "a build [folder]"
    configure(build, f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}")
    assert "names: listing failed" in ctest_entries(build)
    run("cmake", "--build", build).expect(0)

    results = ctest_results(build, "-L", "names")
    assert list(results) == listed(build / "names", "--mode=all")
    assert {name: status for name, status in results.items() if status != "fail"} == {
        "mul2": "run",
        "known": "run",
        "skipped": "notrun",
        "off": "disabled",
        "slow": "run",
        "ordinary": "run",
    }
    assert "slow" not in ctest_entries(build, "-L", "precommit") and "slow" in ctest_entries(
        build, "-L", "nightly"
    )

    assert ctest_results(build, "-L", "libraries") == {
        f"libraries: {kind}": "fail" for kind in ("OBJECT", "SHARED", "STATIC")
    }
    assert run(build / "libraries").expect(1).out.count("context: in ") == 3
    assert run(build / "libraries", "--seed=5").expect(0).out.count("hits: ") == 3
    assert ctest_results(build, "-L", "dropped") == {"dropped: listing failed": "fail"}
    assert "the linker has left them out" in run(build / "dropped").expect(2).err

    groups = ctest_entries(build, "-L", "many")
    assert len(groups) == 200 and groups[-1] == "million@rows 990000 to 999999 (nightly)"
    assert (
        "10000 passed" in run("ctest", "-V", "-R", "rows 990000.*nightly", cwd=build).expect(0).out
    )


def test_a_cross_build_lists_through_its_emulator(tmp_path: Path) -> None:
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    configure(tmp_path, *CROSS)
    run("cmake", "--build", tmp_path, "--target", "names").expect(0)
    assert ctest_entries(tmp_path, "-L", "names") == ["names"]
    configure(tmp_path, "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/aarch64-linux-gnu")
    assert ctest_results(tmp_path, "-R", "^mul") == {"mul*": "fail", "mul2": "run"}


@pytest.mark.parametrize(
    "generator, flags", [("Ninja", []), ("Ninja Multi-Config", ["-C", "Debug"])]
)
def test_our_own_cmake_project(tmp_path: Path, generator: str, flags: list[str]) -> None:
    configure(tmp_path, "-G", generator, source=ROOT)
    run("cmake", "--build", tmp_path).expect(0)
    assert list(ctest_results(tmp_path, "-L", "precommit", *flags).values()) == ["run"] * 7


def test_our_own_meson_project(tmp_path: Path) -> None:
    need("meson")
    run("meson", "setup", tmp_path, ROOT).expect(0)
    assert "7 subtests passed" in run("meson", "test", "-C", tmp_path).expect(0).out
