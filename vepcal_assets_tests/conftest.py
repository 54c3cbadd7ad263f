from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public files, which may not be redistributed with the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data files are not beside the checkout, in ../shared/data")
    return REAL_DATA
