"""Whether the data that came in is fresh, understood and whole."""

import datetime
import json
from collections.abc import Callable

import pandas as pd

from vepcal_assets.checks.check import Verdict, counted, listed
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.sources.raw import Manifest


def quoted(text: str, *, public: bool) -> str:
    """Text for a message. Alerts blank what `repr` quotes, so public words get other quotes."""
    return json.dumps(text[:100], ensure_ascii=False) if public else repr(text)


def clinvar_is_recent(manifest: Manifest, today: datetime.date, *, max_age_days: int) -> Verdict:
    """The copy of ClinVar is recent, by the source's own metadata.

    Labels that changed since then are wrong here. Use the `clinvar` source's download, or check that your
    mirror is still updated.
    """
    required = f"at most {max_age_days} days"
    if manifest.clinvar_date is None:
        return Verdict.not_assessed("the source does not give its date", required)
    age = (today - manifest.clinvar_date).days
    summary = f"The copy of ClinVar dates from {manifest.clinvar_date}, {age:,} days ago."
    return Verdict(age <= max_age_days, summary, age, required)


def download_is_known_whole(manifest: Manifest) -> Verdict:
    """The service showed that its whole index answered, so the download lacks nothing.

    Variants may be missing with no sign of it. Use a server that allows `raw=true`, or the `clinvar` source.
    """
    found = f"the download of {manifest.records:,} variants"
    if not manifest.known_whole:
        because = f"the service does not say whether all of its shards answered, so {found} may be short"
        return Verdict.not_assessed(because, "all shards")
    return Verdict(True, f"Every shard was counted for {found}.", "all shards", "all shards")


def _commonest(unknown_terms: pd.DataFrame) -> str:
    ordered = unknown_terms.sort_values("records", ascending=False, kind="stable")
    terms = (
        f"the {term['field']} {quoted(term['value'], public=term['public'])} on "
        f"{counted(term['records'], 'record')}"
        for term in ordered.to_dict("records")
    )
    return listed(terms, most=3)


def terms_are_known(unknown_terms: pd.DataFrame) -> Verdict:
    """Every label, review status and consequence is one that vepcal knows.

    Records with an unknown label are left out, and an unknown status or consequence counts as missing.
    Correct the listed values, or upgrade vepcal.
    """
    count = counted(len(unknown_terms), "unknown or truncated value")
    summary = f"The source has {count}{_commonest(unknown_terms)}."
    return Verdict.of_rows(unknown_terms.drop(columns="public"), summary)


def few_labels_are_unknown(
    unknown_terms: pd.DataFrame, manifest: Manifest, *, max_unknown_share: float
) -> Verdict:
    """Unknown labels, whose records are left out, are too few to bias the cohort.

    Correct the labels, or name the right column. If the term is ClinVar's own, upgrade vepcal.
    """
    unknown = unknown_terms[unknown_terms["field"] == "label"]
    share = unknown["records"].sum() / max(manifest.records, 1)
    passed = bool(share <= max_unknown_share)
    summary = f"{share:.1%} of the labels in {manifest.origin} are unknown"
    if not passed:
        summary += _commonest(unknown)
        summary += "" if manifest.is_public else "; use ClinVar's terms, P/LP/B/LB or 0/1"
    offending = unknown.drop(columns="public")[: 0 if passed else None]
    return Verdict(passed, f"{summary}.", share, f"at most {max_unknown_share:g}", offending)


def few_repeats_disagree(funnel: pd.DataFrame, told_apart_by: str) -> Verdict:
    """Repeats seldom disagree on the label.

    The key probably does not identify a variant. Give the table alleles.
    """
    clashes = funnel["records"][funnel["outcome"] == "repeats_disagree"].sum()
    share = clashes / max(clashes + funnel["records"][~funnel["excluded"]].sum(), 1)
    summary = f"Told apart by {told_apart_by}, {share:.1%} of records disagree with a repeat."
    return Verdict(bool(share <= 0.01), summary, share, "at most 0.01")


def chosen_genes_are_found(genes_not_found: list[str]) -> Verdict:
    """Every gene of `cohort.genes` has a variant in the cohort.

    The release says nothing of these genes. Check each one's spelling and current symbol.
    """
    count = counted(len(genes_not_found), "chosen gene")
    summary = f"The cohort lacks {count}{listed(map(repr, genes_not_found))}."
    return Verdict.of_rows(pd.DataFrame({"gene": genes_not_found}), summary)


def curated_variants_are_used(curated: dict[str, int]) -> Verdict:
    """Most of the curated variants in the cohort have a score.

    The panel's labels hardly count. Check that its table is on the source's assembly and has missense
    variants, and give it the scores of those that the source lacks.
    """
    rows, kept, scored = curated["rows"], curated["kept"], curated["scored"]
    summary = f"Of {rows:,} curated rows, {kept:,} are in the cohort and {scored:,} of those have a score."
    return Verdict(scored > kept / 2, summary, scored, f"above {kept / 2:g}")


def training_list_matches(in_training_list: int) -> Verdict:
    """Some variant of the cohort is in the predictor's training list.

    Nothing was left out, so the figures may be flattered by training data. Check the list's assembly.
    """
    doubt = "" if in_training_list else "; it may be on another assembly, or number residues otherwise"
    summary = f"The training list matches {counted(in_training_list, 'variant')}{doubt}."
    return Verdict(in_training_list > 0, summary, in_training_list, "at least 1")


def coverage_is_high(
    shares_scored: dict[str, float | None],
    predictor: Predictor,
    explain_coverage: Callable[[], str],
    *,
    min_coverage: float,
) -> Verdict:
    """The predictor scores most variants of each class.

    The figures describe few of the variants. Check the score file's keys, assembly and completeness.
    """
    shares = pd.Series(shares_scored, name="coverage").fillna(0).rename_axis("subset").reset_index()
    low, least = shares[shares["coverage"] < min_coverage], shares["coverage"].min()
    summary = f"{predictor.title} scores at least {least:.1%} of each class."
    if not low.empty:
        fewest = shares.sort_values("coverage")["subset"].iloc[0].replace("combined", "cohort's")
        summary = f"{predictor.title} scores only {least:.1%} of the {fewest} variants. {explain_coverage()}"
    return Verdict(low.empty, summary, least, f"at least {min_coverage:g}", low)


def earlier_release_is_whole(contents: pd.DataFrame) -> Verdict:
    """The earlier release is all of ClinVar. What a filter removed would pass for new.

    Variants that a filter removed pass for new ones in the hold-out. Use an unfiltered release.
    """
    lacking = contents[contents["share"] < 0.001]  # a whole release has some percent of each kind
    summary = "The earlier release has every kind of record."
    if not lacking.empty:
        summary = f"The earlier release looks filtered, as it all but lacks {' and '.join(lacking['kind'])}."
    return Verdict.of_rows(lacking, summary)
