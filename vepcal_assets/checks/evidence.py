"""Whether thresholds and performance carry over to this release, to each gene and to new variants."""

from collections.abc import Mapping

import pandas as pd

from vepcal_assets.checks.check import Verdict
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.stats.intervals import Z_95
from vepcal_assets.stats.points import EVIDENCE
from vepcal_assets.stats.rounding import ratio_text

MOST_WITH_FIGURES = 4  # bands in one summary; more are only named
_WHOLE_COHORT = ("held-out genes", "held-out variants")
_SCHEMES = {
    **{scheme: scheme for scheme in _WHOLE_COHORT},
    "since earlier release": "the variants labelled since the earlier release",
    "since previous release": "the variants labelled since the previous release",
}
_WHOSE = {
    "this release": "vepcal's",
    "this release, by gene": "vepcal's gene",
    "previous release": "that release's",
    "published": "the published",
    "lab": "the lab's",
    "lab, by gene": "the lab's",
}


def published_bands_hold(published: pd.DataFrame, predictor: Predictor) -> Verdict:
    """No published level's likelihood ratio is shown to fall short, in its band or at its threshold.

    On these variants the level is worth fewer points than it is given. Review it before you apply it.
    """
    return _given_bands_hold(published, predictor.published[0].source)


def lab_bands_hold(lab: pd.DataFrame) -> Verdict:
    """No level of the lab's own table is shown to fall short, in its band or at its threshold.

    On these variants the level is worth fewer points than your table gives it. Compare it with this
    release's threshold.
    """
    return _given_bands_hold(lab, "the lab's table")


def _given_bands_hold(bands: pd.DataFrame, source: str) -> Verdict:
    if bands["likelihood_ratio"].isna().all():
        return Verdict.not_assessed("no band has eligible variants to compare", "at most 0")
    short = bands[(bands[["verdict", "edge_verdict"]] == "contradicted").any(axis=1)]
    if short.empty:
        return Verdict.of_rows(short, f"The data contradict no band of {source}; {_tally(bands)}.")
    named = _shortfalls(short, figures=len(short) <= MOST_WITH_FIGURES)
    return Verdict.of_rows(_for_reading(short), f"The data contradict {source}: {named}.")


def bands_hold_on_unseen_variants(bands: pd.DataFrame, not_assessed: str) -> Verdict:
    """No band is contradicted on variants that did not set its threshold.

    A contradicted level may be worth less on your patients' variants than it is given, so review it before
    you apply it. With too little data, the thresholds are not validated: add variants, or use published ones.
    """
    # The evidence asset's checks judge these on the same variants.
    repeats = bands["scheme"].isin(_WHOLE_COHORT)
    bands = bands[~(repeats & bands["thresholds"].isin(["published", "lab"]))]
    short = bands[bands["verdict"] == "contradicted"]
    if len(short):
        sentences = [
            f"{_tested_on(str(scheme), capital=True)} contradict {_WHOSE[str(whose)]} thresholds: "
            f"{_shortfalls(rows, figures=len(short) <= MOST_WITH_FIGURES)}."
            for (scheme, whose), rows in short.groupby(["scheme", "thresholds"], sort=False)
        ]
        return Verdict.of_rows(_for_reading(short), " ".join(sentences))
    if not_assessed:
        summary = f"The thresholds are not validated. {not_assessed}"
        return Verdict(False, summary, "not assessed", "at most 0")
    undecided = [
        f" There is too little data in {_tested_on(str(scheme))} to decide any."
        for scheme, verdicts in bands.groupby("scheme", sort=False)["verdict"]
        if (verdicts == "inconclusive").all()
    ]
    return Verdict.of_rows(short, f"Unseen variants contradict no band; {_tally(bands)}.{''.join(undecided)}")


def _tested_on(scheme: str, *, capital: bool = False) -> str:
    phrase = _SCHEMES.get(scheme) or f"the labels of [truth.{scheme.removeprefix('independent: ')}]"
    return phrase[0].upper() + phrase[1:] if capital else phrase


def _tally(bands: pd.DataFrame) -> str:
    holding = int((bands["verdict"] == "holds").sum())
    return f"of {len(bands)}, {holding} shown to hold and {len(bands) - holding} inconclusive"


def _shortfalls(bands: pd.DataFrame, *, figures: bool) -> str:
    """Names each contradicted level, with or without the figures that contradict it."""
    named = []
    for band in bands.to_dict("records"):
        name, ratio = f"{EVIDENCE[band['points']]} ({band['points']:+})", band["likelihood_ratio"]
        if isinstance(band.get("gene"), str):
            name += f" in {band['gene']!r}"
        if isinstance(band.get("driven_by"), str):
            name += f" (driven by {band['driven_by']})"
        if band["verdict"] != "contradicted":
            name, ratio = f"{name} at its threshold", band["edge_ratio"]
        found = ratio_text(ratio)
        needed = f"{'at least' if band['points'] > 0 else 'at most'} {ratio_text(band['required_ratio'])}"
        named.append(f"{name}, whose ratio is {found} and must be {needed}" if figures else name)
    return ("; " if figures else ", ").join(named)


def _for_reading(bands: pd.DataFrame) -> pd.DataFrame:
    """The columns that name a band, then its verdicts, then their grounds."""
    first = [
        name
        for name in ("scheme", "thresholds", "gene", "points", "verdict", "edge_verdict")
        if name in bands
    ]
    return bands[[*first, *bands.columns.drop(first)]]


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
