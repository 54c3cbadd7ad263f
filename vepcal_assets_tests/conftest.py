from pathlib import Path

import pytest
from hypothesis import settings

from vepcal_assets_tests.project import Project, invented_variants

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public files, which may not be redistributed with the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data files are not beside the checkout, in ../shared/data")
    return REAL_DATA


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A table of invented variants with two predictors, ready to run."""
    for name in ("DAGSTER_HOME", "VEPCAL_CONFIG", "VEPCAL_WEBHOOK"):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path).configure().write(invented_variants())
