"""The README's first command, and the example in each configuration."""

import zlib
from pathlib import Path

import pytest
from support import CONFIGURATIONS, ROOT, compiler, made_by, report, run


def test_the_first_command(tmp_path: Path) -> None:
    out = run(ROOT / "scripts" / "example", cwd=tmp_path).expect(0).out
    assert "6 passed" in out and "1 expected failure" in out and "Straggler: worker" in out


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_every_byte_of_the_assets_is_handled(tmp_path: Path, configuration: str) -> None:
    example = made_by("files", [*compiler(configuration), ROOT / "examples" / "files" / "main.cpp"])
    run(example, f"--assets={tmp_path}", "--filter=*/files").expect(1)
    (tmp_path / "inner").mkdir()
    text = (ROOT / "LICENSE").read_bytes() * 30
    size = (tmp_path / "text").write_bytes(text) + (tmp_path / "inner" / "binary").write_bytes(
        zlib.compress(text)
    )
    result = report(example, f"--assets={tmp_path}", "--mode=all", status=0)
    assert list(result.statuses.values()) == ["passed"] * 36 + ["expected_failure"]
    for name in list(result.cases)[:-1]:
        measurements = result.measurements(name)
        assert measurements["worker/block/bytes"]["sum"] == size
        assert name.endswith(f"threads={len(measurements['worker']['workers'])}")
