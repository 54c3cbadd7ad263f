import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from benchmarks.comparison_simulation import clustered_cohort, gene_verdicts
from vepcal_assets.stats import melded
from vepcal_assets.stats.discrimination import auroc
from vepcal_assets.stats.genes import gene_baseline, gene_baseline_auroc, gene_table, within_gene_auroc

SETTINGS = {"damaging": "high", "pp3_threshold": 1.5, "bp4_threshold": 0.5, "required_ratio": 2.406}


def table_of(scores, labels, genes, **changes):
    return gene_table(scores, labels, genes, **SETTINGS | changes)


def from_counts(*genes):
    """Per gene: pathogenic variants on the PP3 threshold, between, and on the BP4 threshold; then benign."""
    cells = np.repeat(np.arange(6 * len(genes)), np.ravel(genes))
    return np.array([1.5, 1.0, 0.5])[cells % 3], cells % 6 < 3, cells // 6


@pytest.fixture
def cohort():
    scores, labels, genes = clustered_cohort(np.random.default_rng(0), 60, 3000, 0.6)
    return scores["first"].round(1), labels, np.where(genes % 7 == 0, -1, genes)


def test_the_baseline_leaves_the_variant_out():
    baseline = gene_baseline([1, 1, 0, 1, 0], [0, 0, 0, 2, -1])
    assert baseline == pytest.approx([0.5, 0.5, 1, 0.75, np.nan], nan_ok=True)


@pytest.mark.parametrize("genes", [None, [4, 4, 4], [4, 4, -1]])
def test_the_baseline_needs_two_genes(genes):
    assert np.isnan(gene_baseline([1, 0, 1], genes)).all()
    assert np.isnan(gene_baseline_auroc([1, 0, 1], genes))


def test_the_baseline_auroc_is_a_half_when_genes_say_nothing():
    genes, draws = np.arange(90) % 3, np.random.default_rng(0).random((300, 90)) < 0.4
    plain = np.mean([auroc(gene_baseline(labels, genes), labels, damaging="high") for labels in draws])
    assert plain < 0.4
    assert np.mean([gene_baseline_auroc(labels, genes) for labels in draws]) == pytest.approx(0.5, abs=0.015)


def test_each_gene_agrees_with_a_plain_loop(cohort):
    table = table_of(*cohort).set_index("gene")
    variants = (
        pd.DataFrame(dict(zip(["score", "label", "gene"], cohort, strict=True))).dropna().query("gene >= 0")
    )
    assert list(table.index) == sorted(set(variants["gene"]))
    areas = []
    for gene, rows in variants.groupby("gene"):
        row, pathogenic, benign = table.loc[gene], rows["score"][rows["label"]], rows["score"][~rows["label"]]
        assert (row["n_pathogenic"], row["n_benign"]) == (len(pathogenic), len(benign))
        assert (row["pp3_pathogenic"], row["pp3_benign"]) == (sum(pathogenic >= 1.5), sum(benign >= 1.5))
        assert (row["bp4_pathogenic"], row["bp4_benign"]) == (sum(pathogenic <= 0.5), sum(benign <= 0.5))
        if rows["label"].nunique() == 1:
            assert row[["auroc", "pp3_likelihood_ratio", "pp3_low", "bp4_high", "bp4_q"]].isna().all()
            assert row["verdict"] == "too few"
            continue
        areas.append(roc_auc_score(rows["label"], rows["score"]))
        assert row["auroc"] == pytest.approx(areas[-1])
        if row["bp4_benign"]:
            expected = np.mean(pathogenic <= 0.5) / np.mean(benign <= 0.5)
            assert row["bp4_low"] <= expected <= row["bp4_high"]
            assert row["bp4_likelihood_ratio"] == pytest.approx(expected)
    assert within_gene_auroc(*cohort, damaging="high") == pytest.approx((np.mean(areas), len(areas)))


def test_q_values_agree_with_statsmodels(cohort):
    table = table_of(*cohort).dropna(subset="auroc")
    a, m, b, n = table[["pp3_pathogenic", "n_pathogenic", "pp3_benign", "n_benign"]].to_numpy(int).T
    above, below = melded.p_value(a, m, b, n, ratio=2.406), melded.p_value(b, n, a, m, ratio=1 / 2.406)
    q_above, q_below = (multipletests(np.minimum(2 * p, 1), method="fdr_bh")[1] for p in (above, below))
    assert table["pp3_q"].to_numpy() == pytest.approx(np.where(above < below, q_above, q_below))
    assert (table["pp3_q"] < 0.05).any()


def test_low_damaging_scores_mirror_high_ones(cohort):
    scores, labels, genes = cohort
    mirrored = table_of(-scores, labels, genes, damaging="low", pp3_threshold=-1.5, bp4_threshold=-0.5)
    pd.testing.assert_frame_equal(mirrored, table_of(*cohort))


def test_verdicts():
    sound, all_high, tiny = (45, 4, 1, 1, 4, 45), (50, 0, 0, 50, 0, 0), (2, 0, 0, 0, 0, 2)
    only_pp3_holds = (50, 0, 50, 0, 50, 50)
    table = table_of(*from_counts(sound, all_high, tiny, only_pp3_holds))
    assert table[["pp3_verdict", "bp4_verdict", "verdict"]].to_numpy().tolist() == [
        ["holds", "holds", "holds"],
        ["contradicted", "too few", "contradicted"],
        ["too few", "too few", "too few"],
        ["holds", "contradicted", "contradicted"],
    ]


def test_a_side_without_a_threshold_is_missing():
    variants = from_counts((50, 0, 50, 0, 50, 50))
    table = table_of(*variants, bp4_threshold=None)
    assert table.filter(like="bp4_").isna().all(axis=None)
    assert table["verdict"].item() == "holds"
    assert table.dtypes.equals(table_of(*variants).dtypes)
    assert table_of(*variants, pp3_threshold=None, bp4_threshold=None)["verdict"].isna().all()


@pytest.mark.parametrize("variants", [([], [], []), ([1, 2], [0, 1], None), ([np.nan] * 2, [0, 1], [0, 0])])
def test_no_scored_gene_gives_an_empty_table(variants, cohort):
    table = table_of(*variants)
    assert table.empty
    assert table.dtypes.equals(table_of(*cohort).dtypes)
    assert within_gene_auroc(*variants, damaging="high") == pytest.approx((np.nan, 0), nan_ok=True)


@pytest.mark.parametrize(
    "bad", [{"required_ratio": 0.4}, {"false_discovery_rate": 5}, {"pp3_threshold": np.nan}]
)
def test_bad_settings_are_refused(bad, cohort):
    with pytest.raises(ValueError, match=next(iter(bad))):
        table_of(*cohort, **bad)


def test_a_planted_gene_is_flagged_and_false_flags_stay_rare():
    found = gene_verdicts(20, 5000, sound_share=0.5, cohorts=100)
    assert found["planted_flagged"] > 0.9
    assert max(found["false_contradicted"], found["false_holds"]) <= 0.05
    assert found["genes_that_hold"] > 1
