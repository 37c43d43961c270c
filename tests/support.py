"""Helpers that tests of every part share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def require_tool(present, name):
    """Skip without an optional tool, except in CI, where its absence is a failure."""
    if not present:
        (pytest.fail if os.environ.get("PIERWATCH_REQUIRE_TOOLS") else pytest.skip)(f"{name} is not installed")


def pierwatch(*arguments, timeout_s=300, **options):
    """Run the installed command."""
    command = [Path(sys.executable).with_name("pierwatch"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout_s, **options)


def assert_refused(result, *words):
    """The command failed with a one-line cause that holds `words`."""
    assert result.returncode != 0, result.stdout
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr
