"""Gene thresholds in simulated cohorts, whose true shifts and ratios are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.gene_thresholds import SEPARATION, run_test, simulated, true_ratios
from vepcal_assets.stats import evidence_thresholds, gene_thresholds
from vepcal_assets.stats.gene_calibration import THRESHOLD_COLUMNS
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.gene_residues import Residues
from vepcal_assets.stats.gene_shifts import centred_scores, fit_shifts
from vepcal_assets.stats.points import evidence_points, required_ratio

CUTS = list(THRESHOLD_COLUMNS.values())
DATA, SHIFTS = simulated(12_000, 150, effect=0.7)


def fitted(data=DATA, **changes):
    return gene_thresholds(**data | changes, replicates=200)


@pytest.fixture(scope="module")
def found():
    return fitted()


def test_known_shifts_are_recovered_and_covered(found):
    table = found.table
    truth = SHIFTS[table["gene"]]
    large = table["n_pathogenic"] + table["n_benign"] >= 50
    assert np.corrcoef(table["shift"][large], truth[large])[0, 1] > 0.95
    # The normal scale is a stretched copy of the simulated one.
    expected = np.polyval(np.polyfit(truth[large], table["shift"][large], 1), truth)
    assert ((table["shift_low"] <= expected) & (expected <= table["shift_high"])).mean() > 0.88
    assert (truth[table["scores_sit"] == "higher"] > 0).mean() > 0.95
    assert (truth[table["scores_sit"] == "lower"] < 0).mean() > 0.95
    assert set(table["scores_sit"][large & (truth > 0.7)]) == {"higher"}
    assert set(table["pp3"][large & (truth > 0.7)]) == {"stricter"}
    assert set(table["bp4"][large & (truth > 0.7)]) == {"more lenient"}
    assert set(table["bp4"][large & (truth < -0.7)]) == {"stricter"}


@pytest.mark.parametrize("level", [1, 2, 3, -1, -2])
def test_a_score_at_its_genes_threshold_is_worth_about_that_level(found, level):
    table = found.table.query("n_pathogenic + n_benign >= 50").dropna(subset=THRESHOLD_COLUMNS[level])
    truth = SHIFTS[table["gene"]]
    own, overall = (
        np.log(true_ratios(cut, truth)) / np.log(required_ratio(1))
        for cut in (table[THRESHOLD_COLUMNS[level]], found.genome_wide[level])
    )
    assert abs(level) <= abs(own.mean()) < abs(level) + 1
    assert own.std() < overall.std() / 3


def test_a_gene_whose_classes_do_not_separate_gets_little_evidence():
    random, size = np.random.default_rng(1), 600
    extra = {
        "scores": 1 / (1 + np.exp(-random.normal(size=size) * SEPARATION / 2)),
        "labels": random.random(size) < 0.5,
        "genes": np.full(size, 999),
        "sites": np.arange(size),
    }
    found = fitted({name: np.append(DATA[name], extra[name]) for name in DATA})
    overall = evidence_points(extra["scores"], found.genome_wide, damaging="high")
    assert np.count_nonzero(found.points(extra["scores"], extra["genes"])) < np.count_nonzero(overall) / 4


@pytest.mark.parametrize("uneven", [False, True], ids=["genes alike", "only the pathogenic share differs"])
def test_without_gene_effects_nothing_moves_and_nothing_is_gained(uneven):
    data, _ = simulated(12_000, 150, effect=0, uneven=uneven)
    found = fitted(data)
    overall = evidence_thresholds(data["scores"], data["labels"], replicates=200).thresholds
    expected = evidence_points(data["scores"], overall, damaging="high")
    assert (found.points(data["scores"], data["genes"]) == expected).all()
    assert set(found.table["scores_sit"]) == {"as usual"}
    assert set(found.table["pp3"]) == set(found.table["bp4"]) == {"about the same"}
    test = run_test(data)
    assert (test.helps, test.gain) == (False, 0)
    assert "no better" in test.reason


def sharing_residues(correlation, seed):
    """No gene effects, and many variants at each residue of the large genes."""
    data, _ = simulated(6_000, 120, effect=0, seed=seed)
    random, sites = np.random.default_rng(seed), data["sites"] % 30
    own, shared = random.normal(size=6_000), random.normal(size=(120, 30))[data["genes"], sites]
    scores = SEPARATION * data["labels"] + np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared
    return gene_cohort(**data | {"scores": scores, "sites": sites})


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_shared_residues_do_not_pass_for_gene_effects(correlation):
    p_values = [fit_shifts(Residues(sharing_residues(correlation, seed)))[0].p_value for seed in range(60)]
    assert np.mean(np.less(p_values, 0.01)) <= 0.05
    assert 0.3 < np.median(p_values) < 0.7


def test_the_posterior_is_that_of_the_joint_normal_model():
    cohort = gene_cohort(**DATA | {"sites": None})
    model, shifts = fit_shifts(Residues(cohort))
    between = np.diag(model.between) + model.covariance * np.eye(2)[::-1]
    for gene in range(10):
        classes, ranks = cohort.labels[cohort.genes == gene].astype(int), cohort.ranks[cohort.genes == gene]
        design = np.eye(2)[classes]
        spread = design @ between @ design.T + np.diag(model.within[classes])
        gain = between @ design.T @ np.linalg.inv(spread)
        effects = gain @ (model.normal[ranks] - model.means[classes])
        assert shifts.shift[gene] == pytest.approx(effects.mean())
        assert shifts.error[gene] ** 2 == pytest.approx((between - gain @ design @ between).mean())


def test_a_residues_labels_and_scores_play_no_part_in_its_own_shift():
    cohort = gene_cohort(**DATA | {"sites": DATA["sites"] % 40})
    before = centred_scores(Residues(cohort))
    for residue in cohort.residues[::1500]:
        own = cohort.residues == residue
        relabelled = centred_scores(Residues(replace(cohort, labels=cohort.labels ^ own)))
        rescored = centred_scores(Residues(replace(cohort, ranks=np.where(own, 0, cohort.ranks))))
        assert relabelled.centred[own] == pytest.approx(before.centred[own], abs=1e-9)
        assert rescored.shift[own] == pytest.approx(before.shift[own], abs=1e-9)
        assert not np.allclose(rescored.shift[~own], before.shift[~own])


def test_points_follow_the_table_and_an_unknown_gene_gets_the_genome_wide_thresholds(found):
    scores = np.append(np.linspace(0, 1, 101), found.table[CUTS].head(5).stack().dropna())
    for row in found.table.head(5).to_dict("records"):
        own = {level: row[name] for level, name in THRESHOLD_COLUMNS.items() if not np.isnan(row[name])}
        expected = evidence_points(scores, own, damaging="high")
        assert (found.points(scores, np.full(len(scores), row["gene"])) == expected).all()
    for unknown in (5_000, -1, None):
        expected = evidence_points(scores, found.genome_wide, damaging="high")
        assert (found.points(scores, [unknown] * len(scores)) == expected).all()
    assert np.isnan(found.points([None, np.nan], [1, None])).all()
    assert found.points([], []).size == 0


def test_low_is_damaging_mirrors_everything(found):
    mirrored = fitted(scores=-DATA["scores"], damaging="low")
    pd.testing.assert_frame_equal(mirrored.table[CUTS], -found.table[CUTS])
    assert (mirrored.table["shift"] == -found.table["shift"]).all()
    assert ((mirrored.table["scores_sit"] == "lower") == (found.table["scores_sit"] == "higher")).all()
    assert (mirrored.table["pp3"] == found.table["pp3"]).all()
    assert (
        mirrored.points(-DATA["scores"], DATA["genes"]) == found.points(DATA["scores"], DATA["genes"])
    ).all()


def test_an_unbounded_scale_gives_the_same_points_where_the_genome_wide_thresholds_play_no_part(found):
    stretched = 1e4 * np.tan(3 * (DATA["scores"] - 0.5))
    points = fitted(scores=stretched).points(stretched, DATA["genes"])
    own = np.isin(DATA["genes"], found.table["gene"][gene_cohort(**DATA).residue_counts().min(axis=0) >= 3])
    assert own.mean() > 0.8
    assert (points == found.points(DATA["scores"], DATA["genes"]))[own].all()


@pytest.mark.parametrize("sites", [True, False], ids=["with sites", "without"])
def test_neither_the_rows_order_nor_the_genes_names_matter(sites):
    data = DATA | {"scores": DATA["scores"].round(2), "sites": DATA["sites"] if sites else None}
    order = np.random.default_rng(0).permutation(len(DATA["genes"]))
    shuffled = {name: None if column is None else column[order] for name, column in data.items()}
    symbols = np.array([f"G{gene}" for gene in data["genes"]])
    points = fitted(shuffled, genes=symbols[order]).points(data["scores"], np.char.lower(symbols))
    assert (points == fitted(data).points(data["scores"], data["genes"])).all()


@pytest.mark.parametrize("kind", ["object", "str", "category", "string[pyarrow]"])
def test_genes_in_any_container_with_gaps(kind):
    genes = pd.Series(["b", "A", None, " a", "", "B", np.nan], dtype=kind)
    table = gene_thresholds(pd.Series(np.arange(7.0)), [0, 1, 0, 1, 0, 1, 0], genes).table
    assert table["gene"].str.upper().tolist() == ["A", "B"]
    assert table[["n_pathogenic", "n_benign"]].to_numpy().tolist() == [[2, 0], [1, 1]]


@pytest.mark.parametrize("seed", range(24))
def test_any_cohort_gives_ordered_thresholds_among_its_scores(seed):
    random = np.random.default_rng(seed)
    size, n_genes = random.choice([0, 1, 30, 120, 600, 4_000]), random.choice([1, 2, 5, 60, 3_000])
    data, _ = simulated(size, n_genes, effect=1.5, seed=seed)
    data["scores"] = np.where(random.random(size) < 0.1, np.nan, data["scores"].round(seed % 3))
    data["genes"][random.random(size) < (1 if seed == 7 else 0.1)] = -1
    data["labels"] |= seed == 5
    found = fitted(data)
    for cuts in found.table[CUTS].to_numpy()[:, [9, 8, 7, 6, 5, 0, 1, 2, 3, 4]]:
        reached = cuts[~np.isnan(cuts)]
        assert (np.diff(reached) > 0).all()
        assert np.isin(reached, data["scores"]).all()
    assert np.isfinite(found.table[["shift", "shift_low", "shift_high"]]).all(axis=None)
    assert (np.isnan(found.points(data["scores"], data["genes"])) == np.isnan(data["scores"])).all()
    test = run_test(data)
    assert test.reason
    assert not test.helps or test.gain_low > 0


def test_one_gene_has_the_thresholds_of_its_cohort():
    data, _ = simulated(2_000, 1, effect=0, uneven=False)
    found = fitted(data)
    assert found.table["threshold_+1"].tolist() == [found.genome_wide[1]]
    assert "needs 2 genes" in run_test(data).reason


def test_bad_input_is_refused_by_name(found):
    with pytest.raises(ValueError, match="genes must be a list"):
        fitted(genes=DATA["genes"][1:])
    with pytest.raises(ValueError, match="sites must be a list"):
        fitted(sites=7)
    with pytest.raises(ValueError, match="same index"):
        found.points(pd.Series([0.1, 0.9]), pd.Series([1, 2], index=[1, 0]))
    with pytest.raises(ValueError, match="both symbols, or both codes"):
        found.points([0.5], ["BRCA1"])
