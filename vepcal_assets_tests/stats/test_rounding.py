import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.stats.points import LEVELS, evidence_points
from vepcal_assets.stats.rounding import as_shown, score_decimals, threshold_text


@given(
    st.floats(-1e6, 1e6, allow_subnormal=False), st.sampled_from([1, -1]), st.sampled_from(["high", "low"])
)
def test_a_rounded_threshold_is_close_and_never_more_lenient(exact, points, damaging):
    shown = float(threshold_text(exact, points, damaging))
    assert shown >= exact if (points > 0) == (damaging == "high") else shown <= exact
    assert shown == pytest.approx(exact, rel=1e-4)
    assert float(threshold_text(shown, points, damaging)) == shown


@pytest.mark.parametrize("damaging", ["high", "low"])
@pytest.mark.parametrize("decimals", [0, 2, 3])
def test_shown_thresholds_grade_the_scores_the_same(decimals, damaging):
    random = np.random.default_rng(decimals)
    finer = np.arange(-3000, 3000) / 10 ** (decimals + 2)
    scores = finer.round(decimals)
    for _ in range(20):
        cuts = np.sort(random.choice(finer, len(LEVELS), replace=False))
        exact = dict(zip(sorted(LEVELS, reverse=damaging == "low"), cuts.tolist(), strict=True))
        shown = as_shown(exact, damaging, score_decimals(scores, None))
        assert [round(cut, decimals) for cut in {*shown.values()}] == list({*shown.values()})
        assert len({*shown.values()}) == len(shown)
        before, after = (evidence_points(scores, one, damaging=damaging) for one in (exact, shown))
        assert before.tolist() == after.tolist()
        before, after = (evidence_points(finer, one, damaging=damaging) for one in (exact, shown))
        assert (abs(after) <= abs(before)).all()


def test_the_decimals_are_the_published_ones_unless_the_scores_have_more():
    found = [score_decimals(np.array([score]), 2) for score in (0.5, 0.021, 0.0631121)]
    assert found == [2, 3, None]
