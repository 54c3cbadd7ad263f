import gzip
import json
import re
import signal
import subprocess
import sys

import pytest

from vepcal_assets.assets import shape
from vepcal_assets.commands.init import SOURCES
from vepcal_assets.config.settings import load_settings
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import invented_variants
from vepcal_assets_tests.report.reading import Page

pytestmark = pytest.mark.usefixtures("events_in_memory")


@pytest.mark.parametrize("kind", [*SOURCES, None])
def test_init_writes_valid_settings_and_never_overwrites(project, kind):
    project.config.unlink()
    assert project.vepcal("init", *(["--source", kind] if kind else [])).exit_code == 0
    assert project.vepcal("init", "--source", "demo").exit_code == 2
    assert load_settings(project.config).source.kind == (kind or "clinvar")


def test_help_imports_neither_dagster_nor_pandas():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", "from vepcal_assets.cli import main; main(['--help'])"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "grade" in run.stdout
    assert not {"dagster", "pandas", "numpy"} & {
        line.split("|")[-1].strip() for line in run.stderr.splitlines()
    }


def test_json_is_alone_on_standard_output_and_strict_fails_on_a_warning(project):
    run = project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.9").vepcal("run", "--json")
    result = json.loads(run.stdout)
    assert (run.exit_code, result) == (0, project.result())
    assert result["format"] == 1
    assert not all(check["passed"] for check in result["checks"])
    assert "Warning: revel/shape mean_gap_is_wide" in run.stderr
    assert any(check["of_study"] and not check["passed"] for check in result["checks"])
    counted = f" {run.stderr.count('Warning:')} warning"
    assert counted in run.stderr
    assert f"Checks{counted}" in Page(project).sections["top"]
    assert project.vepcal("run", "--strict", "--select", "revel/calibration,revel/shape").exit_code == 1
    assert project.vepcal("run", "--strict", "--select", "release").exit_code == 1


def test_a_finding_of_a_study_is_a_warning_only_at_a_bound_of_ones_own(project, monkeypatch):
    select = ("--select", "*revel/calibration")
    with webhook() as (url, posts):
        monkeypatch.setenv("VEPCAL_WEBHOOK", url)
        run = project.vepcal("run", "--strict", *select)
    assert (run.exit_code, "Warning" in run.output, posts) == (0, False, [])
    assert re.search(r"no warning, \d findings? of the studies did not recur", run.output)
    monkeypatch.delenv("VEPCAL_WEBHOOK")
    project.configure("[predictors.revel.checks]\nmax_overlaps = 1")
    run = project.vepcal("run", "--strict", *select)
    assert (run.exit_code, "Warning: revel/calibration intervals_are_separated" in run.output) == (1, True)


def test_the_summary_ranks_the_predictors_and_names_a_serious_change(published):
    def summary(settings):
        published.configure(settings).build()
        return published.vepcal("run", "--select", "comparison,release").stdout

    assert "Gap to the first" in summary("")
    printed = summary("[predictors.revel]")
    assert "Predictor dropped. AlphaMissense." in printed
    assert "Gap to the first" not in printed


def test_a_selection_runs_only_those_assets(project):
    run = project.vepcal("run", "--select", "revel/shape")
    assert (run.exit_code, "clinvar_raw is missing" in run.stderr) == (1, True)
    run = project.vepcal("run", "--select", "*revel/shape")
    assert run.exit_code == 0
    assert "Materialized clinvar_raw, missense_variants, revel/shape." in run.stdout
    assert project.releases() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--select", "revel/shap"], "Did you mean 'revel/shape'"),
        (["--select", "key:(("], "matches no asset"),
        (["--select", "revel/shape", "--json"], "must include release"),
    ],
)
def test_bad_usage_exits_with_2(project, arguments, message):
    run = project.vepcal("run", *arguments)
    assert (run.exit_code, message in run.stderr) == (2, True)


@pytest.mark.parametrize("more", ['[schedule]\ncron = "monthly please"', "[cohort]\nstars = 1"])
def test_bad_settings_exit_with_2(project, more):
    assert project.configure(more).vepcal("run").exit_code == 2


@pytest.mark.revel_only
def test_an_interrupted_run_fails_without_a_traceback(project, monkeypatch):
    monkeypatch.setattr(shape, "shape_summary", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    run = project.vepcal("run")
    assert (run.exit_code, "was interrupted" in run.stderr, "Trace" in run.output) == (1, True, False)
    assert project.releases() == []


def test_bad_input_is_explained_and_the_last_release_stays(project):
    rows = invented_variants()
    current = project.configure("[predictors.revel]").publish()["release"]["id"]
    faults = {
        "variants.csv is not a file": None,
        "variants.csv has no column of labels": rows.drop(columns="label"),
        "variants.csv has no column of REVEL scores": rows.drop(columns="REVEL"),
        "variants.csv: the columns 'REVEL', 'REVEL_score' are ambiguous": rows.assign(REVEL_score=0.5),
        "column 'label' of variants.csv leave 0 pathogenic": rows.assign(label="B"),
        "variants.csv, column 'REVEL', row 2: 'high' is not a number": rows.assign(REVEL="high"),
        "variants.csv, column 'REVEL', row 2: '75' is outside the limits 0 to 1": rows.assign(REVEL=75),
        "REVEL scores 0 pathogenic": rows.assign(REVEL=rows["REVEL"].where(rows["label"] == "Benign")),
        "variants.csv is cut off": gzip.compress(rows.to_csv().encode())[:-100],
    }
    for message, content in faults.items():
        path = project.folder / "variants.csv"
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.to_csv(index=False).encode())
        project.configure(f'[predictors.revel]\n[history]\naccept_drop_from = "{current}"')
        run = project.vepcal("run")
        assert (run.exit_code, message in run.stderr, "Traceback" in run.output) == (1, True, False), (
            run.output
        )
        assert project.releases() == [current] == [project.latest().name]
