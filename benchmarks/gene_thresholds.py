"""Gene thresholds: their CPU time, and how they do in simulated cohorts and on real tables.

Run `python -m benchmarks.gene_thresholds [speed] [simulations] [real] [limit] [--tables FOLDER]`. The
folder holds the three real tables that docs/methods/genes.md names.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from vepcal_assets.stats import evidence_thresholds, gene_limit, gene_thresholds
from vepcal_assets.stats.gene_cohort import gene_cohort
from vepcal_assets.stats.gene_measures import WithinGenes
from vepcal_assets.stats.gene_validation import BY_GENE, GENOME_WIDE, GeneTest, held_out_test
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Floats
from vepcal_assets.stats.points import LEVELS, evidence_points, required_ratio

Arguments = dict[str, Any]

SEPARATION = 2.2  # between the classes' means, in standard deviations


def simulated(
    size: int, n_genes: int, *, effect: float, uneven: bool = True, seed: int = 0
) -> tuple[Arguments, Floats]:
    """Unrounded scores from 0 to 1 in genes of very unequal size, and each gene's true shift.

    `effect` is the shifts' standard deviation. With `uneven`, genes differ in their pathogenic share.
    """
    random = np.random.default_rng(seed)
    weights = random.lognormal(0, 1.3, n_genes)
    genes = random.choice(n_genes, size, p=weights / weights.sum())
    shares = random.beta(0.8, 1.4, n_genes) if uneven else np.full(n_genes, 0.36)
    labels = random.random(size) < shares[genes]
    shifts = effect * random.normal(size=n_genes)
    latent = SEPARATION * (labels - 0.5) + shifts[genes] + random.normal(size=size)
    sites = random.integers(1, 2_000, size)
    return {"scores": 1 / (1 + np.exp(-latent)), "labels": labels, "genes": genes, "sites": sites}, shifts


def true_ratios(scores: Floats, shifts: Floats) -> Floats:
    """The likelihood ratio of simulated scores in genes with these shifts."""
    return np.exp(SEPARATION * (np.log(scores / (1 - scores)) - shifts))


def real_tables(folder: Path) -> Iterator[tuple[str, Arguments]]:
    for name, file, score in (
        ("AlphaMissense, Data S5", "alphamissense_s5", "AlphaMissense"),
        ("REVEL, joined", "alphamissense_revel", "REVEL"),
        ("AlphaMissense, joined", "alphamissense_revel", "AlphaMissense"),
    ):
        table = pd.read_csv(folder / f"{file}.csv.gz")
        change = table["protein_variant"].str.extract(r"(?P<protein>.*):\D+(?P<site>\d+)")
        genes, sites = table.get("gene", change["protein"]), change["site"].astype(int)
        yield name, {"scores": table[score], "labels": table["label"], "genes": genes, "sites": sites}
    table = pd.read_csv(folder / "clinvar2019_13_predictors.csv.gz", na_values=".")
    shared = {
        "labels": table["clnsig"].str.lower().str.contains("pathogenic"),
        "genes": table["genename"],
        "sites": table["aavar"].str.extract(r"(\d+)")[0],
    }
    for score in table.columns[-13:]:
        damaging = "low" if score.startswith(("SIFT", "FATHMM")) else "high"
        yield f"{score}, ClinVar 2019", {"scores": table[score], "damaging": damaging, **shared}


def run_test(arguments: Arguments, seed: int = 0) -> GeneTest:
    return held_out_test(gene_cohort(**arguments, seed=seed), seed=seed)


def cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def speed() -> None:
    gene_thresholds(**simulated(2_000, 50, effect=0.5)[0])  # loads the compiled code
    for size, n_genes in ((12_000, 2_000), (265_000, 15_000)):
        data, _ = simulated(size, n_genes, effect=0.5)
        data["genes"] = pd.Series(data["genes"]).map("SIM{}".format)
        calls: dict[str, Callable[[], object]] = {
            "genome-wide thresholds": lambda data=data: evidence_thresholds(data["scores"], data["labels"]),
            "gene thresholds, those included": lambda data=data: gene_thresholds(**data),
            "held-out test": lambda data=data: run_test(data),
        }
        rounds = [{name: cpu_seconds(call) for name, call in calls.items()} for _ in range(3)]
        seconds = {name: median(one[name] for one in rounds) for name in calls}
        print(f"{size:,} simulated variants in {data['genes'].nunique():,} genes, CPU seconds")
        for name, taken in seconds.items():
            print(f"  {name}: {taken:.2f}, {taken / seconds['genome-wide thresholds']:.2f} times")


def simulations(cohorts: int = 20) -> None:
    rows = []
    for name, effect, uneven in (
        ("shifts of SD 0.7", 0.7, True),
        ("shifts of SD 0.35", 0.35, True),
        ("no gene effects", 0.0, False),
        ("only the pathogenic share differs", 0.0, True),
    ):
        for seed in range(cohorts):
            data, shifts = simulated(30_000, 1_000, effect=effect, uneven=uneven, seed=seed)
            found, test = gene_thresholds(**data, replicates=1_000), run_test(data)
            table = found.table
            truth, known = shifts[table["gene"]], table["n_pathogenic"] + table["n_benign"] >= 30
            called = table["scores_sit"].map({"higher": 1, "lower": -1, "as usual": 0})
            row = {"genes": name, "offered": test.helps, "gain": test.gain, "moved": found.genes_differ}
            row |= {
                "called": (called != 0).mean(),
                "called wrongly": (called * truth <= 0)[called != 0].mean(),
            }
            if found.genes_differ and effect:
                row["correlation"] = np.corrcoef(table["shift"][known], truth[known])[0, 1]
            for kind, cuts in (
                (BY_GENE, [table[f"threshold_{level:+}"] for level in LEVELS]),
                (GENOME_WIDE, [np.full(len(table), found.genome_wide[level], float) for level in LEVELS]),
            ):
                # By how many points a score right at a gene's threshold is overrated.
                worth = np.log(true_ratios(np.array(cuts), truth)) / np.log(required_ratio(1))
                excess = (np.sign(LEVELS)[:, None] * (np.array(LEVELS)[:, None] - worth))[:, known]
                row[f"overrated, {kind}"] = (excess[~np.isnan(excess)] > 1).mean()
            rows.append(row)
    print(pd.DataFrame(rows).groupby("genes", sort=False).mean().round(3).to_string())


def real(folder: Path, seeds: int = 10) -> None:
    rows = []
    for number, (name, data) in enumerate(real_tables(folder)):
        for seed in range(seeds if number < 2 else 1):
            test = run_test(data, seed)
            contradicted = test.bands["thresholds"][test.bands["verdict"] == "contradicted"].tolist()
            for row in test.summary.to_dict("records"):
                extra = {"contradicted": contradicted.count(row["thresholds"]), "offered": test.helps}
                rows.append({"table": name, "seed": seed, **row, **extra})
    found = pd.DataFrame(rows).set_index(["table", "thresholds"])
    print(found[found["seed"] == 0].drop(columns="seed").round(3).to_string())
    repeated = found.groupby(level=[0, 1], sort=False).filter(lambda rows: len(rows) > 1)
    measures = repeated[["loss", "wrong", "misled_genes", "contradicted"]].groupby(level=[0, 1], sort=False)
    print(f"Over {seeds} draws of the folds:\n{measures.agg(['min', 'max']).round(3).to_string()}")


def on_odd_residues(data: Arguments, replicates: int = 1_000) -> pd.DataFrame:
    """Thresholds set on the even residues and judged on the odd ones, without the limit and with it."""
    even = data["sites"] % 2 == 0
    train, test = ({name: column[rows] for name, column in data.items()} for rows in (even, ~even))
    cohort = gene_cohort(**test)
    with patch.object(gene_limit, "FEWEST_RESIDUES", 0):
        unlimited = gene_thresholds(**train, replicates=replicates)
    limited = gene_thresholds(**train, replicates=replicates)
    genes = np.append(cohort.names, None)[cohort.genes]
    kinds = {
        GENOME_WIDE: evidence_points(cohort.scores, limited.genome_wide, damaging="high"),
        "without the limit": unlimited.points(cohort.scores, genes),
        "with the limit": limited.points(cohort.scores, genes),
    }
    within, rows = WithinGenes(cohort), {}
    for kind, points in kinds.items():
        wrong = np.where(cohort.labels, points < 0, points > 0)
        rows[kind] = {"loss": within.summary(points, CLINGEN_PRIOR)["loss"], "wrong": wrong.mean()}
    return pd.DataFrame(rows).T


def limit(folder: Path) -> None:
    for name, data in islice(real_tables(folder), 2):
        print(f"{name}: loss within genes, and wrong evidence in all genes")
        print(on_odd_residues(data).round(4).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed"], help="speed, simulations, real or limit")
    parser.add_argument("--tables", type=Path)
    given = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {"speed": speed, "simulations": simulations}
    if given.tables:
        parts |= {"real": lambda: real(given.tables), "limit": lambda: limit(given.tables)}
    if set(given.parts) - set(parts):
        parser.error("choose from speed and simulations, or with --tables from real and limit")
    for part in given.parts:
        parts[part]()


if __name__ == "__main__":
    main()
