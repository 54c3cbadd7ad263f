"""One classification from a variant's RCV records, as ClinVar aggregates its submissions."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from vepcal_assets.cohort.labels import classify, is_likely, stars


class Record(NamedTuple):
    significance: str | None
    review_status: str | None


def _level(record: Record) -> int:
    """One and two stars are one level: the second star counts submitters, and overrules nobody."""
    count = stars(record.review_status) or 0
    return 1 if count == 2 else count


def _takes_a_side(significance: str | None) -> bool:
    return classify(significance) in ("pathogenic", "benign")


def _best_status(records: Iterable[Record]) -> str | None:
    statuses = sorted(record.review_status for record in records if record.review_status)
    return max(statuses, key=lambda status: stars(status) or 0, default=None)


@lru_cache(maxsize=50_000)
def aggregate(records: frozenset[Record]) -> Record:
    """The classification and review status that a variant's germline records add up to.

    >>> status = "criteria provided, single submitter"
    >>> aggregate(frozenset({Record("Likely benign", status), Record("Benign", status)})).significance
    'Benign/Likely benign'
    """
    classified = [record for record in records if classify(record.significance) != "no_classification"]
    if not classified:
        return Record(None, None)
    top = max(map(_level, classified))
    # A status that vepcal does not know may be a high one, so its record is never overruled.
    deciding = [
        r for r in classified if _level(r) == top or (r.review_status and stars(r.review_status) is None)
    ]
    terms = {term.strip() for r in deciding for term in re.split(r"[/;|]", r.significance or "")} - {""}
    if classify(";".join(terms)) == "conflicting":
        status = "criteria provided, conflicting classifications" if top == 1 else _best_status(deciding)
        return Record("Conflicting classifications of pathogenicity", status)
    main = sorted(filter(_takes_a_side, terms), key=lambda term: (is_likely(term), term))
    significance = "; ".join(filter(None, ["/".join(main), *sorted(terms.difference(main))]))
    # The stars of a "drug response" record say nothing about pathogenicity.
    return Record(
        significance, _best_status([r for r in deciding if _takes_a_side(r.significance)] or deciding)
    )
