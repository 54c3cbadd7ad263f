"""The predictors ranked in each gene."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.comparison_simulation import clustered_cohort, coverage_in_one_gene
from vepcal_assets.stats.discrimination import paired_differences
from vepcal_assets.stats.gene_ranking import gene_rankings

SCORES, LABELS, GENES = clustered_cohort(np.random.default_rng(0), 30, 3000, 0.6)
SCORES = {name: scores.round(1) for name, scores in SCORES.items()}
GENES[::17] = -1
SITES = np.arange(3000)


def test_each_gene_gets_delongs_comparison_of_its_own_variants():
    table = gene_rankings(SCORES, LABELS, GENES, SITES)
    shared = pd.crosstab(*(own[~np.isnan(sum(SCORES.values()))] for own in (GENES, LABELS))).drop(-1)
    assert set(table["gene"]) == set(shared.index[shared.min(axis="columns") >= 10])
    assert {"behind", "cannot tell"} < set(table["standing"])
    for gene, rows in table.groupby("gene"):
        best, second = rows.itertuples()
        own = {row.predictor: SCORES[row.predictor][gene == GENES] for row in (second, best)}
        labels, has = LABELS[gene == GENES], ~np.isnan(own[best.predictor])
        [pair] = paired_differences(own, labels, None).itertuples()
        assert best.auroc == pytest.approx(roc_auc_score(labels[has], own[best.predictor][has]))
        assert second.difference == pytest.approx(pair.difference)
        # The two variances differ in their correction for small samples, and the larger is used.
        margin = pair.difference_high - pair.difference
        assert 0.999 * margin < second.adjusted_high - second.difference < 1.02 * margin


@pytest.mark.parametrize("per_residue", [1, 5])
def test_the_intervals_cover_whether_or_not_variants_share_residues(per_residue):
    assert coverage_in_one_gene(100, per_residue, 1000)["covered"] > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 1000)


def test_a_predictor_without_ten_of_each_class_is_unranked_there():
    sparse = np.where(SITES < 40, 1.0 * LABELS, np.nan)
    table = gene_rankings(SCORES | {"sparse": sparse}, LABELS, GENES, SITES)
    assert set(table.query("predictor == 'sparse'")["standing"]) == {"unranked"}
    others = table.query("predictor != 'sparse'").reset_index(drop=True)
    pd.testing.assert_frame_equal(others, gene_rankings(SCORES, LABELS, GENES, SITES))


def test_nothing_is_ranked_without_genes_or_a_second_predictor():
    assert gene_rankings(SCORES, LABELS, np.full(3000, -1), SITES).empty
    assert gene_rankings({"first": SCORES["first"]}, LABELS, GENES, SITES).empty
    assert gene_rankings(SCORES | {"second": np.full(3000, np.nan)}, LABELS, GENES, SITES).empty
