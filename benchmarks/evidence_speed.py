"""Time and memory of `evidence_thresholds` with 10,000 replicates, each case in a new process.

Run `python -m benchmarks.evidence_speed [--tables FOLDER]`. The folder holds the two real tables that
docs/methods/evidence.md names; without it, only simulated scores are timed.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vepcal_assets.stats.evidence import evidence_thresholds
from vepcal_assets.stats.inputs import scored
from vepcal_assets.stats.points import LEVELS, TAIL, required_ratio
from vepcal_assets.stats.validation import FOLD_REPLICATES, Sample, cross_validated

Arguments = dict[str, Any]


def revel(folder: Path) -> Arguments:
    table = pd.read_csv(folder / "clinvar2019_13_predictors.csv.gz", usecols=["REVEL_score", "clnsig"])
    return {"scores": table["REVEL_score"], "labels": table["clnsig"].str.lower().str.contains("pathogenic")}


def data_s5(folder: Path) -> Arguments:
    table = pd.read_csv(folder / "alphamissense_s5.csv.gz", usecols=["AlphaMissense", "label"])
    return {"scores": table["AlphaMissense"], "labels": table["label"]}


def simulated(size: int, decimals: int, population: int = 0) -> Arguments:
    rng = np.random.default_rng(0)
    labels = np.arange(size) % 3 == 0
    scores = rng.beta(np.where(labels, 2.6, 0.9), np.where(labels, 0.8, 3.2)).round(decimals)
    unlabelled = rng.beta(0.9, 2.5, population).round(decimals) if population else None
    return {"scores": scores, "labels": labels, "population": unlabelled}


def without_population_rule(load: Callable[[], Arguments]) -> Arguments:
    return {**load(), "population_rule": False}


def measure(load: Callable[[], Arguments]) -> dict[str, float]:
    """The first call includes importing numba and loading the compiled code; the second does not."""
    arguments, figures = load(), {}
    for call in ("first", "second"):
        cpu, wall = time.process_time(), time.perf_counter()
        evidence_thresholds(**arguments)
        figures[f"{call} CPU s"] = time.process_time() - cpu
        figures[f"{call} wall s"] = time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return {**figures, "peak MB": megabytes, **parts(**arguments)}


def parts(scores: ArrayLike, labels: ArrayLike, **options: Any) -> dict[str, float]:
    """The edge rule's own time within a call, and that of the cross-validation that a release adds."""
    from vepcal_assets.stats.edges import MonotoneCurve  # would import numba before the first call

    values, is_pathogenic = scored(scores, labels)
    classes = np.sort(values[is_pathogenic]), np.sort(values[~is_pathogenic])
    start = time.process_time()
    curve = MonotoneCurve(*classes)
    for level in LEVELS:
        curve.ratio_at(curve.bound(required_ratio(level), TAIL), level, (TAIL, TAIL))
    middle = time.process_time()
    fit = partial(evidence_thresholds, replicates=FOLD_REPLICATES, **options)
    cross_validated(Sample(values, is_pathogenic, None, "high"), lambda *rows: fit(*rows).thresholds, seed=0)
    return {"edge rule CPU s": middle - start, "validation CPU s": time.process_time() - middle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    folder = parser.parse_args().tables
    cases: dict[str, Callable[[], Arguments]] = {}
    if folder:
        for name, read in {"REVEL, ClinVar 2019": revel, "AlphaMissense, Data S5": data_s5}.items():
            cases[name] = partial(read, folder)
        cases["REVEL, population rule off"] = partial(without_population_rule, partial(revel, folder))
    for size in (265_000, 2_650_000):
        for name, decimals in {"3 decimals": 3, "4 decimals": 4, "unrounded": 15}.items():
            cases[f"simulated {size:,}, {name}"] = partial(simulated, size, decimals)
    for name, decimals in {"3 decimals": 3, "unrounded": 15}.items():
        cases[f"simulated 12,000, population 364,000, {name}"] = partial(simulated, 12_000, decimals, 364_000)

    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        pool.submit(measure, partial(simulated, 200, 1)).result()  # compiles, if nothing is cached yet
        table = pd.DataFrame(pool.map(measure, cases.values()), index=list(cases))
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
