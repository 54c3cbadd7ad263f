"""A full disk and a damaged history, and what the command prints outside pytest's capture."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vepcal_assets
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import VEPCAL, Project, invented_variants

RAW_ONLY = ("run", "--select", "clinvar_raw")


def command(project, *arguments, largest_file=resource.RLIM_INFINITY):
    """With `largest_file`, writes fail much as they do on a full disk."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({largest_file},) * 2)"
    code = f"{limit}; from vepcal_assets.cli import main; main()"
    return subprocess.run(
        [sys.executable, "-B", "-c", code, *arguments],
        env=project.environment,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Dagster's home after one run."""
    project = Project(tmp_path_factory.mktemp("history")).configure().write(invented_variants())
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        project.vepcal(*RAW_ONLY)
    return project.data / "dagster"


@pytest.mark.parametrize("largest_file", [0, 40_000])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_full_disk_gets_a_remedy_that_works_and_an_alert(
    project, history, monkeypatch, has_run, largest_file
):
    if has_run:
        shutil.copytree(history, project.data / "dagster")
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        run = command(project, "run", largest_file=largest_file)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    assert "Free some space" in run.stderr
    assert "Free some space" in json.dumps(posts)
    assert project.vepcal(*RAW_ONLY).exit_code == 0


@pytest.mark.parametrize("kept", [0, 4096], ids=["whole", "after the first page"])
@pytest.mark.parametrize("name", ["history/runs.db", "history/runs/index.db", "schedules/schedules.db"])
def test_a_damaged_history_gets_a_remedy_that_works(project, history, monkeypatch, name, kept):
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("the UI was started"))
    home = shutil.copytree(history, project.data / "dagster")
    content = (home / name).read_bytes()
    (home / name).write_bytes(content[:kept].ljust(len(content), b"x"))
    for arguments in [("ui",), RAW_ONLY] if "history" in name else [("ui",)]:
        run = project.vepcal(*arguments)
        assert run.exit_code == 1
        assert 'move the folders "history" and "schedules"' in run.stderr
    for folder in ("history", "schedules"):
        shutil.move(home / folder, project.folder)
    assert project.vepcal(*RAW_ONLY).exit_code == 0


def test_an_install_that_cannot_be_written_runs_without_a_home_or_a_word_of_dagsters(
    project, tmp_path_factory, home_without_events
):
    """Files stand where the folders would be made, as permissions do not hold root back."""
    install = tmp_path_factory.mktemp("install")
    package = install / "vepcal_assets"
    shutil.copytree(
        Path(vepcal_assets.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for blocked in (
        install / "home",
        *(module.parent / "__pycache__" for module in package.rglob("__init__.py")),
    ):
        blocked.touch()
    before = set(install.rglob("*"))
    environment = {name: value for name, value in project.environment.items() if "CACHE" not in name}
    environment |= {
        "HOME": str(install / "home"),
        "PYTHONPATH": str(install),
        "DAGSTER_HOME": str(home_without_events),
    }
    environment["NUMBA_DISABLE_JIT"] = "1"  # the kernels' own tests compile them without a cache
    environment["PYTHONWARNINGS"] = "ignore:overflow"  # as plain Python, their hashing would warn
    # Dagster would remark on the blocking checks of a predictor that is skipped.
    project.write(invented_variants(120).drop(columns="AlphaMissense")).configure(
        "[evidence]\nreplicates = 20"
    )
    run = subprocess.run([VEPCAL, "run"], env=environment, cwd=project.folder, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert project.releases()
    assert set(install.rglob("*")) == before
