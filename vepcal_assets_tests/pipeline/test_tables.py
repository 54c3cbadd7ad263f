"""A team's own assets, which read vepcal's."""

import os
import re
import sys
from functools import cache
from pathlib import Path
from unittest import mock

import dagster as dg
import pandas as pd
import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.pipeline.build import JOB, build_definitions
from vepcal_assets_tests.pipeline.test_assets import last_words
from vepcal_assets_tests.project import invented_variants

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


@cache
def definitions(config, _text):
    return build_definitions(load_settings(config))


def load(project, key, **metadata):
    with definitions(project.config, project.config.read_text()).get_asset_value_loader() as loader:
        return loader.load_asset_value(key.split("/"), input_definition_metadata=metadata)


@mock.patch.dict(os.environ)
def test_the_manuals_example_runs_in_the_refresh(project, monkeypatch):
    os.environ["VEPCAL_CONFIG"] = str(project.configure("[predictors.revel]").config)
    # Collecting the doctests has imported it, with other settings.
    monkeypatch.delitem(sys.modules, "vepcal_assets.definitions", raising=False)
    monkeypatch.delattr("vepcal_assets.definitions", raising=False)
    example = {"__name__": "team"}
    exec(re.search("```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], example)
    run = example["defs"].resolve_job_def(JOB).execute_in_process()

    cut = project.result()["predictors"]["revel"]["evidence"]["thresholds"]["+1"]
    expected = invented_variants().query(f"label == 'Benign' and REVEL >= {cut}")
    assert sorted(run.asset_value("benign_with_pp3")["pos"]) == list(expected["pos"]) != []


@pytest.mark.revel_only
def test_every_asset_loads_until_it_is_stale(published):
    result = published.result()
    for key, step in published.outputs().steps.items():
        first = next(iter(step.tables.values()))
        assert {name for name in first if first[name].required} <= set(load(published, key).columns), key
    assert len(load(published, "missense_variants")) == 600
    assert load(published, "release") == result
    curve = pd.read_csv(published.latest() / "tables/revel_evidence_curve.csv")
    pd.testing.assert_frame_equal(load(published, "revel/evidence", table="curve"), curve)
    assert load(published, "revel/evidence", table="lab").empty
    with pytest.raises(VepcalError, match=r"has no table 'curv'\. It has: thresholds, curve"):
        load(published, "revel/evidence", table="curv")

    published.configure("[evidence]\nreplicates = 100\nprior = 0.1\n[predictors.revel]")
    with pytest.raises(VepcalError, match="revel/evidence is stale"):
        load(published, "revel/evidence")
    assert len(load(published, "revel/shape"))
    published.write(invented_variants(seed=1))
    with pytest.raises(VepcalError, match="clinvar_raw is stale"):
        load(published, "revel/shape")


def test_an_output_that_a_check_blocked_does_not_load(project):
    project.write(invented_variants().assign(label="B")).build("missense_variants")
    with pytest.raises(VepcalError, match="missense_variants fails the check both_classes_present"):
        load(project, "missense_variants")


def test_a_skipped_analysis_says_why(project):
    project.write(invented_variants().drop(columns="AlphaMissense")).build("alphamissense/calibration")
    with pytest.raises(VepcalError, match=r"alphamissense/calibration was skipped\. .*AlphaMissense"):
        load(project, "alphamissense/calibration")


def test_a_failed_check_of_a_teams_own_is_in_the_runs_last_line(project):
    @dg.asset_check(asset="clinvar_raw")
    def ours():
        return dg.AssetCheckResult(passed=False)

    vepcal = build_definitions(load_settings(project.config))
    job = dg.Definitions.merge(vepcal, dg.Definitions(asset_checks=[ours])).resolve_job_def(JOB)
    with dg.DagsterInstance.ephemeral() as instance:
        run = job.execute_in_process(instance=instance, asset_selection=[dg.AssetKey("clinvar_raw")])
        assert "clinvar_raw ours: It failed." in last_words(instance, run)
