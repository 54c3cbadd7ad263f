"""ClinVar's classifications and review statuses, in any spelling."""

import re
from typing import Literal

import pandas as pd

from vepcal_assets.config.predictors import plain_name
from vepcal_assets.config.sections import Labels

Classification = Literal[
    "pathogenic",
    "benign",
    "uncertain",
    "conflicting",
    "low_penetrance",
    "other_classification",
    "no_classification",
    "unknown_term",
    "unlisted_label",
]
UNLISTED = "Not under labels: "  # before a word that the setting `labels` gives to neither class

_SPELLINGS: dict[Classification, str] = {
    "pathogenic": "pathogenic, likely pathogenic, P, LP, PLP, true",
    "benign": "benign, likely benign, B, LB, BLB, false",
    "uncertain": "uncertain significance, variant of uncertain significance, uncertain, unknown significance,"
    "VUS, VUS-high, VUS-mid, VUS-low",
    "conflicting": "conflicting classifications of pathogenicity, conflicting interpretations of "
    "pathogenicity, conflicting data from submitters, conflicting classifications, "
    "conflicting interpretations, conflicting",
    "low_penetrance": "low penetrance, pathogenic low penetrance, likely pathogenic low penetrance",
    "other_classification": "established risk allele, likely risk allele, uncertain risk allele, "
    "drug response, risk factor, association, association not found, protective, affects, "
    "confers sensitivity, histocompatibility, other",
    "no_classification": "not provided, no classification for the single variant, no interpretation for the "
    "single variant, no classifications from unflagged records",
}
_TERMS = {plain_name(term): meaning for meaning, terms in _SPELLINGS.items() for term in terms.split(",")}
_LIKELY = {"likelypathogenic", "likelybenign", "lp", "lb", "plp", "blb"}

_STATUSES = {
    4: ["practice guideline"],
    3: ["reviewed by expert panel", "expert panel"],
    2: ["criteria provided, multiple submitters, no conflicts", "criteria provided, multiple submitters"],
    1: [
        "criteria provided, single submitter",
        "criteria provided, conflicting classifications",
        "criteria provided, conflicting interpretations",
    ],
    0: [
        "no assertion criteria provided",
        "no assertion provided",
        "no assertion for the individual variant",
        "no classification provided",
        "no classification for the single variant",
        "no classification for the individual variant",
        "no interpretation for the single variant",
        "no classifications from unflagged records",
        "flagged submission",
    ],
}
_STARS = {plain_name(status): count for count, statuses in _STATUSES.items() for status in statuses}


def _terms(significance: str) -> set[str]:
    return {plain_name(term) for term in re.split(r"[|/;,&]", significance)} - {""}


def classify(significance: str | None) -> Classification:
    """What a label means. Whole terms are compared, so "Conflicting ... pathogenicity" is not pathogenic.

    >>> classify("Benign/Likely_benign|drug_response"), classify("Pathogenic,_low_penetrance")
    ('benign', 'low_penetrance')
    """
    if not significance:
        return "no_classification"
    if significance.startswith(UNLISTED):
        return "unlisted_label"
    if digit := re.fullmatch(r"([01])([.,]0+)?", significance):
        return "pathogenic" if digit[1] == "1" else "benign"
    meanings = {_TERMS.get(term, "unknown_term") for term in _terms(significance)}
    if len(meanings & {"pathogenic", "benign", "uncertain"}) > 1:
        return "conflicting"
    precedence: tuple[Classification, ...] = (
        *("conflicting", "unknown_term", "low_penetrance"),
        *("pathogenic", "benign", "uncertain", "other_classification"),
    )
    return next((meaning for meaning in precedence if meaning in meanings), "no_classification")


def in_usual_words(cells: pd.Series[str], own: Labels | None) -> pd.Series[str]:
    """A table's labels, with its own words for the classes translated. Any other word is marked as unlisted.

    Only letter case and outer spaces are ignored, since a sign or a point may be all that tells two apart.

    >>> own = Labels(pathogenic=["LOF"], benign=["FUNC"])
    >>> in_usual_words(pd.Series(["lof", "FUNC", "INT"]), own).tolist()
    ['Pathogenic', 'Benign', 'Not under labels: INT']
    """
    if own is None:
        return cells
    classes = {word.strip().casefold(): name.title() for name, words in own for word in words}
    usual = {cell: classes.get(cell.strip().casefold(), UNLISTED + cell) for cell in cells.dropna().unique()}
    return cells.map(usual).astype("str")


def is_likely(significance: str | None) -> bool:
    """Whether any part of the label is only "likely"."""
    return bool(_terms(significance or "") & _LIKELY)


def stars(review_status: str | None) -> int | None:
    """ClinVar's review stars; None for a status that is missing, cut short or unknown."""
    if count := re.fullmatch(r"([0-4])([.,]0+)?( stars?)?", review_status or "", re.IGNORECASE):
        return int(count[1])
    return _STARS.get(plain_name(review_status or ""))
