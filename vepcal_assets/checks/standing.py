"""Each band's one standing over all its tests, from `predictors.NAME` of result.json as a plain dict.

A band is contradicted if any test contradicts it. Otherwise it holds if any test shows that, and is
inconclusive if none does.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from vepcal_assets.stats.rounding import ratio_text
from vepcal_assets.storage.store import Json

CONTRADICTED, HOLDS, INCONCLUSIVE = "contradicted", "holds", "inconclusive"
INDEPENDENT = "independent: "  # before the name of a truth set, in a trial's scheme
THRESHOLDS = {
    "this release": "this release's thresholds",
    "this release, by gene": "this release's gene thresholds",
    "previous release": "the previous release's thresholds",
    "published": "the published thresholds",
    "lab": "the lab's thresholds",
    "lab, by gene": "the lab's gene thresholds",
}
_COHORT = "this release's variants"
_SCHEMES = {
    "held-out genes": "held-out genes",
    "held-out variants": "held-out variants",
    "since earlier release": "the variants labelled since the earlier ClinVar release",
    "since previous release": "the variants labelled since the previous release",
}


class Standing(NamedTuple):
    thresholds: str  # whose: a key of THRESHOLDS
    points: int
    standing: str
    tested_on: str  # the largest test that decided it
    variants: int  # of that test, in the band
    because: str  # one sentence for each test that disagrees, or else one in all


class _Test(NamedTuple):
    on: str
    band: Json

    @property
    def variants(self) -> int:
        return int(self.band["n_pathogenic"] + self.band["n_benign"])

    @property
    def verdict(self) -> str:
        return CONTRADICTED if self.band.get("edge_verdict") == CONTRADICTED else str(self.band["verdict"])


def tested_on(scheme: str) -> str:
    return _SCHEMES.get(scheme) or f"the truth set {scheme.removeprefix(INDEPENDENT)}"


def read_standings(result: Json, predictor: str, whose: str) -> dict[int, Standing]:
    """One set of a predictor's thresholds in a release of any age, by points."""
    found = result["predictors"][predictor]
    every = [Standing(**row) for row in found.get("standings", ())] or standings(found)
    return {one.points: one for one in every if one.thresholds == whose}


def standings(found: Json) -> list[Standing]:
    """One for each band of each set of the predictor's thresholds."""
    # A fit on part of the data can reach a level that the release has not, and that is nobody's band.
    own = [int(points) for points, cut in found["evidence"]["thresholds"].items() if cut is not None]
    tests: dict[tuple[str, int], list[_Test]] = {("this release", points): [] for points in own}
    for whose, test in _tests(found):
        if whose != "this release" or test.band["points"] in own:
            tests.setdefault((whose, test.band["points"]), []).append(test)
    in_order = sorted(tests, key=lambda band: (list(THRESHOLDS).index(band[0]), -band[1]))
    return [_standing(*band, tests[band]) for band in in_order]


def _tests(found: Json) -> Iterator[tuple[str, _Test]]:
    for whose in ("published", "lab"):
        for band in (found["evidence"].get(whose) or {}).get("bands", ()):
            if band.get("gene"):
                yield "lab, by gene", _Test(f"{_COHORT} in {band['gene']}", band)
            else:
                yield whose, _Test(_COHORT, band)
    by_gene = found.get("gene_thresholds") or {}
    for band in by_gene["bands"] if by_gene.get("offered") else ():
        if band["thresholds"] == "gene":
            yield "this release, by gene", _Test("held-out residues", band)
    for trial in found.get("validation", ()):
        # No fold set these thresholds, so their held-out trial repeats the test on the whole cohort.
        if not (trial["scheme"].startswith("held-out") and trial["thresholds"] in ("published", "lab")):
            for band in trial["bands"]:
                yield trial["thresholds"], _Test(tested_on(trial["scheme"]), band)


def _standing(whose: str, points: int, tests: list[_Test]) -> Standing:
    if not tests:
        return Standing(whose, points, INCONCLUSIVE, "", 0, "No test on unseen variants reached this level.")
    verdicts = {test.verdict for test in tests}
    standing = next(word for word in (CONTRADICTED, HOLDS, INCONCLUSIVE) if word in verdicts)
    deciding = sorted((test for test in tests if test.verdict == standing), key=lambda test: -test.variants)
    largest = deciding[0]
    if standing == CONTRADICTED:
        because = " ".join(map(_disagreement, deciding))
    elif standing == HOLDS:
        because = f"It holds on {largest.on} ({largest.variants:,} in the band), and no test contradicts it."
    else:
        because = f"No test decides it. The largest is on {largest.on} ({largest.variants:,} in the band)."
    return Standing(whose, points, standing, largest.on, largest.variants, because)


def _disagreement(test: _Test) -> str:
    band = test.band
    what, ratio = "the likelihood ratio", band["likelihood_ratio"]
    if band["verdict"] != CONTRADICTED:
        what, ratio = f"{what} at the threshold itself", band["edge_ratio"]
    found = ratio_text(math.inf if ratio is None else ratio)
    needed = f"at {'least' if band['points'] > 0 else 'most'} {ratio_text(band['required_ratio'])}"
    driven = f", driven by {band['driven_by']}" if band.get("driven_by") else ""
    return (
        f"It is contradicted on {test.on} ({test.variants:,} in the band{driven}): "
        f"{what} is {found}, and must be {needed}."
    )
