"""A joint score against its members and their plain mean, by held-out loss within genes on real tables.

Run `python -m benchmarks.joint_score FOLDER`. FOLDER holds the tables that docs/methods/genes.md names.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.gene_thresholds import Arguments, cpu_seconds, real_tables, run_test
from vepcal_assets.stats import gene_thresholds
from vepcal_assets.stats.discrimination import auroc
from vepcal_assets.stats.inputs import Floats
from vepcal_assets.stats.joint import JointScale, fit_joint

MEMBERS = {
    "joined": ["AlphaMissense", "REVEL"],
    "ClinVar 2019": ["REVEL_score", "MutPred2.0_score", "VEST4_score", "BayesDel_nsfp33a_noAF"],
}
JOINT, PLAIN_MEAN = "joint", "plain mean"


def cohorts(folder: Path) -> Iterator[tuple[str, dict[str, Floats], Arguments]]:
    """Each table's members, their joint score and their plain mean, on the variants that all score."""
    tables = dict(real_tables(folder))
    for table, names in MEMBERS.items():
        members = pd.DataFrame({name: tables[f"{name}, {table}"]["scores"] for name in names}).dropna()
        given = tables[f"{names[0]}, {table}"]
        shared = {column: given[column][members.index].to_numpy() for column in ("labels", "genes", "sites")}
        scores = {name: members[name].to_numpy() for name in names}
        scale = fit_joint(scores, dict.fromkeys(names, "high"), shared["genes"])
        plain = JointScale(tuple(replace(member, weight=1 / len(names)) for member in scale.members))
        yield table, scores | {PLAIN_MEAN: plain.score(scores), JOINT: scale.score(scores)}, shared


def held_out(scores: dict[str, Floats], shared: Arguments, seeds: int) -> pd.DataFrame:
    """Each score's mean loss by both kinds of thresholds, over draws of the folds."""
    rows = {}
    for name, values in scores.items():
        tests = [run_test(shared | {"scores": values}, seed) for seed in range(seeds)]
        losses = pd.concat(test.summary for test in tests).groupby("thresholds")["loss"].mean()
        rows[name] = {
            **losses,
            "offered": np.mean([test.helps for test in tests]),
            "contradicted bands": sum((test.bands["verdict"] == "contradicted").sum() for test in tests),
            "auroc": auroc(values, shared["labels"], damaging="high"),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="draws of the folds")
    given = parser.parse_args()
    for table, scores, shared in cohorts(given.tables):
        found = held_out(scores, shared, given.seeds)
        for kind in ("gene", "genome-wide"):
            found[f"{kind}, % under the best member"] = (
                100 - 100 * found[kind] / found[kind][MEMBERS[table]].min()
            )
        found["thresholds' CPU seconds"] = [
            cpu_seconds(lambda data=shared | {"scores": values}: gene_thresholds(**data))
            for values in scores.values()
        ]
        print(f"\n{table}, {len(shared['labels']):,} variants\n{found.round(4).T.to_string()}")


if __name__ == "__main__":
    main()
