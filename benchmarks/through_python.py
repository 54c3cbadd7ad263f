"""One call of the Python interface, for `studies`. It prints the call's wall and CPU seconds, as JSON.

Usage: `evaluate SNAPSHOT`, `evaluate_again SNAPSHOT` or `open_release SETTINGS`.
"""

import json
import resource
import sys
import time

import pandas as pd

import vepcal_assets

# Of a cached MyVariant download: every document, with each predictor's most damaging score.
COLUMNS = ["chrom", "pos", "ref", "alt", "gene", "protein_change", "significance", "review_status"]
SCORES = {"score:alphamissense": "alphamissense", "score:revel": "revel"}


def evaluate(snapshot: str) -> dict:
    frame = pd.read_parquet(snapshot, columns=[*COLUMNS, *SCORES]).rename(columns=SCORES)
    return vepcal_assets.evaluate(frame, select=["studies"]).result


def open_release(config: str) -> dict:
    release = vepcal_assets.open_release(config)
    assert len(release.variants)
    return release.result


if __name__ == "__main__":
    task, path = sys.argv[1:]
    if task == "evaluate_again":
        evaluate(path)
    wall, cpu = time.perf_counter(), time.process_time()
    result = open_release(path) if task == "open_release" else evaluate(path)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    figures = [study["headline"] + study["table"] for study in result["studies"]]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(json.dumps({"wall": wall, "cpu": cpu, "megabytes": megabytes, "figures": figures}))
