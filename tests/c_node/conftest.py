import shutil

import pytest

from pierwatch.codegen.c_node import write_c_node
from pierwatch.trainer.model.file import load_model
from tests.support import require_tool


@pytest.fixture(scope="session")
def model(model_path):
    require_tool(shutil.which("cc"), "a C compiler")
    return load_model(model_path)


@pytest.fixture
def exported(model, tmp_path):
    write_c_node(model, tmp_path / "node")
    return tmp_path / "node"


@pytest.fixture(scope="session")
def sanitisers():
    return ["-O1", "-fsanitize=address,undefined", "-fsanitize=bounds-strict", "-fno-sanitize-recover=all"]
