"""Predictors are analysed side by side, inside Dagster's ops."""

import threading
from collections import Counter

import pytest

from vepcal_assets.assets.plan import plan
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.pipeline.batches import batches
from vepcal_assets.storage import staging
from vepcal_assets_tests.project import EVERY_ASSET

pytestmark = pytest.mark.usefixtures("events_in_memory")


def watch_saves(monkeypatch, watcher):
    save = staging.save

    def watched(store, key, *arguments, **options):
        watcher(key)
        return save(store, key, *arguments, **options)

    monkeypatch.setattr(staging, "save", watched)


def test_each_step_is_in_one_op_after_all_that_it_reads():
    settings = Settings.model_validate(EVERY_ASSET)
    ops = batches(settings, plan(settings))
    assert Counter(step.key for batch in ops.values() for step in batch) == Counter(
        s.key for s in plan(settings)
    )
    for batch in ops.values():
        assert not {step.key for step in batch} & {key for step in batch for key in step.upstream}
    assert ["alphamissense/shape", "revel/shape", "sift/shape"] in [[s.key for s in b] for b in ops.values()]
    on_a_cluster = Settings.model_validate(EVERY_ASSET | {"cluster": {"broker": "redis://127.0.0.1"}})
    assert len(batches(on_a_cluster, plan(on_a_cluster))) == len(plan(settings))


def test_predictors_are_built_side_by_side_with_the_same_result(published, monkeypatch):
    alone = published.result()
    published.data.rename(published.folder / "alone")
    both = threading.Barrier(2, timeout=60)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    watch_saves(monkeypatch, lambda key: key.endswith("/shape") and both.wait())
    assert published.vepcal("run").exit_code == 0
    assert published.result() == alone


def test_only_selected_assets_are_built(project, monkeypatch):
    saved = []
    watch_saves(monkeypatch, saved.append)
    project.vepcal("run", "--select", "*revel/shape,*alphamissense/calibration")
    assert {key for key in saved if "/" in key} == {"revel/shape", "alphamissense/calibration"}


def test_one_predictors_fault_is_reported_and_the_others_asset_is_kept(project, monkeypatch):
    def fail(key):
        if key == "alphamissense/shape":
            raise VepcalError("No shape.")

    watch_saves(monkeypatch, fail)
    run = project.vepcal("run")
    assert (run.exit_code, run.stderr, project.releases()) == (1, "Error: No shape.\n", [])
    assert project.outputs()["revel/shape"].tables
