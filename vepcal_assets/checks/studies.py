"""The three studies' findings. Data may rightly contradict one, so a failure only warns."""

import math

import pandas as pd

from vepcal_assets.checks.check import Verdict, counted, listed
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.stats.calibration import end_to_end_ratio, occupied
from vepcal_assets.stats.inputs import sign

_ONE_BIN = "fewer than two bins hold variants"
_TOO_FEW = "a class has too few distinct scores"


def _neighbours(bins: pd.DataFrame, predictor: Predictor) -> pd.DataFrame:
    """Each occupied bin beside the less damaging one before it."""
    rows = occupied(bins, predictor.damaging)[["low", "high", "fraction", "ci_low", "ci_high"]]
    return rows.join(rows.drop(columns=["low", "high"]).shift().add_prefix("previous_")).iloc[1:]


def _in_bins(rows: pd.DataFrame) -> str:
    names = (f"{low:.4g} to {high:.4g}" for low, high in zip(rows["low"], rows["high"], strict=True))
    return counted(len(rows), "bin") + listed(names, most=10)


def _above(value: float, bound: float, what: str, why_not: str, rows: pd.DataFrame) -> Verdict:
    required = f"above {bound:g}"
    if math.isnan(value):
        return Verdict.not_assessed(why_not, required)
    passed = bool(value > bound)
    shown = "unbounded" if math.isinf(value) else f"{value:z.4g}"
    summary = f"{what} is {shown}, which is {'' if passed else 'not '}{required}."
    return Verdict(
        passed, summary, value if math.isfinite(value) else shown, required, rows[: 0 if passed else None]
    )


def _mean_gap(subsets: pd.DataFrame, predictor: Predictor, bound: float) -> Verdict:
    means = subsets.set_index("subset")["mean"]
    gap = sign(predictor.damaging) * (means["pathogenic"] - means["benign"])
    what = "The gap between the class means, in the damaging direction,"
    return _above(gap, bound, what, "a class has no score", subsets[["subset", "n", "mean"]].iloc[1:])


def no_fall_beyond_chance(bins: pd.DataFrame, predictor: Predictor, *, max_clear_falls: float) -> Verdict:
    """No bin's interval lies wholly below that of the less damaging bin before it.

    In the named bins a more damaging score means less risk, and chance does not explain it. Do not rely on
    scores there until you know why.
    """
    pairs = _neighbours(bins, predictor)
    if pairs.empty:
        return Verdict.not_assessed(_ONE_BIN, f"at most {max_clear_falls:g}")
    falls = pairs[pairs["ci_high"] < pairs["previous_ci_low"]]
    summary = f"The pathogenic fraction falls beyond chance in {_in_bins(falls)}."
    return Verdict.of_rows(falls, summary, allowed=max_clear_falls)


def fractions_never_fall(bins: pd.DataFrame, predictor: Predictor, *, max_falls: float) -> Verdict:
    """The pathogenic fraction does not drop from one occupied bin to the next more damaging one.

    A more damaging score is not always worse; in sparse bins this is often chance. Look at the calibration
    table before you rely on scores in the named bins.
    """
    pairs = _neighbours(bins, predictor)
    if pairs.empty:
        return Verdict.not_assessed(_ONE_BIN, f"at most {max_falls:g}")
    falls = pairs[pairs["fraction"] < pairs["previous_fraction"]]
    return Verdict.of_rows(falls, f"The fraction falls in {_in_bins(falls)}.", allowed=max_falls)


def intervals_are_separated(bins: pd.DataFrame, predictor: Predictor, *, max_overlaps: float) -> Verdict:
    """The intervals of neighbouring occupied bins do not overlap.

    The named bins cannot be told apart, which is usual under some 50,000 variants. Do not read meaning into
    the gap between them.
    """
    pairs = _neighbours(bins, predictor)
    if pairs.empty:
        return Verdict.not_assessed(_ONE_BIN, f"at most {max_overlaps:g}")
    overlaps = pairs[
        (pairs["ci_low"] <= pairs["previous_ci_high"]) & (pairs["ci_high"] >= pairs["previous_ci_low"])
    ]
    summary = f"The interval overlaps that of the bin before in {_in_bins(overlaps)}."
    return Verdict.of_rows(overlaps, summary, allowed=max_overlaps)


