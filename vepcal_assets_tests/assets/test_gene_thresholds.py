"""Gene thresholds in a release of simulated variants."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.gene_thresholds import SEPARATION, simulated
from vepcal_assets.stats import gene_thresholds
from vepcal_assets.stats.gene_calibration import THRESHOLD_COLUMNS

CUTS = list(THRESHOLD_COLUMNS.values())


def variants(effect):
    data, _ = simulated(4_000, 130, effect=effect)
    return pd.DataFrame(
        {
            "chrom": "1",
            "pos": 10 * np.arange(1, 4_001),
            "ref": "C",
            "alt": "T",
            "gene": [f"SIM{gene}" for gene in data["genes"]],
            "protein_change": [f"R{site + 1}W" for site in data["sites"]],
            "label": np.where(data["labels"], "Pathogenic", "Benign"),
            "REVEL": data["scores"].round(4),
            "SIFT": (1 - data["scores"]).round(2),
        }
    )


def table(project, name):
    return pd.read_csv(project.latest() / f"tables/{name}.csv")


@pytest.mark.parametrize(("name", "damaging"), [("revel", "high"), ("sift", "low")])
def test_a_release_holds_the_thresholds_that_the_function_gives(project, name, damaging):
    rows = variants(effect=0.9)
    found = project.write(rows).configure(f"[predictors.{name}]").publish()["predictors"][name]
    assert found["gene_thresholds"]["offered"]
    assert [row["thresholds"] for row in found["gene_thresholds"]["test"]] == [
        "gene",
        "genome-wide",
        "published",
    ]

    genes = table(project, f"{name}_gene_thresholds").set_index("gene")
    expected = gene_thresholds(
        rows[name.upper()],
        rows["label"] == "Pathogenic",
        rows["gene"],
        sites=rows["protein_change"].str[1:-1].astype(int),
        damaging=damaging,
        replicates=100,
    )
    cuts = expected.table.set_index("gene")[CUTS]
    pd.testing.assert_frame_equal(genes[CUTS].sort_index(), cuts, check_dtype=False)
    assert set(genes["genome_wide_-1"]) == {found["evidence"]["thresholds"]["-1"]}
    assert set(genes["published_+1"]) == {found["evidence"]["published"]["thresholds"]["+1"]}

    lab = rows.assign(gene=rows["gene"].sample(frac=1, random_state=0).replace("SIM3", "OTHER").to_numpy())
    given, graded = project.write(lab, "lab.csv").folder / "lab.csv", project.folder / "graded.csv"
    options = f"--thresholds latest --by-gene --column {name}={name.upper()}".split()
    run = project.vepcal("grade", str(given), "-o", str(graded), *options)
    assert run.exit_code == 0, run.output
    assert (pd.read_csv(graded)[f"{name}_points"] == expected.points(lab[name.upper()], lab["gene"])).all()

    most_damaging = genes.loc[
        genes["shift_low"].idxmax() if damaging == "high" else genes["shift_high"].idxmin()
    ]
    assert most_damaging["answer"].startswith(f"Its scores sit {damaging}er than usual.")
    assert most_damaging["answer"].endswith("its BP4 is more lenient.")
    verdicts = table(project, f"{name}_genes")
    assert list(verdicts.columns[:2]) == ["gene", "answer"]
    assert dict(verdicts[["gene", "answer"]].to_numpy()) == genes["answer"].to_dict()


@pytest.mark.revel_only
def test_where_they_do_not_help_the_release_says_so_without_a_warning(project):
    result = project.write(variants(effect=0)).publish()
    found = result["predictors"]["revel"]["gene_thresholds"]
    assert not found["offered"]
    assert "no better" in found["reason"]
    assert table(project, "revel_gene_thresholds")["answer"].str.contains("of its own").all()
    assert not [check for check in result["checks"] if check["asset"].endswith("gene_thresholds")]


@pytest.mark.revel_only
def test_a_panels_sixty_variants_borrow_strength_from_the_other_genes(project):
    rows = variants(effect=0.9)
    is_pathogenic = np.arange(60) % 2 == 0
    latent = SEPARATION * (is_pathogenic - 0.5) + 1.5 + np.random.default_rng(0).normal(size=60)
    panel = rows.head(60).assign(
        chrom="2", gene="PANEL", label=np.where(is_pathogenic, "P", "B"), REVEL=1 / (1 + np.exp(-latent))
    )
    project.write(rows).write(panel, "panel.csv").configure('[cohort]\ncurated = "panel.csv"').publish()
    gene = table(project, "revel_gene_thresholds").set_index("gene").loc["PANEL"]
    assert (gene["n_pathogenic"], gene["n_benign"], gene["scores_sit"]) == (30, 30, "higher")
    assert gene["threshold_+1"] > gene["genome_wide_+1"]
    assert gene["threshold_-2"] > gene["genome_wide_-2"]


@pytest.mark.revel_only
def test_one_gene(project):
    found = project.write(variants(effect=0).assign(gene="SIM0")).publish()["predictors"]["revel"]
    assert not found["gene_thresholds"]["offered"]
    [gene] = table(project, "revel_gene_thresholds").to_dict("records")
    assert "only gene" in gene["answer"]
    assert gene["threshold_+1"] == found["evidence"]["thresholds"]["+1"]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.head(12),
        lambda rows: rows.assign(gene=None),
        lambda rows: rows.assign(gene="SIM1;SIM2"),
        lambda rows: rows.assign(gene=rows["label"]),
        lambda rows: rows.assign(REVEL=0.5),
    ],
    ids=["tiny", "no genes", "overlapping genes", "one class a gene", "one score"],
)
@pytest.mark.revel_only
def test_a_cohort_that_cannot_support_them_is_published_with_the_reason(project, change):
    found = project.write(change(variants(effect=0.9))).publish()["predictors"]["revel"]["gene_thresholds"]
    assert not found["offered"]
    assert found["reason"]


def test_the_ui_is_given_the_answers_rounded_thresholds_and_the_discordant_variants(project):
    staged = project.write(variants(effect=0.9)).build("revel/genes")
    assert list(staged.previews["genes"][0])[:2] == ["gene", "answer"]
    shown = [row["variant"] for row in staged.previews["discordant"]]
    assert shown
    assert shown == staged.table("discordant")["variant"].head(25).tolist()
    own = project.outputs()["revel/gene_thresholds"]
    exact = own.table("gene_thresholds")["threshold_+1"][0]
    assert 0 <= float(own.previews["gene_thresholds"][0]["+1"]) - exact < 1e-4
    assert "genes as a group" in own.headline["limits"]


def test_the_comparison_ranks_the_predictors_in_each_gene(project):
    rows = variants(effect=0.9)
    largest = rows["gene"] == rows["gene"].mode()[0]
    rows.loc[largest, "SIFT"] = np.random.default_rng(0).random(largest.sum()).round(2)
    staged = project.write(rows).configure("[predictors.sift]\n[predictors.revel]").build("comparison")
    best, second = staged.table("gene_ranking").query(f"gene == '{rows['gene'].mode()[0]}'").itertuples()
    assert (best.predictor, second.standing) == ("revel", "behind")
    assert best.auroc == pytest.approx(
        roc_auc_score(rows["label"][largest] == "Pathogenic", rows["REVEL"][largest])
    )
