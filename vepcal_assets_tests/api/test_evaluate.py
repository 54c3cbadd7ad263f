"""`evaluate`, against the command on the same file."""

import os
import subprocess
import sys
import tempfile
from html import unescape
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from vepcal_assets import evaluate, open_release
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets_tests.project import Project, invented_variants

QUICK = {"source": {"assembly": "GRCh38"}, "evidence": {"replicates": 100}}
MARKUP = "<img src=x onerror=alert(1)>"


def untidy_variants():
    """With rows that the cohort drops or merges, and text that a spreadsheet or a browser would act on."""
    rows = invented_variants()
    rows.loc[:29, "protein_change"] = "R5*"
    rows.loc[30:39, "label"] = "Uncertain significance"
    rows.loc[40, "label"] = MARKUP
    rows.loc[41, "label"] = "=1+1"
    rows.loc[50:59, "REVEL"] = np.nan
    return pd.concat([rows, rows[100:130]], ignore_index=True)


@pytest.fixture(scope="module")
def by_command(tmp_path_factory, home_without_events):
    project = Project(tmp_path_factory.mktemp("command")).configure().write(untidy_variants())
    with mock.patch.dict(os.environ, DAGSTER_HOME=str(home_without_events)):
        assert project.vepcal("run").exit_code == 0
    return project


@pytest.fixture(scope="module")
def evaluated(by_command):
    return evaluate(pd.read_csv(by_command.folder / "variants.csv"), **QUICK)


def calibration(frame, **settings):
    return evaluate(frame, ["revel"], select=["revel/calibration"], **settings).result["predictors"]["revel"]


def test_it_gives_the_commands_numbers_tables_and_figures(by_command, evaluated):
    stored = open_release(by_command.config)
    assert stored.result == by_command.result()
    assert stored.result["cohort"]["excluded"].keys() >= {"stop_gained", "uncertain", "repeated"}
    for key in stored.result.keys() - {"release", "studies", "checks"}:  # which name the file
        assert evaluated.result[key] == stored.result[key], key
    verdicts = [
        [(c["name"], c["passed"], c["observed"]) for c in r.result["checks"]] for r in (evaluated, stored)
    ]
    assert verdicts[0] == verdicts[1]
    pd.testing.assert_frame_equal(
        evaluated.variants, pd.read_parquet(by_command.latest() / "variants.parquet"), check_dtype=False
    )
    assert set(evaluated.tables) == {path.stem for path in by_command.latest().glob("tables/*")}
    for name, table in stored.tables.items():
        pd.testing.assert_frame_equal(evaluated.tables[name], table, obj=name)
    assert {name: figure.content for name, figure in evaluated.figures.items()} == {
        path.stem: path.read_bytes() for path in by_command.latest().glob("figures/*")
    }


def test_each_table_holds_what_its_step_made(by_command, evaluated):
    outputs, compared = by_command.outputs(), set()
    for step in outputs.steps.values():
        for name in outputs[step.key].tables.keys() - {"records", "variants"}:
            file = "_".join(filter(None, [step.predictor, step.kind, "" if name == step.kind else name]))
            made, read = (
                table.astype(object).where(table.notna(), None).to_dict("list")
                for table in (outputs[step.key].table(name), evaluated.tables[file])
            )
            assert read == made, file
            compared.add(file)
    assert compared == set(evaluated.tables)
    assert "=1+1" in evaluated.tables["missense_variants_unknown_terms"]["value"].tolist()


def test_a_selection_is_that_part_of_the_whole(evaluated):
    part = evaluate(untidy_variants(), select="studies", **QUICK)
    assert part.result["studies"] == evaluated.result["studies"]
    assert len(part.result["studies"]) == 3
    assert part.result["predictors"]["revel"].items() <= evaluated.result["predictors"]["revel"].items()
    assert "evidence" not in part.result["predictors"]["revel"]
    assert part.tables["revel_calibration_bins"].equals(evaluated.tables["revel_calibration_bins"])
    assert "not selected" in part._repr_html_()
    with pytest.raises(VepcalError, match="without select"):
        part.report.save("report.html")


def test_a_real_table_gives_the_counts_that_were_computed_apart(real_data):
    found = calibration(pd.read_csv(real_data / "tables/alphamissense_revel.csv.gz"))
    pathogenic = [row["n_pathogenic"] for row in found["calibration"]["bins"]]
    assert pathogenic == [58, 150, 206, 266, 374, 491, 638, 935, 1711, 3624]
    assert round(found["auroc"], 4) == 0.9602


FORMS = {
    "an index of alleles": lambda rows: rows.set_index(["chrom", "pos", "ref", "alt"]),
    "a repeated index": lambda rows: rows.set_axis([7] * len(rows)),
    "categories": lambda rows: rows.astype("category"),
    "objects": lambda rows: rows.astype(object).assign(REVEL=rows["REVEL"].astype(object).fillna(".")),
    "nullable": lambda rows: rows.convert_dtypes(),
    "Arrow": lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
    "narrow numbers": lambda rows: rows.astype({"REVEL": "float32", "pos": "float64", "chrom": "int8"}),
    "lists of scores": lambda rows: rows.assign(REVEL=[[score, None, score / 2] for score in rows["REVEL"]]),
    "other columns": lambda rows: rows.assign(
        seen=pd.Timestamp("2024-01-01"), notes=[{}] * len(rows), bin=pd.cut(rows["pos"], 3)
    ).rename(columns={"seen": 0}),
}


