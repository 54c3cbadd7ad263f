"""Times the import of score files, and a month's ClinVar read and joined, against `bcftools annotate`.

    python -m benchmarks.score_join FOLDER

The files are simulated, and are reused if FOLDER has them. Needs Linux, bcftools, bgzip and tabix.
"""

import shutil
import tempfile
from pathlib import Path

from benchmarks.annotate import annotate, print_costs, values
from benchmarks.measure import VEPCAL, Cost, measure, typical
from benchmarks.simulated_files import (
    ALPHAMISSENSE,
    CLINVAR_FOR_BCFTOOLS,
    GTF,
    PROTEINS,
    RELEASES,
    REVEL,
    prepared_folder,
)

RUNS = 5  # of bcftools and of a later month, by turns


def run(scratch: Path, selection: str, release: Path, predictors: str) -> Cost:
    config = scratch / "vepcal.toml"
    model = f"[transcripts]\nfile = '{release.with_name(GTF)}'\n"
    config.write_text(f"[source]\nkind = 'clinvar'\npath = '{release}'\n{model}{predictors}")
    return measure(VEPCAL, "run", "--select", selection, "--config", config)


def forget_clinvar(data: Path, release: Path) -> None:
    """Leaves only what a month does not change: the score file's checksum and index, and the model."""
    release.touch()  # so that its checksum is not remembered
    for made in ("cache/clinvar", "staging/clinvar_raw", "staging/missense_variants"):
        shutil.rmtree(data / made)


def compare(variants: Path, annotated: Path) -> None:
    import pyarrow.parquet as pq  # last, as a measured child's peak memory starts from this process's

    ours, theirs = pq.read_table(variants).to_pydict(), values(annotated, "alphamissense")
    same = sum(
        theirs.get(f"chr{name}") == score
        for name, score in zip(ours["variant"], ours["alphamissense"], strict=True)
    )
    print(f"{same:,} of the cohort's {len(ours['variant']):,} variants have the score that bcftools gave.")


def main() -> None:
    folder = prepared_folder(__doc__)
    first, later = (folder / name for name in RELEASES.values())
    alphamissense = f"[predictors.alphamissense]\nfile = '{folder / ALPHAMISSENSE}'\n"
    revel = f"[predictors.revel]\nfile = '{folder / REVEL}'\n"
    own = f"[predictors.own]\nfile = '{folder / PROTEINS}'\ndamaging = 'high'\n"
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        annotated, cohort = scratch / "annotated.vcf.gz", "*missense_variants"
        imported = run(scratch, cohort, first, alphamissense)
        theirs, ours = [], []
        for _ in range(RUNS):
            theirs.append(annotate(folder / CLINVAR_FOR_BCFTOOLS, "alphamissense", folder, annotated))
            forget_clinvar(scratch / "data", later)
            ours.append(run(scratch, cohort, later, alphamissense))
            print(f"bcftools {theirs[-1]}; a later month {ours[-1]}", flush=True)
        yardstick = typical(theirs)
        costs = {
            "bcftools annotate, AlphaMissense": yardstick,
            "first import, with ClinVar read and joined": imported,
            "a later month's ClinVar, read and joined": typical(ours),
            "a folder of per-protein files added": run(scratch, cohort, later, alphamissense + own),
        }
        print_costs(costs, yardstick)
        yardstick = annotate(folder / CLINVAR_FOR_BCFTOOLS, "revel", folder, scratch / "revel.vcf.gz")
        imported = run(scratch, "revel/score_index", later, revel)
        print_costs(
            {"bcftools annotate, REVEL's five columns": yardstick, "first import of REVEL's zip": imported},
            yardstick,
        )
        compare(next(scratch.glob("data/staging/missense_variants/*/variants.parquet")), annotated)


if __name__ == "__main__":
    main()
