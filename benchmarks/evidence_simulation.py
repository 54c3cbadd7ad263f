"""How often evidence levels are over-claimed, on simulated cohorts with known likelihood ratios.

Run `python -m benchmarks.evidence_simulation`. It exits with 1 if a rate is above 5% beyond sampling error.
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.inputs import Floats, ratio
from vepcal_assets.stats.intervals import exact_interval
from vepcal_assets.stats.points import LEVELS, TAIL, Thresholds, evidence_points, required_ratio

# Scores have three decimals, so a band's true ratio is an exact sum over this lattice.
SCORES = np.arange(1001) / 1000
SIZES = [  # pathogenic, benign
    *[(n, n) for n in (100, 300, 1_000, 3_000, 10_000, 100_000)],
    *[(100, 1_000), (1_000, 10_000), (1_000, 100), (10_000, 1_000)],
]


def scaled(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum())


def normal(mean: float, sd: float) -> Floats:
    return scaled(np.exp(-(((SCORES - mean) / sd) ** 2) / 2))


def beta(a: float, b: float) -> Floats:
    inner = (SCORES + 0.0005) / 1.001
    return scaled(inner ** (a - 1) * (1 - inner) ** (b - 1))


def three_steps(end_ratio: float) -> tuple[Floats, Floats]:
    """A ratio of `end_ratio` in the top 30% of the range, its inverse in the bottom 30%, and 1 between."""
    top, bottom = SCORES >= 0.7, SCORES <= 0.3
    pathogenic = scaled(np.select([top, bottom], [end_ratio, 1], (end_ratio + 1) / 4))
    return pathogenic, pathogenic[::-1]


def heavy_ties() -> tuple[Floats, Floats]:
    """Two decimals, with over half of the pathogenic variants on the top score."""
    hundredths = np.arange(SCORES.size) % 10 == 0
    top, bottom = SCORES == 1, SCORES == 0
    return (
        0.55 * top + 0.005 * bottom + 0.445 * scaled(beta(4, 0.5) * hundredths * ~top),
        0.09 * top + 0.1 * bottom + 0.81 * scaled(beta(1.3, 0.7) * hundredths * ~top),
    )


SHAPES = {  # each class's chance of each score: pathogenic, benign
    "binormal": (normal(0.65, 0.12), normal(0.35, 0.12)),
    "REVEL-like": (beta(2.6, 0.8), beta(0.9, 3.2)),
    "U-shaped": (0.55 * beta(12, 0.5) + 0.45 * beta(1.6, 0.9), 0.65 * beta(7, 70) + 0.35 * beta(1.1, 2.2)),
    "plateau just under 2 points": three_steps(0.95 * required_ratio(2)),
    "steep step": three_steps(200),
    "heavy ties": heavy_ties(),
}


def strength(level: int, pathogenic: Floats, benign: Floats) -> Floats:
    """The true ratio as a multiple of the level's: below 1 falls short, and NaN is no scores at all."""
    favoured, other = (pathogenic, benign) if level > 0 else (benign, pathogenic)
    return ratio(favoured, other * required_ratio(abs(level)))


def outcomes(thresholds: Thresholds, pathogenic: Floats, benign: Floats) -> Iterator[tuple[int, bool, bool]]:
    """Each level, whether it is over-claimed, and whether it or a stronger one is rightly awarded."""
    points = evidence_points(SCORES, thresholds, damaging="high")
    true = {k: strength(k, pathogenic[points == k].sum(), benign[points == k].sum()) for k in LEVELS}
    for level in LEVELS:
        yield level, bool(true[level] < 1), any(true[k] >= 1 for k in LEVELS if k / level >= 1)


def available(level: int, pathogenic: Floats, benign: Floats) -> bool:
    """At least 1% of the favoured class has a score whose true ratio reaches the level."""
    return bool((pathogenic if level > 0 else benign)[strength(level, pathogenic, benign) >= 1].sum() >= 0.01)


def simulate(cohorts: int, replicates: int) -> pd.DataFrame:
    """A row per shape, size, method and level, with the number of cohorts that over-claim and reach it."""
    rng = np.random.default_rng(0)
    rows = []
    for shape, chances in SHAPES.items():
        exists = {level: available(level, *chances) for level in LEVELS}
        for sizes in SIZES:
            print(shape, sizes, file=sys.stderr)
            labels, size = np.repeat([True, False], sizes), "{:,} : {:,}".format(*sizes)
            for seed in range(cohorts):
                counts = [rng.multinomial(n, p) for n, p in zip(sizes, chances, strict=True)]
                scores = np.concatenate([np.repeat(SCORES, count) for count in counts])
                ours, plain = (
                    evidence_thresholds(
                        scores, labels, replicates=replicates, seed=seed, step=0.001, population_rule=rule
                    )
                    for rule in (True, False)
                )
                unmodified = plain.levels.set_index("points")["bootstrap_threshold"].dropna()
                methods = {"vepcal": ours.thresholds, "unmodified": dict(unmodified)}
                for method, thresholds in methods.items():
                    for level, over, reached in outcomes(thresholds, *chances):
                        rows.append((shape, size, method, level, exists[level], over, reached))
    cell = ["shape", "size", "method", "level", "available"]
    table = pd.DataFrame(rows, columns=[*cell, "over_claimed", "reached"])
    return table.groupby(cell, sort=False).sum().reset_index()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--output", help="a CSV file for every cell's counts")
    options = parser.parse_args()
    cells = simulate(options.cohorts, options.replicates)
    if options.output:
        cells.to_csv(options.output, index=False)

    for by in ("shape", "size", "level"):
        worst = cells.pivot_table("over_claimed", by, "method", "max", sort=False)
        power = cells[cells["available"]].pivot_table("reached", by, "method", "mean", sort=False)
        table = pd.concat({"worst over-claimed, %": worst, "power, %": power}, axis=1)
        print((100 * table / options.cohorts).round(1).to_string(), end="\n\n")
    claims = cells.loc[cells["method"] == "vepcal", "over_claimed"]
    beyond_error = int((exact_interval(claims, options.cohorts, tail=TAIL)[0] > TAIL).sum())
    above = (claims > TAIL * options.cohorts).sum()
    print(f"Of vepcal's {len(claims)} rates, {above} are above 5%, {beyond_error} beyond sampling error.")
    return 1 if beyond_error else 0


if __name__ == "__main__":
    sys.exit(main())