@pytest.mark.parametrize("form", FORMS)
def test_frames_as_people_hold_them(form, evaluated):
    frame = FORMS[form](untidy_variants())
    before = frame.copy()
    assert calibration(frame).items() <= evaluated.result["predictors"]["revel"].items()
    assert frame.equals(before)


def test_it_takes_the_keys_of_the_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genes.txt").write_text("GENE1\nGENE2\n")
    rows = invented_variants()
    frame = rows.assign(
        mine=1 - rows["REVEL"], label=rows["label"].map({"Pathogenic": "LOF", "Benign": "FUNC"})
    )
    found = evaluate(
        frame,
        {"revel": {}, "mine": {"damaging": "low"}},
        select=["revel/calibration", "mine/calibration"],
        source={"labels": {"pathogenic": ["LOF"], "benign": ["FUNC"]}},
        cohort={"genes": "genes.txt"},
        evidence={"prior": 0.2},
    )
    revel, mine = found.result["predictors"].values()
    assert (len(found.variants), mine["calibration"]["prior"]) == (120, 0.2)
    assert mine["auroc"] == pytest.approx(revel["auroc"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"evidnce": {}}, "Did you mean 'evidence'"),
        ({"evidence": {"prior": 2}}, "evidence.prior"),
        ({"predictors": ["mine"]}, "needs damaging"),
        ({"source": {"kind": "demo"}}, "The frame is the source"),
        ({"select": ["study"]}, "Did you mean 'studies'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SettingsError, match=message):
        evaluate(invented_variants(), **settings)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda rows: rows.assign(REVEL=rows["REVEL"].mask(rows.index == 4, 7)),
            "^DataFrame, column 'REVEL', row 5",
        ),
        (lambda rows: rows.drop(columns="label"), "^DataFrame has no column of labels"),
        (lambda rows: rows[:0], "^DataFrame has no rows"),
        (lambda rows: rows.rename(columns={"AlphaMissense": "REVEL"}), "more than one column 'REVEL'"),
        (lambda rows: rows.assign(label="Benign"), "^missense_variants fails the check both_classes_present"),
        (
            lambda rows: rows.assign(REVEL=rows["REVEL"].where(rows["label"] == "Benign")),
            "^revel/calibration fails the check both_classes_scored",
        ),
    ],
)
def test_bad_input_and_blocking_checks_raise_and_publish_nothing(spoil, message, tmp_path):
    with pytest.raises(VepcalError, match=message):
        evaluate(spoil(invented_variants()), ["revel"], data_dir=tmp_path, **QUICK)
    assert not list(tmp_path.glob("releases/*"))


def test_no_file_is_left_unless_asked(project, monkeypatch):
    scratch = project.folder / "scratch"
    scratch.mkdir()
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    evaluate(invented_variants(), ["revel"], **QUICK)
    with pytest.raises(VepcalError):
        evaluate(invented_variants().assign(label="Benign"))
    kept = evaluate(invented_variants(), ["revel"], data_dir=project.data, **QUICK)
    assert list(scratch.iterdir()) == []
    assert evaluate(invented_variants(), ["revel"], data_dir=project.data, **QUICK).result == kept.result
    monkeypatch.chdir(project.folder)
    assert open_release().result == kept.result


def test_a_trial_never_becomes_the_release_that_a_lab_grades_by(by_command):
    before = by_command.latest()
    with pytest.raises(SettingsError, match="another data_dir"):
        evaluate(untidy_variants(), data_dir=by_command.data, **QUICK)
    assert by_command.latest() == before


def test_an_unnamed_index_may_hold_the_keys():
    rows = invented_variants()
    frame = rows[["label", "REVEL"]].set_axis(rows["gene"] + "_" + rows["protein_change"])
    found = evaluate(pd.concat([frame, frame[:5]]), select="missense_variants")
    assert (found.result["cohort"]["excluded"], found.variants["gene"].nunique()) == ({"repeated": 5}, 10)


def test_a_notebook_shows_users_text_as_text(evaluated):
    page = evaluated._repr_html_()
    assert MARKUP not in page
    assert MARKUP in unescape(page)
    assert f"{evaluated.result['predictors']['revel']['auroc']:.3f}" in page
    assert "terms_are_known" in evaluated.warnings["name"].tolist()
    assert evaluated.report._repr_html_().count("<") == 2  # the frame's own tags
    with pytest.raises(KeyError, match="Did you mean 'revel_genes'"):
        evaluated.tables["revel_gene"]


def test_nothing_imports_dagster_and_the_package_alone_imports_nothing(by_command):
    code = """\
import sys, vepcal_assets.cli
assert not {"pandas", "pydantic"} & sys.modules.keys()
from vepcal_assets import evaluate, open_release
variants = open_release().variants.drop(columns="significance")
evaluate(variants, ["revel"], evidence={"replicates": 20})._repr_html_()
assert "dagster" not in sys.modules
"""
    run = subprocess.run(
        [sys.executable, "-c", code], env=by_command.environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
