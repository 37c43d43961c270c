"""The whole node compiles for each family of board."""

import subprocess

import mpy_cross
import pytest

from tests.word_size.strict_viper import PWNODE


def compile_for(architecture, source, tmp_path):
    command = [mpy_cross.mpy_cross, f"-march={architecture}", "-o", tmp_path / "module.mpy", source]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("architecture", ["armv6m", "armv7emsp", "xtensawin", "rv32imc"])
def test_every_module_compiles(architecture, tmp_path):
    sources = sorted(PWNODE.rglob("*.py"))
    assert PWNODE / "chain/monitor.py" in sources
    results = {source: compile_for(architecture, source, tmp_path) for source in sources}
    assert {source: result.stderr for source, result in results.items() if result.returncode} == {}


def test_the_compiler_has_a_boards_word_size(tmp_path):
    source = tmp_path / "large.py"
    source.write_text("@micropython.viper\ndef mask(x: int) -> int:\n    return x & 0x40000000\n")
    assert "ViperTypeError" in compile_for("armv6m", source, tmp_path).stderr
