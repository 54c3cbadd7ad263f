import gc
import shutil
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings, strategies

from vepcal_assets_tests.project import REVEL, Project, invented_variants

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
EVENTS_IN_MEMORY = """\
event_log_storage: {module: dagster._core.storage.event_log, class: InMemoryEventLogStorage}
telemetry: {enabled: false}
"""

# The libraries are millions of objects that live to the end, so collecting them only costs time.
gc.set_threshold(100_000)


def pytest_configure(config):
    config.addinivalue_line("markers", "revel_only: `project` lists one predictor, which halves its cost")


def pytest_collection_finish():
    # Hypothesis's first test asks the collector who holds its generator, and frozen objects are hidden.
    given(strategies.none())(lambda _: None)()
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    """The folder of public files, which may not be redistributed with the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data files are not beside the checkout, in ../shared/data")
    return REAL_DATA


@pytest.fixture(scope="session", autouse=True)
def _no_wait_for_the_disk():
    """Only a power cut would show the difference, and a small release flushes 200 files."""
    with mock.patch("os.fsync"):
        yield


@pytest.fixture
def project(request, tmp_path, monkeypatch):
    """A table of invented variants with two predictors, ready to run."""
    for name in ("DAGSTER_HOME", "VEPCAL_CONFIG", "VEPCAL_WEBHOOK"):
        monkeypatch.delenv(name, raising=False)
    panel = REVEL if request.node.get_closest_marker("revel_only") else ""
    return Project(tmp_path, panel).configure().write(invented_variants())


@pytest.fixture(scope="session")
def _first_release(tmp_path_factory):
    @cache
    def data(panel):
        project = Project(tmp_path_factory.mktemp("first"), panel).configure().write(invented_variants())
        project.publish()
        return project.data

    return data


@pytest.fixture
def published(project, _first_release):
    """The project after its first release, which is a copy that the test may change."""
    shutil.copytree(_first_release(project.panel), project.data)
    return project


@pytest.fixture(scope="session")
def home_without_events(tmp_path_factory):
    home = tmp_path_factory.mktemp("dagster")
    (home / "dagster.yaml").write_text(EVENTS_IN_MEMORY)
    return home


@pytest.fixture
def events_in_memory(project, monkeypatch, home_without_events):
    """Keeps the events of `project.vepcal("run")` in memory, as storing them is half of a small run."""
    monkeypatch.setenv("DAGSTER_HOME", str(home_without_events))
