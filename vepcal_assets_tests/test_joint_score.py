"""A joint score from the settings to a lab's file, on one release of invented variants."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets_tests.project import Project, invented_variants

JOINT = '[predictors.joint]\ncombine = ["alphamissense", "revel"]\n'
SETTINGS = f"""
[truth.assay]
file = "assay.csv"
[predictors.all]
combine = ["joint", "mine"]
[predictors.mine]
title = "Mine <b>2</b>"
damaging = "low"
training = "seen.txt"
{JOINT}"""
MEMBERS = {"alphamissense": "AlphaMissense", "revel": "REVEL", "mine": "mine"}


def variants(count, seed, start=0):
    rows = invented_variants(count, seed)
    rows["mine"] = (1 - invented_variants(count, seed + 100)["REVEL"]).round(3)
    rows["gene"] = [f"GENE{number % 700}" for number in range(count)]
    rows["pos"] += start
    rows["protein_change"] = [f"R{start + number + 2}W" for number in range(count)]
    return rows


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("joint")).configure(SETTINGS)
    rows = variants(3000, 0).assign(joint=0.5)
    rows.loc[:9, "REVEL"] = np.nan
    project.write(rows).write(variants(300, 1, start=5000).assign(joint=0.5), "assay.csv")
    project.write("".join(f"1:{pos}:C:T\n" for pos in (*range(1020, 1030), 6000, 6001)), "seen.txt")
    project.publish()
    return project


def grade(lab, rows, *options, thresholds="latest", name="in.csv"):
    out = lab.folder / f"graded-{name}"
    out.unlink(missing_ok=True)
    lab.write(rows, name)
    ran = lab.vepcal("grade", str(lab.folder / name), "-o", str(out), "--thresholds", thresholds, *options)
    if ran.exit_code:
        return None, ran.output
    return pd.read_csv(out) if name.endswith("csv") else out.read_text(), ran.output


def by_recipe(recipe, rows):
    """The exported rule, as another tool would follow it."""
    total = 0
    for member in recipe["members"]:
        own = by_recipe(member["joint"], rows) if member["joint"] else rows[MEMBERS[member["name"]]]
        total = total + member["weight"] * np.interp(own, member["scores"], member["normal"])
    return np.round(total, 2)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[predictors.j]\ncombine = ["revel", "revl"]', "combines 'revl', which is neither"),
        ('[predictors.j]\ncombine = ["revel"]', "two members or more"),
        ('[predictors.j]\ncombine = "revel"', "two members or more"),
        ("[predictors.j]\ncombine = []", "two members or more"),
        ('[predictors.j]\ncombine = ["revel", "REVEL"]', "twice"),
        ('[predictors.j]\ncombine = ["revel", "j"]', "cycle: j combines j"),
        ('[predictors.a]\ncombine = ["revel", "b"]\n[predictors.b]\ncombine = ["a", "sift"]', "cycle"),
        ('[predictors.sift]\ncombine = ["revel", "alphamissense"]', "is in the catalogue"),
        (JOINT + 'column = "x"', "column has no use beside combine"),
        (JOINT + 'damaging = "low"', "damaging has no use beside combine"),
        (JOINT + 'title = "REVEL"', "Two predictors have the title"),
        (JOINT + 'title = "a\\nb"', "one line"),
    ],
)
def test_faulty_settings_are_named(project, tables, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(project.configure(tables).config)


def test_a_table_that_lacks_a_default_member_is_studied_without_the_joint_score(project):
    result = project.configure(JOINT).write(invented_variants().drop(columns="REVEL")).publish()
    assert list(result["predictors"]) == ["alphamissense"]
    assert set(result["skipped_predictors"]) == {"revel", "joint"}


def test_listed_members_that_share_no_variant_are_an_error(project):
    rows = invented_variants()
    rows.loc[:299, "REVEL"] = rows.loc[300:, "AlphaMissense"] = np.nan
    project.configure(f"[predictors.revel]\n[predictors.alphamissense]\n{JOINT}").write(rows)
    with pytest.raises(VepcalError, match="needs variants of both classes"):
        project.build()


def test_no_label_moves_the_scale(project):
    def scale():
        return project.build("missense_variants").stored_result["joint"]

    project.configure(JOINT)
    before, rows = scale(), invented_variants()
    project.write(rows.assign(label=np.random.default_rng(0).permutation(rows["label"])))
    assert scale() == before


def test_it_is_a_predictor_like_any_other(lab):
    result = lab.result()
    found = result["predictors"]
    assert list(found)[-2:] == ["joint", "all"]
    assert found["all"].keys() - found["mine"].keys() == {"joint"}
    assert found["joint"]["predictor"]["range"] is None
    assert found["mine"]["predictor"]["title"] == "Mine <b>2</b>"
    assert "Mine <b>2</b>" not in (lab.latest() / "report.html").read_text()
    assert [row["predictor"] for row in result["comparison"]["ranking"]][:2] == ["all", "joint"]


def test_the_members_training_variants_are_left_out(lab):
    result = lab.result()
    for scored, expected in (
        (result["predictors"], {"joint": 2990, "all": 2980}),
        (result["truth"]["assay"]["predictors"], {"joint": 300, "all": 298}),
    ):
        assert {
            name: scored[name]["n_pathogenic"] + scored[name]["n_benign"] for name in expected
        } == expected


def test_a_score_is_the_same_wherever_it_is_computed(lab):
    exported = json.loads(lab.vepcal("thresholds", "--thresholds", "latest", "--format", "json").stdout)
    for file, key in (("variants.csv", "missense_variants"), ("assay.csv", "truth/assay")):
        rows, stored = pd.read_csv(lab.folder / file), lab.outputs()[key].table("variants")
        stored = stored.set_index("variant").loc["1:" + rows["pos"].astype(str) + ":C:T"]
        graded, _ = grade(lab, rows)
        for name in ("joint", "all"):
            expected = by_recipe(exported["predictors"][name]["joint"], rows)
            np.testing.assert_array_equal(graded[f"{name}_score"], expected)
            np.testing.assert_array_equal(stored[name].iloc[2:], expected[2:])  # past the training variants
        cuts = {
            row["points"]: row["threshold"] for row in exported["thresholds"] if row["predictor"] == "all"
        }
        assert list(graded["all_points"] > 0) == list(graded["all_score"] >= cuts[1])
        assert list(graded["all_points"] < 0) == list(graded["all_score"] <= cuts[-1])


def test_it_can_be_asked_for_alone_and_graded_again(lab):
    rows = variants(50, 2)
    every, (alone, _) = grade(lab, rows)[0], grade(lab, rows, "--predictor", "joint")
    added = [column for column in alone if column not in rows]
    assert added == [f"joint_{part}" for part in ("points", "score", "evidence", "threshold_source", "note")]
    assert alone[added].equals(every[added])
    assert grade(lab, alone.assign(joint_score=9.0), "--predictor", "joint")[0].equals(alone)


def test_the_note_names_the_member_that_has_no_score(lab):
    rows = variants(50, 2)
    rows.loc[0, "REVEL"] = rows.loc[1, "mine"] = np.nan
    graded, _ = grade(lab, rows)
    assert list(graded["all_note"][:2]) == ["no score (revel)", "no score (mine)"]
    assert list(graded["all_points"][:3].isna()) == [True, True, False]
    assert list(graded["joint_points"][:2].isna()) == [True, False]


def test_a_column_with_its_name_is_never_its_score(lab):
    rows = variants(50, 2).drop(columns="REVEL").assign(joint=3.0)
    graded, said = grade(lab, rows)
    assert "joint_points" not in graded
    assert "joint was not graded, for want of revel scores" in said
    assert "column of revel scores" in grade(lab, rows, "--predictor", "joint")[1]
    assert "always computed" in grade(lab, rows, "--column", "joint=joint")[1]


def test_a_reversed_member_gives_no_points(lab):
    rows = variants(300, 2)
    graded, said = grade(lab, rows.assign(REVEL=(1 - rows["REVEL"]).round(3)), "--predictor", "joint")
    assert graded["joint_points"].isna().all()
    assert graded["joint_note"].str.endswith("the column runs against the other predictors (revel)").all()
    assert "'REVEL' runs against" in said


def test_a_rounded_member_earns_only_what_both_ends_would(lab):
    rows = variants(600, 2)
    exact = grade(lab, rows)[0]["joint_points"]
    coarse = rows["REVEL"].round(1)
    rounded = grade(lab, rows.assign(REVEL=coarse))[0]["joint_points"]
    assert rounded.notna().all()
    assert ((rounded * exact >= 0) & (rounded.abs() <= exact.abs())).all()
    assert 0.5 < (rounded == exact).mean() < 1


def test_a_vcf_gains_the_score_and_an_unreadable_member_is_named(lab):
    vcf = "##fileformat=VCFv4.2\n"
    vcf += "".join(f'##INFO=<ID={key},Number=1,Type=String,Description="">\n' for key in MEMBERS.values())
    vcf += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    for pos, revel in enumerate(("0.951", "high"), 1):
        vcf += f"1\t{pos}\t.\tC\tT\t.\t.\tAlphaMissense=0.952;REVEL={revel}\n"
    graded, _ = grade(lab, vcf, "--predictor", "joint", name="in.vcf")
    first, second = graded.splitlines()[-2:]
    assert "##INFO=<ID=joint_score," in graded
    assert "joint_score=" in first
    assert "joint_evidence=PP3" in first
    assert second.endswith("high;joint_note=unreadable_score_(revel)")


@pytest.mark.parametrize("options", [(), ("--predictor", "joint")])
def test_explain_agrees_with_grade(lab, options):
    rows = variants(1, 2)
    scores = [f"--score={name}={rows[MEMBERS[name]][0]}" for name in ("alphamissense", "revel")]
    ran = lab.vepcal("explain", "1-1000-C-T", "--json", "--thresholds", "latest", *scores, *options)
    found, graded = json.loads(ran.stdout)["variants"][0]["predictors"], grade(lab, rows)[0]
    assert set(found) == {"alphamissense", "revel", "joint"}
    assert (found["joint"]["score"], found["joint"]["points"]) == (
        graded.joint_score[0],
        graded.joint_points[0],
    )


def test_an_exported_table_is_read_back_without_the_joint_score(lab):
    ran = lab.vepcal("thresholds", "--thresholds", "latest")
    assert "cannot stand alone" in ran.stderr
    assert "alphamissense and revel" in set(pd.read_csv(io.StringIO(ran.stdout), sep="\t")["combine"])
    table, rows = (
        str(lab.write(ran.stdout, "ours.tsv").folder / "ours.tsv"),
        variants(50, 2).assign(joint=3.0),
    )
    graded, said = grade(lab, rows, thresholds=table)
    assert "revel_points" in graded
    assert "joint_points" not in graded
    assert "cannot compute" in said
    refused, said = grade(lab, rows, "--predictor", "joint", thresholds=table)
    assert refused is None
    assert "cannot compute" in said


def test_bcftools_gets_no_expression_for_it(lab):
    ran = lab.vepcal("thresholds", "--thresholds", "latest", "--format", "bcftools")
    assert {line.split("\t")[0] for line in ran.stdout.splitlines()[1:]} == set(MEMBERS)
    assert "cannot compute joint" in ran.stderr


def test_members_scores_are_looked_up(project):
    rows = invented_variants(1500)
    settings = JOINT
    for name in ("alphamissense", "revel"):
        project.write(rows[["chrom", "pos", "ref", "alt", MEMBERS[name]]], f"{name}.csv")
        settings += f'[predictors.{name}]\nfile = "{name}.csv"\nassembly = "GRCh38"\n'
    project.configure(settings).write(rows.drop(columns=["AlphaMissense", "REVEL"])).publish()
    rows, options = rows[:60].drop(columns="label"), ("--assembly", "GRCh38", "--predictor", "joint")
    expected = grade(project, rows, *options)[0][["joint_score", "joint_points"]]
    assert expected.notna().all(axis=None)
    for lacking in (["REVEL"], ["REVEL", "AlphaMissense"]):
        assert grade(project, rows.drop(columns=lacking), *options)[0][list(expected)].equals(expected)
    earlier, _ = grade(project, rows.drop(columns=["REVEL", "AlphaMissense"]), *options[:2])
    assert grade(project, earlier, *options)[0][list(expected)].equals(expected)
    (project.folder / "revel.csv").unlink()  # the scores of the earlier grading then serve
    assert grade(project, earlier, *options)[0][list(expected)].equals(expected)
    ran = project.vepcal("explain", "1-1000-C-T", "--json", "--thresholds", "latest", *options)
    assert ran.exit_code
    assert "revel" in ran.output.lower()


def test_the_next_release_tests_the_last_ones_thresholds_on_the_last_ones_scale(project):
    first, new = variants(1500, 0), variants(1500, 1, start=5000)
    new = new[(new["label"] == "Pathogenic") | (new.index % 5 == 0)]  # which moves the scale
    project.configure(JOINT).write(first).publish()
    graded, _ = grade(project, new)
    result = project.write(pd.concat([first, new])).publish()
    [trial] = [
        t for t in result["predictors"]["joint"]["validation"] if t["thresholds"] == "previous release"
    ]
    counts = {band["points"]: band["n_pathogenic"] + band["n_benign"] for band in trial["bands"]}
    assert counts == {points: (graded["joint_points"] == points).sum() for points in counts}
    assert len(counts) > 3
    assert "Scores changed" not in [notice["kind"] for notice in result["changes"]["notices"]]
