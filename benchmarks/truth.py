"""What a simulated truth set of a million rows adds to the demo's release: `python -m benchmarks.truth`."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Outputs
from vepcal_assets.config.settings import Settings
from vepcal_assets.release.publishing import publish

ROWS, GENES = 1_000_000, 500


def simulated_assays() -> pd.DataFrame:
    random = np.random.default_rng(0)
    abnormal, row = random.random(ROWS) < 0.2, pd.Series(range(ROWS))
    scores = {
        name: np.where(abnormal, random.beta(3, 1, ROWS), random.beta(1, 3, ROWS)).round(4)
        for name in ("AlphaMissense", "REVEL")
    }
    keys = {
        "chrom": "1",
        "pos": row + 1,
        "ref": "C",
        "alt": "T",
        "gene": "GENE" + (row % GENES).astype(str),
        "protein_change": "R" + (row // GENES + 2).astype(str) + "W",
    }
    return pd.DataFrame(keys | {"label": np.where(abnormal, "LOF", "FUNC")} | scores)


def seconds(settings: Settings) -> tuple[float, float]:
    """The wall time and the CPU time of a release."""
    wall, cpu = time.perf_counter(), time.process_time()
    outputs = Outputs(settings, plan(settings))
    for key in outputs.steps:
        outputs.materialize(key)
    publish(outputs)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulated_assays().to_csv(folder / "assays.csv", index=False)
        assays = {"file": folder / "assays.csv", "labels": {"pathogenic": ["LOF"], "benign": ["FUNC"]}}
        for run, truth in (("warming up", {}), ("without the set", {}), ("with the set", {"assays": assays})):
            given = {"data_dir": folder / run, "source": {"kind": "demo"}, "truth": truth}
            print("{}: {:.1f} s, {:.1f} s of CPU".format(run, *seconds(Settings.model_validate(given))))


if __name__ == "__main__":
    main()
