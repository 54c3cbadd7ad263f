"""Whether thresholds and performance carry over to this release, to each gene and to new variants."""

from collections.abc import Mapping

import pandas as pd

from vepcal_assets.checks.check import Verdict, counted
from vepcal_assets.checks.standing import CONTRADICTED, HOLDS, THRESHOLDS
from vepcal_assets.stats.intervals import Z_95


def published_bands_hold(standings: pd.DataFrame) -> Verdict:
    """No test contradicts a band of the published thresholds.

    A contradicted level is worth fewer points on those variants than it is given. Review it before you apply
    it, and see whether this release's own thresholds stand better.
    """
    return _bands_hold(standings, "published")


def lab_bands_hold(standings: pd.DataFrame) -> Verdict:
    """No test contradicts a band of the lab's own table.

    A contradicted level is worth fewer points on those variants than your table gives it. Compare it with
    this release's threshold.
    """
    return _bands_hold(standings, "lab", "lab, by gene")


def bands_hold_on_unseen_variants(standings: pd.DataFrame, not_assessed: str) -> Verdict:
    """No band of a release is contradicted on variants that did not set its threshold.

    A contradicted or untested level may be worth less on your patients' variants than it is given. Review it
    before you apply it. The report's conclusion says which thresholds stand best.
    """
    verdict = _bands_hold(standings, "this release", "this release, by gene", "previous release")
    if not_assessed and verdict.offending.empty:
        summary = f"The thresholds are not validated. {not_assessed}"
        return Verdict(False, summary, "not assessed", "at most 0")
    return verdict


def _bands_hold(standings: pd.DataFrame, *whose: str) -> Verdict:
    bands = standings[standings["thresholds"].isin(whose)]
    if not bands["variants"].any():
        return Verdict.not_assessed("no band has variants to test it on", "at most 0")
    short = bands[bands["standing"] == CONTRADICTED]
    named = bands[bands["thresholds"].isin(short["thresholds"])] if len(short) else bands
    summary = " ".join(_tally(str(name), rows) for name, rows in named.groupby("thresholds", sort=False))
    return Verdict.of_rows(short, summary)


def _tally(whose: str, bands: pd.DataFrame) -> str:
    start = f"Of {counted(len(bands), 'band')} of {THRESHOLDS[whose]}"
    short = bands[bands["standing"] == CONTRADICTED]
    if short.empty:
        holding = (bands["standing"] == HOLDS).sum()
        return (
            f"{start}, none is contradicted, and {holding} {'is' if holding == 1 else 'are'} shown to hold."
        )
    by_test = [
        f"on {test}, "
        + ", ".join(
            f"{row['points']:+} ({counted(row['variants'], 'variant')})" for _, row in rows.iterrows()
        )
        for test, rows in short.groupby("tested_on", sort=False)
    ]
    return f"{start}, {len(short)} {'is' if len(short) == 1 else 'are'} contradicted: {'; '.join(by_test)}."


def damaging_scores_are_pathogenic(performance: pd.DataFrame, directions: Mapping[str, str]) -> Verdict:
    """No predictor's AUROC interval lies wholly below 0.5.

    The scores rank benign variants as the more damaging, so every figure would be upside down. Correct the
    predictor's `damaging`, its column, or the labels.
    """
    n_pathogenic, n_benign = performance["n_pathogenic"], performance["n_benign"]
    # A perfect reversal has no interval, so it gets the width that chance alone gives (Mann and Whitney).
    by_chance = Z_95 * ((n_pathogenic + n_benign + 1) / (12 * n_pathogenic * n_benign)) ** 0.5
    rows = performance[performance["auroc_high"].fillna(performance["auroc"] + by_chance) < 0.5]
    named = [
        f'{name} has an AUROC of {auroc:.3f} with damaging = "{directions[name]}"'
        for name, auroc in zip(rows["predictor"], rows["auroc"], strict=True)
    ]
    summary = "No predictor scores benign variants as the more damaging."
    if named:
        summary = (
            f"Benign variants score as the more damaging: {'; '.join(named)}. Either damaging is the wrong "
            "way round for that column, or the pathogenic and benign labels are swapped."
        )
    return Verdict.of_rows(rows[["predictor", "auroc", "auroc_low", "auroc_high"]], summary)


def performance_holds_on_new_variants(strata: pd.DataFrame) -> Verdict:
    """No predictor does clearly worse on variants that had no label in the earlier release.

    The overall figures flatter the predictor, through memorizing or because new variants are harder. Trust
    the figures for new variants.
    """
    rows = strata.loc[
        strata["split"] == "earlier release", ["predictor", "group", "auroc", "auroc_low", "auroc_high"]
    ]
    known = rows[rows["group"] == "labelled"].drop(columns="group")
    # Variants that were uncertain are harder for any predictor, so only absent ones point to memorizing.
    pairs = known.merge(
        rows[rows["group"] == "absent"].drop(columns="group"), on="predictor", suffixes=("_then", "_new")
    )
    # A perfect AUROC has no interval, and is just what memorizing gives.
    lowest_then = pairs["auroc_low_then"].fillna(pairs["auroc_then"].where(pairs["auroc_then"] == 1))
    if (lowest_then.isna() | pairs["auroc_high_new"].isna()).all():
        return Verdict.not_assessed("there are too few labelled or absent variants", "at most 0")
    worse = pairs[pairs["auroc_high_new"] < lowest_then]
    names = ", ".join(worse["predictor"]) or "no predictor"
    summary = f"The AUROC is clearly lower on new variants for {names}."
    return Verdict.of_rows(worse, summary)
