"""Which variants of an outside set are also in the cohort: by allele, or by protein change."""

from dataclasses import dataclass

import pandas as pd

from vepcal_assets.cohort.matching import ways_to_match
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import is_among
from vepcal_assets.stats.inputs import Bools

KEYS = ["chrom", "pos", "ref", "alt", "gene", "protein", "protein_change"]


@dataclass(frozen=True)
class Overlap:
    ways: list[str]  # the kinds of key that both have
    in_cohort: Bools  # of each outside variant
    has_key: Bools  # of each outside variant: whether it could be looked for
    cohort_without_key: int


def overlap(outside: pd.DataFrame, cohort: pd.DataFrame) -> Overlap:
    """Each table has those of `KEYS` that may be compared with the other's."""
    theirs, ours = ways_to_match(outside), ways_to_match(cohort)
    ways = [way for way in theirs if way in ours]
    # With no accession in common, the two may name proteins in different ways, and nothing would match.
    if "protein and change" in ways and not is_among(outside["protein"], cohort["protein"].dropna()).any():
        ways.remove("protein and change")
    if not ways:
        raise VepcalError(
            f"It shares no key with the source, so the variants that set the thresholds cannot be left out. "
            f"It names variants by {' or '.join(theirs) or 'nothing that vepcal knows'}, and the source by "
            f"{' or '.join(ours) or 'nothing that can be matched'}. Give both alleles on one assembly, or "
            "genes and protein changes."
        )

    def among(rows: pd.DataFrame, keys: list[pd.Series[str]]) -> Bools:
        return rows.index.isin(pd.concat(keys).index)

    return Overlap(
        ways,
        in_cohort=among(outside, [theirs[way][is_among(theirs[way], ours[way])] for way in ways]),
        has_key=among(outside, [theirs[way] for way in ways]),
        cohort_without_key=int((~among(cohort, [ours[way] for way in ways])).sum()),
    )
