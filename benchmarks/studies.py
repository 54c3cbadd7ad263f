"""The three studies from a cached snapshot of simulated documents: Node scripts against vepcal."""

import argparse
import compileall
import json
import multiprocessing
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.measure import VEPCAL, Cost, forget_results, measure, typical

DOCUMENTS = 372_927
STUDIES = "*alphamissense/calibration,*revel/calibration,*alphamissense/shape"
SCRIPTS = sorted(Path(__file__).with_name("node").glob("study_*.mjs"))


def serve(cache: Path, urls: multiprocessing.Queue) -> None:
    """Writes the scripts' cache, with only the fields that they use, then serves the whole documents."""
    from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents

    slim = []

    def documents():
        for document in simulated_documents(DOCUMENTS, seed=7):
            used = {
                key: document["dbnsfp"][key]
                for key in ("aa", "alphamissense", "revel")
                if key in document["dbnsfp"]
            }
            records = document["clinvar"]["rcv"]
            kept = ("clinical_significance", "review_status")
            records = [
                {key: one[key] for key in kept}
                for one in (records if isinstance(records, list) else [records])
            ]
            slim.append(
                json.dumps(
                    {"_id": document["_id"], "clinvar": {"rcv": records}, "dbnsfp": used},
                    separators=(",", ":"),
                )
            )
            yield document

    with MyVariantServer(documents()) as server:
        cache.write_text(f"[{','.join(slim)}]")
        urls.put(server.url)
        time.sleep(24 * 3600)


def through_python(variants: Path, repeats: int) -> float:
    import pandas as pd

    from vepcal_assets.stats import calibration_table, shape_summary

    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        rows = pd.read_parquet(variants, columns=["label", "alphamissense", "revel"])
        calibration_table(rows["alphamissense"], rows["label"])
        calibration_table(rows["revel"], rows["label"])
        shape_summary(rows["alphamissense"], rows["label"])
        times.append(time.perf_counter() - start)
    return median(times[1:])  # the first call also imports


def main(folder: Path, repeats: int = 5) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(__file__).parents[1] / "vepcal_assets", quiet=1)  # as an install does
    cache, config, data = folder / "documents.json", folder / "vepcal.toml", folder / "data"
    urls = multiprocessing.Queue()
    server = multiprocessing.Process(target=serve, args=(cache, urls), daemon=True)
    server.start()
    config.write_text(f'[source]\nkind = "myvariant"\nurl = "{urls.get()}"\n')
    run = (VEPCAL, "run", "--config", config)
    print(f"Download and first release: {measure(*run)}")

    def afresh(*command: str | Path) -> Cost:
        forget_results(data)
        return measure(*command)

    def node() -> Cost:
        walls, cpus, peaks = zip(*(measure("node", script, cache) for script in SCRIPTS), strict=True)
        return Cost(sum(walls), sum(cpus), max(peaks))

    keys = ["clinvar_raw", "missense_variants", *STUDIES.replace("*", "").split(",")]
    contenders = {
        "Three Node scripts": node,
        "vepcal run --select": lambda: afresh(*run, "--select", STUDIES),
        "The same steps and checks without Dagster": lambda: afresh(
            sys.executable, "-m", "benchmarks.plain", config, *keys
        ),
        "A full release": lambda: afresh(*run),
    }
    rounds = [[contender() for contender in contenders.values()] for _ in range(repeats)]
    costs = dict(zip(contenders, map(typical, zip(*rounds, strict=True)), strict=True))
    server.terminate()
    baseline = costs["Three Node scripts"].wall
    print(f"The scripts' cache is {cache.stat().st_size / 1e6:.0f} MB. Medians of {repeats} rounds:")
    for name, cost in costs.items():
        print(f"{name}: {cost}; {baseline / cost.wall:.2f} times as fast as the scripts")
    seconds = through_python(next(data.glob("releases/*/variants.parquet")), repeats)
    print(f"Python, from variants.parquet: {seconds:.3f} s; {baseline / seconds:.0f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for scratch files")
    main(parser.parse_args().folder)
