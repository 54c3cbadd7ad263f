"""PP3/BP4 thresholds by ClinGen's method (Pejaver et al. 2022), with safeguards: docs/methods/evidence.md."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats.bands import BAND_COLUMNS, EDGE_COLUMNS, band_ratio
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Direction, Floats, as_scores, scored, sign
from vepcal_assets.stats.points import LEVELS, TAIL, evidence_constant, required_ratio

WINDOW_VARIANTS = 100
_SIDES = np.sign(LEVELS)
_GROUNDS = ["set_by", *BAND_COLUMNS, *EDGE_COLUMNS, "reason"]

Population = Literal["given", "stand-in", "none"]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Thresholds and their grounds. Every score is on the predictor's own scale."""

    thresholds: dict[int, float | None]  # by signed points; None where the level is not reached
    levels: pd.DataFrame  # a row per level; a dropped level shows the band on which it failed
    curve: pd.DataFrame  # score, posterior, half_window; empty where the data allow no curve
    constant: int
    step: float
    population: Population
    why_no_level: str  # empty if any level is reached


def evidence_thresholds(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    damaging: Direction = "high",
    prior: float = CLINGEN_PRIOR,
    replicates: int = 10_000,
    seed: int = 0,
    step: float | None = None,
    population: ArrayLike | None = None,
    population_rule: bool = True,
    threads: int | None = None,
) -> Evidence:
    """The inclusive score threshold for each level of evidence that the data support.

    A threshold is the stricter of ClinGen's bootstrap bound and the edge bound, at which the ratio of
    that very score is shown to reach the level.

    `population` is unlabelled scores, such as gnomAD's; without them a stand-in is used. Windows grow by
    `step`, which by default follows the scores' range. `population_rule=False` is for comparison with
    ClinGen's code. `threads` defaults to every available core, and never changes the result.
    """
    direction, constant = sign(damaging), evidence_constant(prior)
    _check_options(replicates, step, threads)
    values, is_pathogenic = scored(scores, labels)
    # Sorting frees the result from the rows' order, and adding 0.0 from the sign of a zero.
    pathogenic, benign = (np.sort(direction * values[rows] + 0.0) for rows in (is_pathogenic, ~is_pathogenic))
    unlabelled = np.sort(direction * _population_scores(population, population_rule))
    kind: Population = "given" if unlabelled.size else "stand-in" if population_rule else "none"
    step = _step_for(values) if step is None else float(step)

    grid = posteriors = half_windows = np.empty(0)
    estimates = bootstrap = edge = np.full(len(LEVELS), np.nan)
    if obstacle := _obstacle(pathogenic, benign):
        reasons = [obstacle] * len(LEVELS)
    else:
        # numba is slow to import
        from vepcal_assets.stats.edges import MonotoneCurve
        from vepcal_assets.stats.local_posterior import LocalPosterior

        local = LocalPosterior(
            pathogenic,
            benign,
            unlabelled,
            stand_in=kind == "stand-in",
            step=step,
            prior=prior,
            minimum=WINDOW_VARIANTS,
        )
        keys = np.random.default_rng(seed).integers(2**64, size=(replicates, 2), dtype=np.uint64)
        resampled = local.stringent_thresholds(keys, threads)
        grid, (posteriors, half_windows) = local.scores, local.curve()
        estimates, bootstrap = local.point_thresholds(), _stringent_bounds(resampled)
        monotone = MonotoneCurve(pathogenic, benign)
        edge = np.array([monotone.bound(required_ratio(level, prior), TAIL) for level in LEVELS])
        reached = np.count_nonzero(~np.isnan(resampled), axis=0)
        reasons = [_why_unbounded(*level, replicates) for level in zip(bootstrap, reached, strict=True)]

    bounds = _SIDES * np.maximum(_SIDES * bootstrap, _SIDES * edge)  # NaN unless both exist
    rows = apply_support_rule(pathogenic, benign, bounds, reasons, prior)
    kept = np.where([row["reason"] == "" for row in rows], bounds, np.nan)
    for row, level, cut, clingens in zip(rows, LEVELS, kept, bootstrap, strict=True):
        at_edge, row["set_by"] = (math.nan,) * 3, ""
        if not math.isnan(cut):
            at_edge = monotone.ratio_at(cut, level, (TAIL, TAIL))
            row["set_by"] = "bootstrap" if cut == clingens else "edge"
        row |= dict(zip(EDGE_COLUMNS, at_edge, strict=True))
    found = {
        "threshold": kept,
        "point_estimate": estimates,
        "bootstrap_threshold": bootstrap,
        "edge_threshold": edge,
    }
    cuts = {name: direction * column + 0.0 for name, column in found.items()}
    grounds = {name: [row[name] for row in rows] for name in _GROUNDS}
    thresholds = [None if math.isnan(cut) else cut for cut in cuts["threshold"].tolist()]
    curve = {"score": direction * grid + 0.0, "posterior": posteriors, "half_window": half_windows}
    return Evidence(
        thresholds=dict(zip(LEVELS, thresholds, strict=True)),
        levels=pd.DataFrame({"points": LEVELS, **cuts, **grounds}),
        curve=pd.DataFrame({name: column[::direction] for name, column in curve.items()}),
        constant=constant,
        step=step,
        population=kind,
        why_no_level=_why_no_level(grounds["reason"], obstacle, pathogenic.size, benign.size),
    )


