import gc
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from vepcal_assets.release.publishing import publish
from vepcal_assets_tests.project import Project, invented_variants

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
EVENTS_IN_MEMORY = """\
event_log_storage: {module: dagster._core.storage.event_log, class: InMemoryEventLogStorage}
"""

# The libraries are millions of objects that live to the end, so collecting them only costs time.
gc.set_threshold(100_000)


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


@pytest.fixture(scope="session")
def _first_release(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first")).configure().write(invented_variants())
    project.publish()
    return project


@pytest.fixture
def published(project, _first_release):
    """The project after its first release, which is a copy that the test may change."""
    shutil.copytree(_first_release.data, project.data)
    publish(project.outputs())  # finds the release, and notes that it covers this folder's files
    return project


@pytest.fixture(scope="session")
def _dagster_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("dagster")
    (home / "dagster.yaml").write_text(EVENTS_IN_MEMORY)
    return home


@pytest.fixture
def events_in_memory(project, monkeypatch, _dagster_home):
    """Keeps the events of `project.vepcal("run")` in memory, as storing them is half of a small run."""
    monkeypatch.setenv("DAGSTER_HOME", str(_dagster_home))
