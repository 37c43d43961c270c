from importlib.util import find_spec

import pytest

from pierwatch.trainer.simulation.synthetic import generate_motions
from tests.support import require_tool


@pytest.fixture
def opensees():
    require_tool(find_spec("openseespy"), "openseespy")
    from pierwatch.trainer.simulation import opensees

    return opensees


@pytest.fixture
def engine(request):
    """An engine's name, for indirect parametrisation."""
    if request.param == "opensees":
        request.getfixturevalue("opensees")
    return request.param


@pytest.fixture(scope="session")
def short_motions():
    return generate_motions(4, seed=5, longest_s=10)
