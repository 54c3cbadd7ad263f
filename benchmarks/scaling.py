"""A full release of simulated variants at each size: by command, from the UI and through Python."""

import argparse
import multiprocessing
import os
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from subprocess import DEVNULL

from benchmarks.measure import VEPCAL, forget_results, measure

SIZES, PANELS = (1_000, 265_000, 2_650_000), (2, 25)
GENES = 15_000
LAUNCH = """mutation { launchRun(executionParams: {selector: {jobName: "vepcal_refresh",
  repositoryLocationName: "vepcal_assets.definitions", repositoryName: "__repository__"}})
  { ... on LaunchRunSuccess { run { id } } } }"""


def write_table(path: Path, size: int, panel: int) -> None:
    """Scores of differing skill, coverage, scale and precision, clustered in genes of very unequal size."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    random = np.random.default_rng([size, panel])
    weights = random.lognormal(0, 1.3, min(GENES, size // 10))
    gene = random.choice(len(weights), size, p=weights / weights.sum())
    risk = random.normal(size=len(weights))[gene]
    pathogenic = risk + random.normal(size=size) > 0.8
    columns = {
        "chrom": gene % 22 + 1,
        "pos": np.arange(size) * 7 + 1,
        "ref": pa.repeat("C", size),
        "alt": pa.repeat("T", size),
        "gene": pa.array([f"SIM{number}" for number in range(len(weights))]).take(gene),
        "protein_change": pa.array([f"R{number}W" for number in range(2, 2002)]).take(
            random.integers(2000, size=size)
        ),
        "label": pa.array(["Benign", "Pathogenic"]).take(pathogenic.astype(int)),
        "stars": random.choice(4, size, p=[0.1, 0.6, 0.27, 0.03]),
        "frequency": (10 ** random.uniform(-6, -1.5, size)).round(7),
    }
    for number in range(panel):
        latent = random.uniform(1.2, 2.4) * (pathogenic - 0.5) + 0.3 * risk + random.normal(size=size)
        scores = 8 * latent if number % 4 == 3 else 1 / (1 + np.exp(-1.5 * latent))
        columns[f"p{number}"] = pa.array(
            scores.round((3, 4, 6)[number % 3]), mask=random.random(size) < number % 5 / 20
        )
    pyarrow.csv.write_csv(pa.table(columns), path)


def seconds_by_step(home: Path) -> str:
    """From the history of the last run."""
    import dagster as dg

    totals = defaultdict(float)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        for step in instance.get_run_step_stats(instance.get_runs(limit=1)[0].run_id):
            totals[re.sub(r"_stage_\d+$|.*__", "", step.step_key)] += step.end_time - step.start_time
    return ", ".join(f"{kind} {seconds:.1f}" for kind, seconds in totals.items())


def from_the_ui(config: Path) -> float:
    """From the request that the Materialize button sends until the run has succeeded."""
    from vepcal_assets_tests.services.processes import graphql, serving

    with serving([VEPCAL, "ui", "--config", config], stdout=DEVNULL, stderr=DEVNULL) as port:
        time.sleep(5)  # the daemon is still starting
        start = time.perf_counter()
        run = graphql(port, LAUNCH)["launchRun"]["run"]["id"]
        query = f'{{ runOrError(runId: "{run}") {{ ... on Run {{ status }} }} }}'
        while (status := graphql(port, query)["runOrError"]["status"]) != "SUCCESS":
            assert status != "FAILURE"
            time.sleep(0.5)
        return time.perf_counter() - start


def apart(function, *arguments):
    """In another process, which keeps this one small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def simulated_settings(folder: Path, size: int, panel: int) -> str:
    table = folder.absolute() / f"simulated_{size}_{panel}.csv"
    if not table.exists():
        apart(write_table, table, size, panel)
    return f'[source]\nkind = "table"\npath = "{table}"\nassembly = "GRCh38"\n' + "".join(
        f'[predictors.p{number}]\ndamaging = "high"\n' + "range = [0, 1]\n" * (number % 4 != 3)
        for number in range(panel)
    )


def main(folder: Path, sizes: tuple[int, ...] = SIZES, panels: tuple[int, ...] = PANELS) -> None:
    os.environ.pop("DAGSTER_HOME", None)
    folder.mkdir(parents=True, exist_ok=True)
    config, data = folder.absolute() / "vepcal.toml", folder.absolute() / "data"

    for panel in panels:
        for size in sizes:
            config.write_text(simulated_settings(folder, size, panel))
            print(f"{size:,} variants, {panel} predictors", flush=True)
            forget_results(data)
            print(f"  Python: {measure(sys.executable, '-m', 'benchmarks.plain', config)}")
            forget_results(data)
            print(f"  Command: {measure(VEPCAL, 'run', '--config', config)}")
            print(f"  Its steps, in seconds: {apart(seconds_by_step, data / 'dagster')}")
            forget_results(data)
            print(f"  UI: {apart(from_the_ui, config):.1f} s wall", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for scratch files")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--panels", type=int, nargs="+", default=PANELS)
    main(**vars(parser.parse_args()))
