import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.commands.grade import grade
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.rules import NO_LEVEL, OTHER_GENE, UNKNOWN_GENE
from vepcal_assets_tests.grading.made import column
from vepcal_assets_tests.project import Project


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("CADD", "cadd"),
        ("BayesDel_score", "bayesdel"),
        ("PolyPhen", "polyphen2_hvar"),
        ("phyloP", "phylop"),
        ("GERP", "gerp"),
    ],
)
def test_a_bare_header_is_not_guessed(graded, header, name):
    text, advice = f"REVEL,{header}\n0.5,0.5\n", f"--column {name}={header}"
    _, summary = graded(text)
    assert list(summary.predictors) == ["revel"]
    assert advice in str(summary)
    with pytest.raises(VepcalError, match=advice):
        graded(text, predictors=[name])
    assert graded(text, columns={name: header})[1].predictors[name].column == header


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("revel", "REVEL_rankscore"),
        ("sift", "SIFT_converted_rankscore"),
        ("mutpred2", "MutPred_score"),
        ("mutpred2", "MutPred"),
        ("cadd", "CADD_raw"),
        ("sift", "SIFT4G_score"),
        ("bayesdel", "BayesDel_addAF_score"),
    ],
)
def test_another_score_is_never_read(graded, name, header):
    with pytest.raises(VepcalError, match="has no scores") as refusal:
        graded(f"id,{header}\na,0.5\n")
    assert f"={header}" not in str(refusal.value)
    with pytest.raises(SettingsError, match="cannot be graded as"):
        graded(f"id,{header}\na,0.5\n", columns={name: header})


def test_choosing_predictors(graded):
    text = "REVEL,CADD_phred,CADD_PHRED\n0.5,1,2\n"
    assert list(graded(text, predictors=["REVEL"])[1].predictors) == ["revel"]
    with pytest.raises(VepcalError, match="no column of sift scores"):
        graded(text, predictors=["sift"])
    with pytest.raises(SettingsError, match="Did you mean 'revel'"):
        graded(text, predictors=["revle"])


def test_a_failure_loses_nothing(tmp_path):
    path, output = tmp_path / "in.csv", tmp_path / "out.csv"
    path.write_text("id,REVEL\na,0.5\nb,high\n")
    output.write_text("earlier")
    (tmp_path / "link.csv").hardlink_to(path)
    for target, message in {
        output: "row 3: 'high' is not a number",
        path: "is the input",
        tmp_path / "link.csv": "is the input",
        tmp_path / "out.xlsx": "same kind",
        tmp_path / "absent" / "out.csv": "cannot be written",
    }.items():
        with pytest.raises(VepcalError, match=message):
            grade_file(path, target)
    assert output.read_text() == "earlier"
    assert sorted(p.name for p in tmp_path.iterdir()) == ["in.csv", "link.csv", "out.csv"]


def released(folder, *, simulated=False):
    """Settings beside a release with made-up thresholds. One of format 1 has no checksums to forbid that."""
    project = Project(folder).from_format_1()
    result, store, name = project.result(), Store(project.data), "2026-01-01-abcdef12"

    def predictor(key, damaging, column, thresholds):
        found = result["predictors"]["revel"]
        about = {"key": key, "title": key, "damaging": damaging, "range": None, "column": column}
        return found | {
            "predictor": found["predictor"] | about,
            "evidence": found["evidence"] | {"thresholds": thresholds},
        }

    result["predictors"] = {
        "revel": predictor("revel", "high", None, {"+1": 0.4, "+2": None, "-1": 0.1}),
        "mine": predictor("mine", "low", "my_rank", {"+1": -2, "+8": -9, "-1": 3}),
    }
    result["release"] |= {"id": name, "simulated": simulated}
    result["release"]["settings"] |= {"cohort": {"genes": ["BRCA1"]}, "evidence": {"prior": 0.1}}
    store.write_json(store.releases / name / "result.json", result)
    variants = pd.DataFrame({"gene": ["BRCA1"], "revel": [0.5], "mine": [1.0]})
    variants.to_parquet(store.releases / name / "variants.parquet")
    store.write_json(store.root / "latest.json", {"id": name})
    return project.config


@pytest.mark.parametrize("which", ["latest", "2026-01-01-abcdef12"])
def test_a_releases_thresholds(graded, tmp_path, which):
    text, _ = graded(
        "gene\tREVEL\tmy_rank\nBRCA1\t0.95\t-9\nTP53\t0.01\t4\n\t0.01\t4\n",
        thresholds=which,
        config=released(tmp_path),
        assume_missense=True,
    )
    source = "vepcal release 2026-01-01-abcdef12, for {} in BRCA1 only, at the prior 0.1"
    assert text.splitlines()[1].split("\t")[3:] == [
        *("1", "PP3_Supporting", source.format("revel"), "BRCA1"),
        *("8", "PP3_VeryStrong", source.format("mine"), "BRCA1"),
    ]
    assert column(text, "revel_points", "\t")[1:] == ["", ""]
    assert column(text, "revel_note", "\t")[1:] == [OTHER_GENE, UNKNOWN_GENE]


def test_a_simulated_release_is_refused(graded, tmp_path):
    with pytest.raises(VepcalError, match="simulated data"):
        graded("REVEL\n0.95\n", thresholds="latest", config=released(tmp_path, simulated=True))


def test_the_command_needs_no_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("id,score\na,0.95\nb,\n")
    done = CliRunner().invoke(grade, ["in.csv", "--output", "out.csv", "--column", "revel=score"])
    assert "revel: column 'score'; Bergquist et al. 2025" in done.output
    assert "PP3_Strong 1, no score 1" in done.output
    assert CliRunner().invoke(grade, ["in.csv", "--output", "out.csv", "--column", "score"]).exit_code == 2


def test_the_command_loads_nothing_slow():
    code = "import sys, vepcal_assets.commands.grade; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_reason_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "grading.md").read_text()
    reasons = [
        words.removesuffix(" on the deciding transcript")
        for words in (reason.words for reason in Reason if reason)
    ]
    assert [words for words in [*reasons, OTHER_GENE, NO_LEVEL] if words not in manual] == []
