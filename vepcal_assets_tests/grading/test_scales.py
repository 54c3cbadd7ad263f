"""Grading by releases that were really built, from simulated variants."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.columns import Request
from vepcal_assets.thresholds.export import Export
from vepcal_assets.thresholds.scales import load_scales
from vepcal_assets_tests.project import Project
from vepcal_assets_tests.simulated_lab import simulated_variants


def released(folder, variants):
    """REVEL's scores differ by gene and MetaRNN's do not."""
    flat = simulated_variants(gene_spread=0)["score"]
    rows = variants.rename(columns={"score": "REVEL"}).assign(MetaRNN=flat).drop(columns="pos")
    project = Project(folder).configure("[predictors.revel]\n[predictors.metarnn]\n").write(rows)
    project.publish()
    return project


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    variants = simulated_variants(gene_spread=1.5)
    inflated = variants["score"] ** 0.25  # so that high scores mean less than the published bands say
    return released(tmp_path_factory.mktemp("lab"), variants.assign(score=inflated))


def graded(project, genes, scores, **options):
    rows = pd.DataFrame(
        {"gene": genes, "consequence": "missense_variant", "REVEL": scores, "MetaRNN_score": scores}
    )
    project.write(rows, "in.csv")
    summary = grade_file(
        project.folder / "in.csv", project.folder / "out.csv", config=project.config, **options
    )
    return pd.read_csv(project.folder / "out.csv"), str(summary)


def test_each_gene_is_graded_by_its_own_thresholds(lab):
    table = pd.read_csv(lab.latest() / "tables/revel_gene_thresholds.csv").dropna(subset="threshold_+1")
    cuts = table.set_index("gene")["threshold_+1"]
    genes, between = [cuts.idxmin().lower(), cuts.idxmax(), "OTHER1"], cuts.median()
    rows, summary = graded(lab, genes, between, thresholds="latest", by_gene=True)
    genome_wide, _ = graded(lab, genes, between, thresholds="latest")
    assert rows["revel_points"][0] >= 1 > rows["revel_points"][1]
    assert rows["revel_points"][2] == genome_wide["revel_points"][2]
    assert ["genome-wide" in note for note in rows["revel_note"]] == [False, False, True]
    limits = lab.result()["predictors"]["revel"]["gene_thresholds"]["limits"]
    assert limits
    assert all(limit in summary for limit in limits)


def test_a_predictor_whose_gene_thresholds_do_not_help_is_refused_by_name(lab):
    rows, summary = graded(lab, ["GENE1"], 0.99, thresholds="latest", by_gene=True)
    assert rows["metarnn_points"].isna().all()
    assert "offers no gene thresholds for metarnn" in summary
    with pytest.raises(VepcalError, match=f"{lab.latest().name} offers no gene thresholds for metarnn"):
        graded(lab, ["GENE1"], 0.99, thresholds="latest", by_gene=True, predictors=["metarnn"])


def test_a_joint_scores_member_can_be_given_its_column_without_thresholds_of_its_own(lab):
    revel, refused = load_scales("latest", lab.config, by_gene=True)
    joint = replace(revel, name="joint", key="joint", joint=object(), members=(revel, refused))
    with pytest.raises(VepcalError, match="offers no gene thresholds"):
        Request.of([revel, refused], {"metarnn": "mine"}, ())
    assert Request.of([revel, refused, joint], {"metarnn": "mine"}, ()).chosen == {"metarnn": "mine"}


def test_a_release_without_gene_thresholds_is_refused_by_name(tmp_path):
    project = Project(tmp_path).from_format_1()
    with pytest.raises(VepcalError, match=f"{project.latest().name} has no gene thresholds"):
        load_scales("latest", project.config, by_gene=True)


def test_exported_gene_thresholds_read_back_whole(lab):
    revel, _ = scales = load_scales("latest", lab.config, by_gene=True)
    lab.write(Export(scales).tsv(), "genes.tsv")
    (again,) = load_scales(lab.folder / "genes.tsv", None)
    assert again.rules == revel.rules
    assert len(again.rules.own) == 120


def test_a_small_releases_scope_travels_with_its_export(tmp_path):
    project = released(tmp_path, simulated_variants()[:2000])
    project.write(Export(load_scales("latest", project.config)).tsv(), "few.tsv")
    for thresholds in ("latest", tmp_path / "few.tsv"):
        rows, _ = graded(project, ["GENE1", "GENE99", None], 0.99, thresholds=thresholds)
        assert (rows["revel_points"] > 0).tolist() == [True, False, False]
        assert rows["revel_note"][1] == "the thresholds are for other genes"


def test_a_contradicted_published_band_is_noted_and_still_applied(lab):
    rows, summary = graded(lab, ["GENE1"], 0.95)
    assert rows["revel_points"][0] == 4
    assert f"Your current release, {lab.latest().name}, contradicts revel's published" in summary


def test_explain_says_what_the_release_found_of_the_band(lab):
    def tests(*options):
        run = lab.vepcal("explain", "GENE1", "--score", "revel=0.999", "--json", *options)
        return json.loads(run.stdout)["variants"][0]["predictors"]["revel"]["tests"]

    assert "It is contradicted on" in tests()
    assert "held-out genes" in tests("--thresholds", "latest")
    assert "held-out residues" in tests("--thresholds", "latest", "--by-gene")


def test_published_thresholds_do_not_depend_on_the_data_folder(project):
    assert not any(scale.notes for scale in load_scales("published", project.config))
    project.data.mkdir()
    (project.data / "latest.json").write_text("damaged")
    assert "not compared with your current release" in load_scales("published", project.config)[0].notes[0]
