"""Which of a predictor's thresholds to apply, from `predictors.NAME` of result.json as a plain dict."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vepcal_assets.checks.standing import CONTRADICTED, HOLDS, THRESHOLDS, Standing
from vepcal_assets.storage.store import Json

# Each set, with its name in the held-out test within genes. Where nothing tells them apart, the first wins.
_SETS = {"published": "published", "this release": "genome-wide", "this release, by gene": "gene"}
SMALLEST_GAIN = 0.01  # in loss; on less, the advice would swing from month to month


class Advice(NamedTuple):
    thresholds: str
    because: str


def advice(found: Json, bands: Sequence[Standing]) -> Advice | None:
    """The set with the fewest contradicted bands, and among equals one with a clearly lower held-out loss.

    A release's own set takes part only if one of its bands is shown to hold.
    """
    verdicts = {whose: [band.standing for band in bands if band.thresholds == whose] for whose in _SETS}
    short = {
        whose: standings.count(CONTRADICTED)
        for whose, standings in verdicts.items()
        if HOLDS in standings or (standings and whose == "published")
    }
    if not short:
        return None
    losses = {row["thresholds"]: row["loss"] for row in (found.get("gene_thresholds") or {}).get("test", ())}
    loss = {whose: losses.get(_SETS[whose], math.inf) for whose in short}
    best, *later = short
    for whose in later:
        if (short[whose], loss[whose] + SMALLEST_GAIN) < (short[best], loss[best]):
            best = whose
    return Advice(best, _because(best, short, loss))


def _because(best: str, short: Mapping[str, int], loss: Mapping[str, float]) -> str:
    others = [whose for whose in short if whose != best]
    if not others:
        return (
            "No band of this release's own is shown to hold."
            if best == "published"
            else "None are published."
        )
    second = min(others, key=lambda whose: (short[whose], loss[whose]))
    if short[best] < short[second]:
        counts = " and ".join(f"{short[whose]} for {THRESHOLDS[whose]}" for whose in others)
        return f"They have the fewest contradicted bands: {short[best] or 'none'}, against {counts}."
    if loss[best] + SMALLEST_GAIN < loss[second] < math.inf:
        return (
            f"They graded held-out variants better than {THRESHOLDS[second]} (a loss of {loss[best]:.3f} "
            f"against {loss[second]:.3f}), and have no more contradicted bands."
        )
    return f"Nothing shows {THRESHOLDS[second]} to be clearly better."
