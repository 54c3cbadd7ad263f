"""The joint score's scale."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.stats import norm, rankdata

from benchmarks.joint_score import JOINT, MEMBERS, PLAIN_MEAN, cohorts, held_out
from vepcal_assets.stats.joint import JointScale, Member, fit_joint

RANDOM = np.random.default_rng(0)
TRUTH, GENES = RANDOM.normal(size=5000), RANDOM.integers(0, 100, 5000)
SCORES = {
    "a": (1 / (1 + np.exp(-2 * TRUTH - RANDOM.normal(size=5000)))).round(3),
    "b": np.exp(TRUTH + RANDOM.normal(size=5000) / 2),
}
HIGH = dict.fromkeys(SCORES, "high")
SCALE = fit_joint(SCORES, HIGH, GENES)


def test_it_is_the_weighted_mean_of_scipys_normal_scores():
    normal = np.array([norm.ppf((rankdata(scores) - 0.5) / 5000) for scores in SCORES.values()])
    weights = [member.weight for member in SCALE.members]
    assert weights == pytest.approx([0.5, 0.5], abs=0.01)
    assert np.quantile(np.abs(SCALE.score(SCORES) - weights @ normal), 0.99) < 0.03


def test_a_stored_scale_is_small_and_gives_each_variant_the_same_score_alone():
    text = json.dumps(asdict(SCALE))
    stored = TypeAdapter(JointScale).validate_json(text)
    assert stored == SCALE
    assert len(text) < 2000
    alone = [stored.score({name: [own[row]] for name, own in SCORES.items()}).item() for row in range(300)]
    assert alone == SCALE.score(SCORES)[:300].tolist()


def test_the_order_of_rows_and_members_does_not_matter():
    order = np.random.default_rng(1).permutation(5000)
    shuffled = {name: scores[order] for name, scores in SCORES.items()}
    assert fit_joint(shuffled, {"b": "high", "a": "high"}, [f"G{gene}" for gene in GENES[order]]) == SCALE


def test_a_member_whose_low_scores_are_damaging_is_turned_round():
    mirrored = SCORES | {"a": -SCORES["a"]}
    scale = fit_joint(mirrored, HIGH | {"a": "low"}, GENES)
    assert scale.score(mirrored) == pytest.approx(SCALE.score(SCORES), abs=1e-9)


def test_a_more_damaging_score_never_lowers_it_and_one_beyond_those_seen_adds_nothing():
    joint = SCALE.score({"a": np.full(2001, 0.5), "b": np.linspace(-100, 100, 2001)})
    assert (np.diff(joint) >= 0).all()
    assert joint[-1] == SCALE.score({"a": [0.5], "b": [SCORES["b"].max()]})


@pytest.mark.parametrize("other", [SCORES["b"], np.ones(5000)], ids=["varied", "constant"])
def test_a_variant_that_lacks_a_member_has_no_score_and_no_part_in_the_scale(other):
    scores = SCORES | {"b": np.where(TRUTH > 1, np.nan, other)}
    scale = fit_joint(scores, HIGH)
    assert (np.isnan(scale.score(scores)) == (TRUTH > 1)).all()
    assert scale == fit_joint({name: own[TRUTH <= 1] for name, own in scores.items()}, HIGH)


def test_a_member_that_mostly_follows_the_gene_weighs_less():
    scores = SCORES | {"b": TRUTH + 3 * np.random.default_rng(1).normal(size=100)[GENES]}
    assert fit_joint(scores, HIGH, GENES).members[1].weight < 0.3
    for uninformative in (None, np.arange(5000)):
        assert fit_joint(scores, HIGH, uninformative).members[1].weight == pytest.approx(0.5, abs=0.01)


def test_what_cannot_make_a_scale_is_refused():
    with pytest.raises(ValueError, match="at least two members"):
        fit_joint(SCORES, {"a": "high"})
    with pytest.raises(ValueError, match="No variant has a score from each of a, b"):
        fit_joint({"a": [0.1, None], "b": [None, 0.2]}, HIGH)
    with pytest.raises(ValueError, match="ascending scores"):
        Member("a", 0.5, (0.2, 0.1), (-1, 1))
    with pytest.raises(ValueError, match="finite"):
        Member("a", np.nan, (0.1, 0.2), (-1, 1))


def test_on_real_tables_it_beats_its_best_member_by_four_percent(real_data):
    for table, scores, shared in cohorts(real_data / "tables"):
        del scores[PLAIN_MEAN]
        found = held_out(scores, shared, seeds=1)
        assert found["gene"][JOINT] < 0.96 * found["gene"][MEMBERS[table]].min()
        assert found["contradicted bands"][JOINT] == 0
