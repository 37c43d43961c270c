import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("PIERWATCH_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real records, which the repository does not hold."""
    if not DATA.is_dir():
        pytest.skip(f"real records are absent: {DATA} (set PIERWATCH_TEST_DATA)")
    return DATA
