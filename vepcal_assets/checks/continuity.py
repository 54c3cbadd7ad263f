"""Whether this input carries on from the last release's: no older, and with nothing gone from it."""

import pandas as pd

from vepcal_assets.checks.check import Verdict, listed
from vepcal_assets.checks.cohort import quoted
from vepcal_assets.sources.raw import Manifest

MAX_DROP = 0.2
# The share of its variants that may vanish from each kind of part, and how many make a loss of it.
MAX_VANISHED = {"chromosome": 0.5, "gene": 0.5, "cohort": 0.05}
FEWEST_VANISHED = {"chromosome": 10, "gene": 20, "cohort": 20}

_NO_COMPARISON = "No earlier release has this source and these settings."


def _unless_accepted(fault: str, since: str, accepted: str | None) -> str:
    if accepted == since:
        return f"{fault}, which the settings accept."
    return (
        f"{fault}. Run again once the source is corrected. Only if you know the source to be right, "
        f'put accept_drop_from = "{since}" under [history] in the settings.'
    )


def clinvar_is_not_older(clinvar_dates: pd.DataFrame, *, accepted: str | None) -> Verdict:
    """ClinVar is no older than in the last release, unless the settings name another date or file.

    The mirror or the file has gone back in time, which would undo later classifications. Bring it up to
    date, or ask for that date with `release` under `[source]`.
    """
    if clinvar_dates.empty:
        return Verdict(True, _NO_COMPARISON, "no comparison", "no older")
    dates = clinvar_dates.iloc[0]
    before, now, since = str(dates["before"]), str(dates["now"]), dates["since"]
    if dates["now"] >= dates["before"]:
        return Verdict(True, f"ClinVar is no older than in release {since}.", now, f"{before} or later")
    fault = f"ClinVar went back from {before} in the last release to {now}"
    return Verdict(accepted == since, _unless_accepted(fault, since, accepted), now, f"{before} or later")


def _lost(vanished: pd.DataFrame) -> pd.DataFrame:
    is_many = vanished["vanished"] >= vanished["part"].map(FEWEST_VANISHED).astype(int)
    is_most = vanished["vanished"] > vanished["part"].map(MAX_VANISHED).astype(float) * vanished["before"]
    return vanished.loc[is_many & is_most, ["part", "name", "before", "vanished"]]


def _loss_in_words(lost: pd.DataFrame, manifest: Manifest) -> str:
    """Names the lost chromosomes, or failing that the lost genes, or failing that the count."""
    for part in ("chromosome", "gene"):
        if not (rows := lost[lost["part"] == part]).empty:
            names = (
                f"{part} {quoted(name, public=manifest.is_public)} ({gone:,} of {before:,})"
                for _, name, before, gone in rows.itertuples(index=False)
            )
            return f"The source has lost most of the last release's variants here{listed(names, most=3)}"
    gone, before = lost.iloc[0][["vanished", "before"]]
    return f"The source has lost {gone:,} of the last release's {before:,} variants, with no new label"


def nothing_vanished(vanished: pd.DataFrame, manifest: Manifest, *, accepted: str | None) -> Verdict:
    """The source still has each chromosome, each well-covered gene and 95% of the last release's variants.

    The input may be cut short or filtered. Tell whoever keeps it: the next run downloads a corrected
    ClinVar, even under the same name.
    """
    guarded, required = vanished[vanished["blocks"]], "at most 0"
    if guarded.empty:
        return Verdict(True, _NO_COMPARISON, "no comparison", required)
    lost, since = _lost(guarded), guarded["since"].iloc[0]
    if lost.empty:
        return Verdict(True, f"No part of release {since} is gone from the source.", 0, required)
    summary = _unless_accepted(_loss_in_words(lost, manifest), since, accepted)
    return Verdict(accepted == since, summary, len(lost), required, lost)


def _steep(shrinkage: pd.DataFrame) -> pd.DataFrame:
    steep = shrinkage["fall"] > MAX_DROP + 1e-12  # 1 - 80/100 must not count as more than 20%
    return shrinkage.loc[steep, ["measure", "before", "now", "fall"]]


def no_sudden_drop(shrinkage: pd.DataFrame, *, accepted: str | None) -> Verdict:
    """Neither the cohort nor a predictor's coverage fell by over 20% since the last release.

    The input may be cut short or filtered. Find the cause; if the fall is right, accept it as the message
    shows.
    """
    guarded, required = shrinkage[shrinkage["blocks"]], f"at most {MAX_DROP:g}"
    if guarded.empty:
        return Verdict(True, _NO_COMPARISON, "no comparison", required)
    worst = guarded.iloc[int(guarded["fall"].argmax())]
    steep, since = _steep(guarded), worst["since"]
    summary = f"Nothing fell by more than {MAX_DROP:.0%} since release {since}."
    if not steep.empty:
        fault = f"The {worst['measure']} fell by {worst['fall']:.0%} since the last release"
        summary = _unless_accepted(fault, since, accepted)
    return Verdict(steep.empty or accepted == since, summary, worst["fall"], required, steep)


def nothing_else_shrank(shrinkage: pd.DataFrame, vanished: pd.DataFrame, manifest: Manifest) -> Verdict:
    """Neither class fell by over 20%, and nothing fell or vanished with a change of input file.

    The new input may be cut short or filtered. Check that it is whole.
    """
    steep, lost = _steep(shrinkage[~shrinkage["blocks"]]), _lost(vanished[~vanished["blocks"]])
    if steep.empty and not lost.empty:
        return Verdict.of_rows(lost, f"{_loss_in_words(lost, manifest)}.")
    fallen = " and ".join(steep["measure"]) or "nothing else"
    return Verdict.of_rows(steep, f"Since the last release, {fallen} fell by more than {MAX_DROP:.0%}.")
