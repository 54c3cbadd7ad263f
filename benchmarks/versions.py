"""A release of many predictors by this checkout and by another, side by side."""

import argparse
import os
from pathlib import Path

from benchmarks.measure import VEPCAL, forget_results, measure, typical
from benchmarks.scaling import simulated_settings

CLINGEN = "sift fathmm vest4 revel gerp phylop ea bayesdel mutpred2 cadd polyphen2_hvar mpc primateai"


def compare(name: str, settings: str, checkouts: dict[str, Path], folder: Path, repeats: int) -> None:
    def release(label: str):
        config = folder / label / "vepcal.toml"
        config.parent.mkdir(exist_ok=True)
        config.write_text(settings)
        forget_results(config.parent / "data")
        return measure("env", f"PYTHONPATH={checkouts[label]}", VEPCAL, "run", "--config", config)

    rounds = [[release(label) for label in checkouts] for _ in range(repeats)]
    this, other = map(typical, zip(*rounds, strict=True))
    print(
        f"{name}\n  This: {this}\n  Other: {other}\n  {other.wall / this.wall:.2f} times as fast", flush=True
    )


def main(folder: Path, other: Path, clingen: Path | None, sizes: list[int], repeats: int) -> None:
    os.environ.pop("DAGSTER_HOME", None)
    folder.mkdir(parents=True, exist_ok=True)
    checkouts = {"this": Path(__file__).parents[1], "other": other.absolute()}
    compare("Warming up, as a first run compiles", simulated_settings(folder, 1_000, 1), checkouts, folder, 1)
    if clingen:
        table = f'[source]\nkind = "table"\npath = "{clingen.absolute()}"\n'
        panel = "".join(f"[predictors.{name}]\n" for name in CLINGEN.split())
        compare("ClinGen's table, 13 predictors", table + panel, checkouts, folder, repeats)
    for size in sizes:
        settings = simulated_settings(folder, size, 25)
        compare(f"{size:,} simulated variants, 25 predictors", settings, checkouts, folder, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for scratch files")
    parser.add_argument(
        "other", type=Path, help="a checkout of another version, whose libraries are installed"
    )
    parser.add_argument("--clingen", type=Path, help="the 2019 table of Pejaver et al., with 13 predictors")
    parser.add_argument("--sizes", type=int, nargs="*", default=[265_000])
    parser.add_argument("--repeats", type=int, default=1)
    main(**vars(parser.parse_args()))
