"""The held-out test of gene thresholds, and its measures."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from benchmarks.gene_thresholds import on_odd_residues, real_tables, run_test, simulated
from vepcal_assets.stats import gene_limit, gene_validation
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.gene_measures import WithinGenes
from vepcal_assets.stats.gene_validation import held_out_points, held_out_test

PRIOR = 0.0441
DATA, _ = simulated(8_000, 100, effect=0.7)


def test_real_shifts_are_shown_to_help_beside_both_other_kinds():
    test = held_out_test(gene_cohort(**DATA), published={1: 0.7, -1: 0.3})
    loss = test.summary.set_index("thresholds")["loss"]
    assert test.helps
    assert loss["gene"] < loss["genome-wide"] < loss["published"] < 1
    assert test.gain_low < test.gain == pytest.approx(loss["genome-wide"] - loss["gene"])
    assert test.bands.query("thresholds == 'published'")["points"].tolist() == [1, -1]


def test_low_is_damaging_gives_the_same_test():
    high = held_out_test(gene_cohort(**DATA), published={1: 0.7})
    low = gene_cohort(**DATA | {"scores": -DATA["scores"]}, damaging="low")
    pd.testing.assert_frame_equal(high.summary, held_out_test(low, published={1: -0.7}).summary)


def test_a_residues_labels_play_no_part_in_the_points_that_test_it():
    cohort = gene_cohort(**DATA | {"sites": DATA["sites"] % 10})
    own = cohort.residues == np.bincount(cohort.residues).argmax()
    before, after = (
        held_out_points(one, seed=0, prior=PRIOR)
        for one in (cohort, replace(cohort, labels=cohort.labels ^ own))
    )
    for kind in before:
        assert (before[kind][own] == after[kind][own]).all()
        assert (before[kind][~own] != after[kind][~own]).any()


def test_a_contradicted_band_stops_the_offer_despite_a_gain(monkeypatch):
    def overrated(cohort, **options):
        points = held_out_points(cohort, **options)
        return points | {"gene": np.where(points["gene"] == 1, 3, points["gene"])}

    monkeypatch.setattr(gene_validation, "held_out_points", overrated)
    test = run_test(simulated(20_000, 100, effect=0.9)[0])
    assert test.gain_low > 0
    assert not test.helps
    assert "contradicted within genes at +3 points" in test.reason


def test_so_does_evidence_that_is_more_often_wrong(monkeypatch):
    def beside_cautious_ones(cohort, **options):
        points = held_out_points(cohort, **options)
        return points | {"genome-wide": points["genome-wide"] * (abs(points["genome-wide"]) > 1)}

    monkeypatch.setattr(gene_validation, "held_out_points", beside_cautious_ones)
    test = run_test(DATA)
    assert test.gain_low > 0
    assert not test.helps
    assert "wrong way" in test.reason


def test_so_does_wrong_evidence_in_genes_of_one_class(monkeypatch):
    data = DATA | {"labels": DATA["labels"] & (DATA["genes"] >= 30)}
    assert run_test(data).helps

    def with_pp3_in_benign_genes(cohort, **options):
        points = held_out_points(cohort, **options)
        return points | {"gene": np.where(cohort.genes < 30, 1, points["gene"])}

    monkeypatch.setattr(gene_validation, "held_out_points", with_pp3_in_benign_genes)
    test = run_test(data)
    assert test.gain_low > 0
    assert not test.helps
    assert "PP3 that they added in genes with few or no" in test.reason
    assert test.few_labels.set_index(["lacking", "points"])["likelihood_ratio"]["pathogenic", 1] == 0


def test_the_measures_by_plain_arithmetic():
    cohort = gene_cohort(**DATA)
    points = np.clip(np.round(6 * (cohort.scores - 0.5)), -2, 3)
    rows = pd.DataFrame({"gene": cohort.genes, "label": cohort.labels, "points": points})
    m, n = (rows["label"].eq(label).groupby(rows["gene"]).transform("sum") for label in (True, False))
    rows = rows.assign(weight=2 * m * n / (m + n) / m.where(rows["label"], n), covered=np.minimum(m, n) >= 10)
    towards = rows["points"].where(rows["label"], -rows["points"])
    wrong = (towards < 0)[rows["covered"]].groupby([rows["gene"], rows["label"]]).mean()
    within = WithinGenes(cohort)
    assert within.summary(points, PRIOR) == pytest.approx(
        {
            "loss": np.average(np.log2(1 + 1124 ** (-towards / 8)), weights=rows["weight"]),
            "right": np.average(towards > 0, weights=rows["weight"]),
            "wrong": np.average(towards < 0, weights=rows["weight"]),
            "misled_genes": (wrong.groupby("gene").max() > 0.2).sum(),
            "well_covered_genes": rows["gene"][rows["covered"]].nunique(),
        }
    )
    weights = rows.pivot_table("weight", "points", "label", "sum")
    for band in within.bands(points, PRIOR):
        assert band["likelihood_ratio"] == pytest.approx(
            weights[True][band["points"]] / weights[False][band["points"]]
        )


def test_points_that_know_only_the_gene_earn_nothing():
    cohort = gene_cohort(**DATA)
    benign, pathogenic = cohort.class_sizes()
    points = np.where(pathogenic > benign, 2.0, -2.0)[cohort.genes]
    within = WithinGenes(cohort)
    assert (
        within.summary(points, PRIOR)["loss"] > within.summary(0 * points, PRIOR)["loss"] == pytest.approx(1)
    )
    for band in within.bands(points, PRIOR):
        assert (band["likelihood_ratio"], band["verdict"]) == (pytest.approx(1), "contradicted")


@pytest.mark.parametrize(
    ("number", "reference", "most"), [(0, 0.487, 0.455), (1, 0.627, 0.572)], ids=["Data S5", "REVEL"]
)
def test_real_tables(real_data, number, reference, most):
    [(_, data)] = islice(real_tables(real_data / "tables"), number, number + 1)
    test = run_test(data)
    own, overall = test.summary.to_dict("records")
    assert overall["loss"] == pytest.approx(reference, abs=0.005)
    assert own["loss"] <= most
    assert own["misled_genes"] <= overall["misled_genes"] / 2
    assert own["wrong"] <= overall["wrong"]
    assert test.helps


@pytest.mark.parametrize("number", [0, 1], ids=["Data S5", "REVEL"])
def test_the_limit_keeps_two_thirds_of_the_gain_with_less_wrong_evidence(real_data, number):
    [(_, data)] = islice(real_tables(real_data / "tables"), number, number + 1)
    overall, unlimited, limited = on_odd_residues(data, replicates=200).itertuples()
    assert overall.loss - limited.loss > 2 / 3 * (overall.loss - unlimited.loss)
    assert limited.wrong < unlimited.wrong


def test_thresholds_without_the_limit_fail_the_test_on_a_real_table(real_data, monkeypatch):
    [(_, data)] = islice(real_tables(real_data / "tables"), 1, 2)
    monkeypatch.setattr(gene_limit, "FEWEST_RESIDUES", 0)
    assert "genes with few or no" in run_test(data).reason