def _check_options(replicates: int, step: float | None, threads: int | None) -> None:
    if replicates < 1:
        raise ValueError(f"replicates must be at least 1, not {replicates!r}. ClinGen uses 10,000.")
    if step is not None and not 0 < step < math.inf:
        raise ValueError(f"step must be above 0, or None to follow the scores' range, not {step!r}.")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, or None for every core, not {threads!r}.")


def _population_scores(population: ArrayLike | None, population_rule: bool) -> Floats:
    if population is None:
        return np.empty(0)
    if not population_rule:
        raise ValueError("population has no use with population_rule=False; leave out one or the other.")
    values = as_scores(population)
    if values.ndim != 1 or np.isnan(values).all():
        raise ValueError("population must be a list with at least one score, or None for the stand-in.")
    return values[~np.isnan(values)]


def _step_for(values: Floats) -> float:
    """The power of ten nearest to a thousandth of the range, without the outer 5% of distinct scores."""
    distinct = np.unique(values)
    if distinct.size < 2:
        return 0.001
    outer = distinct.size // 20
    span = float(distinct[-1 - outer]) - float(distinct[outer])
    return float(f"1e{round(math.log10(np.clip(span, 1e-300, 1e300))) - 3}")


def _obstacle(pathogenic: Floats, benign: Floats) -> str:
    """Why these sorted scores allow no curve, or "" if they allow one."""
    if (size := pathogenic.size + benign.size) < WINDOW_VARIANTS:
        return (
            f"Too little data: {WINDOW_VARIANTS} variants with a score are needed, and the data have {size}."
        )
    if not pathogenic.size or not benign.size:
        return f"No {'benign' if pathogenic.size else 'pathogenic'} variant has a score."
    if pathogenic[0] == pathogenic[-1] == benign[0] == benign[-1]:
        return "Every variant has the same score."
    return ""


def _why_no_level(reasons: list[str], obstacle: str, n_pathogenic: int, n_benign: int) -> str:
    if not all(reasons):
        return ""
    if obstacle:
        return f"No level is reached. {obstacle}"
    pp3, bp4 = (reasons[LEVELS.index(level)] for level in (1, -1))
    return (
        f"No level is reached: {n_pathogenic:,} pathogenic and {n_benign:,} benign variants are too few, or "
        "their scores differ too little. " + (f"+1 and -1: {pp3}" if pp3 == bp4 else f"+1: {pp3} -1: {bp4}")
    )


def _stringent_bounds(resampled: Floats) -> Floats:
    """Each level's 501st most stringent of 10,000 thresholds, where not reached is the most stringent."""
    ascending = np.sort(_SIDES * resampled, axis=0)  # NaN sorts last
    return np.asarray(_SIDES * ascending[-1 - math.floor(TAIL * len(resampled))])


def _why_unbounded(bootstrap: float, reached: int, replicates: int) -> str:
    """The reason to give if a level lacks one of its two bounds."""
    if not math.isnan(bootstrap):
        return "No single score is shown to carry this level's ratio with 95% confidence."
    if reached:
        share = f"{reached:,} of {replicates:,}"
        return f"The curve reaches this level in only {share} replicates; 95% are needed."
    return "The curve does not reach this level in any replicate."


def apply_support_rule(
    pathogenic: Floats, benign: Floats, bounds: Floats, unreached: list[str], prior: float
) -> list[dict[str, Any]]:
    """A row per level, judged from the strongest down; a dropped level's variants join the band below."""
    rows: dict[int, dict[str, Any]] = {}
    totals = pathogenic.size, benign.size
    taken = {1: [0, 0], -1: [0, 0]}  # by stronger levels, on each side
    for level, cut, reason in sorted(zip(LEVELS, bounds, unreached, strict=True), key=lambda x: -abs(x[0])):
        side = 1 if level > 0 else -1
        beyond = [_count_beyond(values, cut, side) for values in (pathogenic, benign)]
        counts = [max(n - stronger, 0) for n, stronger in zip(beyond, taken[side], strict=True)]
        estimate, low, high = band_ratio(counts[0], counts[1], totals, (TAIL, TAIL))
        required = required_ratio(level, prior)
        if low >= required if level > 0 else high <= required:
            taken[side], reason = beyond, ""
        elif sum(counts):
            reason = (
                f"The band's {counts[0]:,} pathogenic and {counts[1]:,} benign variants do not show "
                f"the required ratio with 95% confidence."
            )
        elif not math.isnan(cut):
            reason = "No labelled variant falls in this level's band."
        figures = *counts, estimate, low, high, required
        rows[level] = dict(zip(BAND_COLUMNS, figures, strict=True)) | {"reason": reason}
    return [rows[level] for level in LEVELS]


def _count_beyond(values: Floats, cut: float, side: int) -> int:
    """How many sorted scores are at or beyond the cut, on the pathogenic (1) or benign (-1) side."""
    if math.isnan(cut):
        return 0
    return int(values.size - values.searchsorted(cut) if side > 0 else values.searchsorted(cut, "right"))
