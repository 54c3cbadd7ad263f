import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from benchmarks.gene_thresholds import real_tables
from vepcal_assets.stats.discrimination import paired_differences
from vepcal_assets.stats.inputs import sign
from vepcal_assets.stats.ranking import ranking

SIZE = 6000
LABELS = np.arange(SIZE) % 3 == 0
EASY = np.arange(SIZE) < SIZE // 3


def predictor(skill, seed, scored=True):
    noise = np.random.default_rng(seed).normal(size=SIZE)
    return np.where(scored, noise + skill * LABELS * np.where(EASY, 2, 1), np.nan)


def ranked(**scores):
    sizes = [
        (name, *((~np.isnan(s) & rows).sum() for rows in (LABELS, ~LABELS))) for name, s in scores.items()
    ]
    table = pd.DataFrame(sizes, columns=["predictor", "n_pathogenic", "n_benign"])
    return ranking(table, paired_differences(scores, LABELS, None)).set_index("predictor")


def test_on_the_same_variants_the_order_and_gaps_are_the_aurocs():
    scores = {"weak": predictor(0.5, 0), "strong": predictor(1.5, 1), "middling": predictor(1, 2)}
    table = ranked(**scores)
    assert table["rank"].to_dict() == {"strong": 1, "middling": 2, "weak": 3}
    assert table["standing"].tolist() == ["best", "behind", "behind"]
    aurocs = np.array([roc_auc_score(LABELS, scores[name]) for name in table.index])
    for column in ("rating", "difference"):
        assert table[column].tolist() == pytest.approx(aurocs - aurocs[0])
    assert (table["adjusted_low"] < table["difference"]).iloc[1:].all()
    assert (table["difference"] < table["adjusted_high"]).iloc[1:].all()


def test_scoring_only_easy_variants_gains_nothing():
    picky, full = predictor(1.2, 0, EASY), predictor(1.5, 1)
    assert roc_auc_score(LABELS[EASY], picky[EASY]) > roc_auc_score(LABELS, full)
    assert ranked(picky=picky, full=full)["standing"].to_dict() == {"full": "best", "picky": "behind"}


@pytest.mark.parametrize("scored", [0, 2, 90])
def test_a_predictor_with_little_coverage_is_unranked_and_moves_no_other(scored):
    others = {"a": predictor(1, 0), "b": predictor(1.1, 1, ~EASY), "c": predictor(0.8, 2)}
    table = ranked(sparse=predictor(3, 3, np.arange(SIZE) < scored), **others)
    assert table.iloc[-1][["rank", "standing"]].tolist() == [None, "unranked"]
    pd.testing.assert_series_equal(table["rating"].iloc[:-1], ranked(**others)["rating"])


def test_an_unranked_predictor_widens_no_interval():
    others = {"a": predictor(1, 0), "b": predictor(1.1, 1), "c": predictor(0.8, 2)}
    scores = others | {"sparse": predictor(3, 3, np.arange(SIZE) < 90)}
    pd.testing.assert_frame_equal(ranked(**scores).iloc[:-1], ranked(**others))
    pairs = paired_differences(scores, LABELS, None).query("second != 'sparse'").reset_index(drop=True)
    pd.testing.assert_frame_equal(pairs, paired_differences(others, LABELS, None))


@pytest.mark.parametrize(("equals", "comparisons"), [(1, 5), (2, 9), (6, 15)])
def test_the_intervals_allow_for_the_pairs_with_a_predictor_that_may_be_the_best(equals, comparisons):
    scores = {f"p{seed}": predictor(1 if seed < equals else 0.5, seed) for seed in range(6)}
    best, second = ranked(**scores).head(2).itertuples()
    [pair] = paired_differences(
        {row.Index: scores[row.Index] for row in (best, second)}, LABELS, None
    ).itertuples()
    widening = (second.adjusted_high - second.difference) / (pair.difference_high - pair.difference)
    assert widening == pytest.approx(norm.isf(0.025 / comparisons) / norm.isf(0.025), rel=1e-3)


def test_only_a_narrow_interval_is_a_tie():
    one, other = predictor(1, 0), predictor(1, 1)
    assert ranked(a=one, b=other)["standing"].tolist() == ["best", "cannot tell"]
    assert ranked(a=one, b=one + predictor(0, 1) / 50)["standing"].tolist() == ["best", "tied"]
    assert ranked(a=1.0 * LABELS, b=2.0 * LABELS)["standing"].tolist() == ["best", "cannot tell"]


def test_clingens_table_tells_revel_from_gerp_although_ttn_dominates(real_data):
    tables = {name: data for name, data in real_tables(real_data / "tables") if "2019" in name}
    scores = {name[:4]: sign(data["damaging"]) * data["scores"] for name, data in tables.items()}
    data = tables["REVEL_score, ClinVar 2019"]
    pairs = paired_differences(scores, data["labels"], pd.factorize(data["genes"])[0])
    pair = pairs.set_index(["first", "second"]).loc["REVE", "GERP"]
    assert len(pairs) == 78
    assert pair["adjusted_low"] > 0
    # Resampling the genes gives 0.15 to 0.25.
    assert 0.1 < pair["difference_low"] < 0.15 < 0.25 < pair["difference_high"] < 0.3


def test_equals_are_not_told_apart_however_many_there_are():
    table = ranked(**{f"p{seed}": predictor(1, seed) for seed in range(20)})
    assert table["standing"].tolist() == ["best"] + ["cannot tell"] * 19


def test_a_copy_ties_and_one_predictor_is_the_best():
    assert ranked(a=predictor(1, 0), b=predictor(1, 0))["standing"].tolist() == ["best", "tied"]
    assert ranked(a=predictor(1, 0))["standing"].tolist() == ["best"]


def test_one_class_ranks_nothing():
    assert set(ranked(a=predictor(1, 0, LABELS), b=predictor(1, 1, LABELS))["standing"]) == {"unranked"}