def end_to_end_ratio_is_large(bins: pd.DataFrame, predictor: Predictor, *, min_ratio: float) -> Verdict:
    """The most damaging bin's fraction is many times the least damaging bin's.

    The ratio is under the bound that its study, or your settings, gave. It shrinks as the cohort's pathogenic
    share grows, and the thresholds do not rest on it. Quote likelihood ratios instead.
    """
    rows = occupied(bins, predictor.damaging)[["low", "high", "n_pathogenic", "n_benign", "fraction"]]
    why_not = _ONE_BIN if len(rows) < 2 else "neither end bin has a pathogenic variant"
    ends = pd.concat([rows.head(1), rows.tail(1)])
    return _above(
        end_to_end_ratio(bins, predictor.damaging), min_ratio, "The end-to-end ratio", why_not, ends
    )


def bimodality_is_high(subsets: pd.DataFrame, *, min_bimodality: float) -> Verdict:
    """Sarle's coefficient is high for the combined, the pathogenic and the benign scores.

    The scores are less polarized than their study, or your settings, expect. The thresholds do not rest on
    this. Look at the histogram before you quote that finding.
    """
    coefficients = subsets["bimodality_coefficient"]
    low = subsets.loc[coefficients <= min_bimodality, ["subset", "n", "bimodality_coefficient", "dip_p"]]
    what = "The lowest bimodality coefficient"
    return _above(coefficients.min(skipna=False), min_bimodality, what, _TOO_FEW, low)


def pathogenic_mean_is_more_damaging(subsets: pd.DataFrame, predictor: Predictor) -> Verdict:
    """The pathogenic scores' mean lies on the damaging side of the benign scores'.

    The predictor's direction or the labels are probably reversed. Check both.
    """
    return _mean_gap(subsets, predictor, 0)


def mean_gap_is_wide(subsets: pd.DataFrame, predictor: Predictor, *, min_mean_gap: float) -> Verdict:
    """The class means are far apart.

    The classes lie closer than their study, or your settings, expect. The thresholds do not rest on this.
    Look at the histogram before you quote that finding.
    """
    return _mean_gap(subsets, predictor, min_mean_gap)


def benign_has_several_modes(
    subsets: pd.DataFrame, modes: pd.DataFrame, *, min_benign_modes: float
) -> Verdict:
    """The benign histogram has several peaks, not counting its end bins.

    The slight second peak that the study found is absent. The thresholds do not rest on this. Do not quote
    that finding for this cohort.
    """
    required = f"at least {min_benign_modes:g}"
    if not subsets.set_index("subset")["sd"]["benign"] > 0:
        return Verdict.not_assessed(_TOO_FEW, required)
    peaks = modes[modes["subset"] == "benign"]
    count = int((~peaks["end_bin"]).sum())
    passed = count >= min_benign_modes
    summary = f"The benign histogram has {counted(count, 'interior mode')}."
    return Verdict(passed, summary, count, required, peaks[: 0 if passed else None])


def pathogenic_skew_is_negative(
    subsets: pd.DataFrame, predictor: Predictor, *, max_pathogenic_skewness: float
) -> Verdict:
    """Pathogenic scores pile up at the damaging end, with a tail towards the other.

    Pathogenic scores do not pile up at the damaging end. Check that the labels and the score are the ones
    that you meant.
    """
    row = subsets.loc[subsets["subset"] == "pathogenic", ["subset", "n", "mean", "skewness"]]
    skewness = sign(predictor.damaging) * row["skewness"].item()
    required = f"below {max_pathogenic_skewness:g}"
    if math.isnan(skewness):
        return Verdict.not_assessed(_TOO_FEW, required)
    passed = skewness < max_pathogenic_skewness
    summary = f"The pathogenic skewness, in the damaging direction, is {skewness:.4g}."
    return Verdict(passed, summary, skewness, required, row[: 0 if passed else None])
