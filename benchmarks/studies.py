"""The three studies from a cached snapshot of simulated documents: Node scripts against vepcal."""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
import tomllib
from multiprocessing.synchronize import Event
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.measure import VEPCAL, Cost, forget_results, measure, typical

DOCUMENTS = 372_927
THROUGH_PYTHON = (sys.executable, "-m", "benchmarks.through_python")
OPENING = "open_release with its variants, beyond importing pandas"
SCRIPTS = sorted(Path(__file__).with_name("node").glob("study_*.mjs"))


def slim(document: dict) -> str:
    """A document with only the fields that the scripts use."""
    scores = {
        key: document["dbnsfp"][key] for key in document["dbnsfp"].keys() & {"aa", "alphamissense", "revel"}
    }
    records = document["clinvar"]["rcv"]
    records = [
        {key: record[key] for key in ("clinical_significance", "review_status")}
        for record in (records if isinstance(records, list) else [records])
    ]
    kept = {"_id": document["_id"], "clinvar": {"rcv": records}, "dbnsfp": scores}
    return json.dumps(kept, separators=(",", ":"))


def serve(cache: Path, config: Path, ready: Event) -> None:
    """Writes the scripts' cache and vepcal's settings, and serves the documents.

    Once vepcal has downloaded them, it asks only for the build and the count, at the same address.
    """
    from vepcal_assets_tests.sources.myvariant_server import MyVariantServer, simulated_documents

    server, slimmed = MyVariantServer(), []

    def documents():
        for document in simulated_documents(DOCUMENTS, seed=7):
            slimmed.append(slim(document))
            yield document

    if pointer := next(config.parent.glob("data/cache/myvariant/*/latest.json"), None):
        server.port = urlsplit(tomllib.loads(config.read_text())["source"]["url"]).port
        about = pointer.parent / json.loads(pointer.read_text())["folder"] / "download.json"
        count, answer = {"total": json.loads(about.read_text())["total"]}, server.answer
        server.answer = lambda path, params: (200, count) if "q" in params else answer(path, params)
    else:
        server.serve(documents())
        cache.write_text(f"[{','.join(slimmed)}]")
    with server:
        config.write_text(f'[source]\nkind = "myvariant"\nurl = "{server.url}"\n')
        ready.set()
        time.sleep(24 * 3600)


def within_python(task: str, path: Path, figures: list) -> Cost:
    """The cost of one call, without importing pandas. It must give the command's figures."""
    found = json.loads(subprocess.check_output([*THROUGH_PYTHON, task, path]))
    if found["figures"] != figures:
        sys.exit(f"{task} and the command give different figures.")
    return Cost(found["wall"], found["cpu"], found["megabytes"])


def main(folder: Path, repeats: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    cache, config, data = folder / "documents.json", folder / "vepcal.toml", folder / "data"
    ready = multiprocessing.Event()
    server = multiprocessing.Process(target=serve, args=(cache, config, ready), daemon=True)
    server.start()
    while not ready.wait(1):
        if not server.is_alive():
            sys.exit("The server did not start.")
    run = (VEPCAL, "run", "--config", config)
    forget_results(data)
    print(f"First release, with the download unless it is cached: {measure(*run)}")

    def afresh(*command: str | Path) -> Cost:
        forget_results(data)
        return measure(*command)

    def node() -> Cost:
        walls, cpus, peaks = zip(*(measure("node", script, cache) for script in SCRIPTS), strict=True)
        return Cost(sum(walls), sum(cpus), max(peaks))

    studies = json.loads(next(data.glob("releases/*/result.json")).read_text())["studies"]
    figures = [study["headline"] + study["table"] for study in studies]
    snapshot = next(data.glob("cache/myvariant/*/*/records-*.parquet"))
    contenders = {
        "Three Node scripts": node,
        "vepcal run --select": lambda: afresh(*run, "--select", "*studies"),
        "evaluate, in a new Python": lambda: measure(*THROUGH_PYTHON, "evaluate", snapshot),
        "evaluate, in a running Python": lambda: within_python("evaluate_again", snapshot, figures),
        "A full release": lambda: afresh(*run),
        OPENING: lambda: within_python("open_release", config, figures),
    }
    rounds = [[contender() for contender in contenders.values()] for _ in range(repeats)]
    costs = dict(zip(contenders, map(typical, zip(*rounds, strict=True)), strict=True))
    server.terminate()
    baseline = costs["Three Node scripts"].wall
    print(f"The scripts' cache is {cache.stat().st_size / 1e6:.0f} MB. Medians of {repeats} rounds:")
    opening = costs.pop(OPENING)
    for name, cost in costs.items():
        print(f"{name}: {cost}; {baseline / cost.wall:.2f} times as fast as the scripts")
    print(f"{OPENING}: {opening}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for scratch files")
    parser.add_argument("--repeats", type=int, default=5)
    main(**vars(parser.parse_args()))
