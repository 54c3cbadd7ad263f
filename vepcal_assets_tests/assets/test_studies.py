"""The release beside the three papers."""

from pathlib import Path

import numpy as np
import pytest

from vepcal_assets.assets import studies
from vepcal_assets.assets.papers import PAPERS
from vepcal_assets.sources import demo
from vepcal_assets.stats.intervals import wilson_interval
from vepcal_assets_tests.project import invented_variants


def rerun(project):
    return {study.name: study for study in project.build("studies").result(studies.Result).studies}


def test_the_papers_percentages_follow_from_its_counts():
    pathogenic, benign = demo.ALPHAMISSENSE
    totals = pathogenic + benign
    computed = 100 * np.column_stack([pathogenic / totals, *wilson_interval(pathogenic, totals)])
    assert np.array(PAPERS[0].bins) == pytest.approx(computed, abs=0.0051)
    assert (PAPERS[0].n_pathogenic, PAPERS[0].n_benign) == (pathogenic.sum(), benign.sum())


def test_all_18_hold_on_the_joined_table(project, real_data):
    path = real_data / "tables/alphamissense_revel.csv.gz"
    found = rerun(project.configure(source=f'[source]\nkind = "table"\npath = "{path}"'))
    assert [[one.passed for one in study.assertions] for study in found.values()] == [[True] * 6] * 3
    revel = found["revel/calibration"]
    assert (revel.table[-1].paper, revel.table[-1].release) == (0.964, 3624 / 3688)
    assert revel.headline[-1].shown[1] == "0.620"
    assert studies.BY_CONSTRUCTION not in revel.differences
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    for name in ("alphamissense/calibration", "revel/calibration"):
        low, high, ratio = found[name].table[0], found[name].table[-1], found[name].headline[3]
        assert f"{low.release:.2%} to {high.release:.2%} ({low.paper:.2%} to {high.paper:.2%})" in readme
        assert f"{ratio.release:.1f} ({ratio.paper:.1f})" in readme


def test_the_demo_says_that_it_agrees_by_construction(project):
    for study in rerun(project.configure(source='[source]\nkind = "demo"')).values():
        assert study.differences[0] == studies.BY_CONSTRUCTION


def test_verdicts_are_those_of_the_releases_checks(published):
    result = published.result()
    checks = {(check["asset"], check["name"]): check["passed"] for check in result["checks"]}
    verdicts = {(s["name"], one["name"]): one["passed"] for s in result["studies"] for one in s["assertions"]}
    assert len(verdicts) == 18
    assert set(verdicts.values()) == {True, False}
    assert verdicts.items() <= checks.items()
    assert "studies" not in {asset for asset, _ in checks}
    assert "REVEL: this release and the paper" in (published.latest() / "report.html").read_text()


def test_a_study_whose_predictor_is_absent_is_left_out(project):
    project.write(invented_variants().drop(columns="AlphaMissense"))
    assert list(rerun(project)) == ["revel/calibration"]
    assert rerun(project.configure('[predictors.mine]\ncolumn = "REVEL"\ndamaging = "high"')) == {}


def test_a_changed_bound_is_named_and_a_check_that_is_off_is_no_pass(project):
    project.configure("[predictors.revel]\nchecks = { min_ratio = 2, max_overlaps = false }")
    [study] = rerun(project).values()
    assert "The settings make one bound 2, where the paper has 50." in study.differences
    assert [one.name for one in study.assertions if one.passed is None] == ["intervals_are_separated"]
    assert studies.tally([study]).endswith("and 1 could not be assessed")
