"""The limit on lenient gene thresholds."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.gene_thresholds import real_tables, simulated
from vepcal_assets.stats import gene_thresholds
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.gene_limit import limit_leniency
from vepcal_assets.stats.points import evidence_points, points_by_row

ASCENDING = [9, 8, 7, 6, 5, 0, 1, 2, 3, 4]  # the columns of LEVELS, from -8 to +8


def random_cuts(random, size):
    cuts = np.empty((size, 10))
    cuts[:, ASCENDING] = [np.sort(random.choice(30, 10, replace=False)) for _ in range(size)]
    return np.where(random.random(cuts.shape) < 0.3, np.nan, cuts)


@pytest.mark.parametrize("seed", range(10))
def test_a_side_with_under_three_residues_gets_the_weaker_grade_of_every_score(seed):
    random = np.random.default_rng(seed)
    cuts, residues = random_cuts(random, 101), random.integers(0, 5, (2, 100))
    found = limit_leniency(cuts[:-1], cuts[-1], pathogenic=residues[0], benign=residues[1])
    genes, scores = np.indices((100, 30))
    own, usual = points_by_row(scores, cuts, genes), points_by_row(scores, cuts, 0 * genes - 1)
    pp3 = np.where(residues[0, :, None] < 3, np.minimum(own, usual), own).clip(min=0)
    bp4 = np.where(residues[1, :, None] < 3, np.maximum(own, usual), own).clip(max=0)
    assert (points_by_row(scores, found.cuts, genes) == pp3 + bp4).all()
    assert (found.pp3 == (pp3 < own.clip(min=0)).any(axis=1)).all()
    assert (found.bp4 == (bp4 > own.clip(max=0)).any(axis=1)).all()
    for row in found.cuts[:, ASCENDING]:
        assert (np.diff(row[~np.isnan(row)]) > 0).all()


def test_residues_are_counted_once_for_each_class():
    data, _ = simulated(2_000, 40, effect=0)
    data |= {"sites": data["sites"] % 12, "genes": data["genes"] - 1}
    cohort = gene_cohort(**data)
    expected = pd.DataFrame(data).query("genes >= 0").groupby(["labels", "genes"])["sites"].nunique()
    assert (cohort.residue_counts() == expected.unstack(fill_value=0)[cohort.names]).all(axis=None)


@pytest.mark.parametrize(("residues", "limited"), [(2, True), (3, False)])
def test_many_labels_at_two_residues_are_not_enough(residues, limited):
    data, _ = simulated(4_000, 60, effect=0.9)
    low = {
        "scores": [0.01] * 30 + [0.3] * 12,
        "labels": [False] * 30 + [True] * 12,
        "genes": [999] * 42,
        "sites": [*range(30), *np.arange(12) % residues],
    }
    found = gene_thresholds(**{name: np.append(data[name], low[name]) for name in data}, replicates=100)
    gene = found.table.iloc[-1]
    assert gene["pp3_limited"] == limited
    assert (gene["threshold_+1"] >= found.genome_wide[1]) == limited


def test_palb2_and_tgfbi_in_clingens_table(real_data):
    data = dict(real_tables(real_data / "tables"))["REVEL_score, ClinVar 2019"]
    found = gene_thresholds(**data, replicates=200)
    scores = np.linspace(0, 1, 1001)
    usual = evidence_points(scores, found.genome_wide, damaging="high")
    assert (found.points(scores, ["PALB2"] * 1001) <= usual.clip(min=0)).all()
    assert (found.points(scores, ["TGFBI"] * 1001) >= usual.clip(max=0)).all()
