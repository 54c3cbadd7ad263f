"""Time and memory of grading: python -m benchmarks.grade FOLDER [--vep FILE] [--scale 0.1]

The VCF repeats the records of FILE, which is VEP's output with dbNSFP's REVEL_score, so that one in 20 is
missense. Without FILE it repeats simulated records of the same width. FOLDER keeps the inputs for next time.
"""

import argparse
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import VEPCAL, measure, typical

VCF_RECORDS = 430_000
TABLE_ROWS = (1_000, 265_000, 2_650_000)
RUNS = 5
_SCORES = ("REVEL", "AlphaMissense", "VEST4", "MutPred2", "VARITY_R", "PrimateAI", "MPC", "BayesDel_noAF")
_FIELDS = [
    *("Allele", "Consequence", "SYMBOL", "Feature", "CANONICAL", "Amino_acids", "Ensembl_transcriptid"),
    *(f"{name}_score" for name in _SCORES),
    *(f"SpliceAI_pred_DS_{kind}" for kind in ("AG", "AL", "DG", "DL")),
    *(f"other_{number}" for number in range(150)),
]


def _table(rows: int) -> Iterator[str]:
    draw = random.Random(0)
    yield "chrom,pos,ref,alt,gene,consequence,REVEL,AlphaMissense\n"
    for row in range(rows):
        yield f"1,{row + 1},C,T,G{row // 100},missense_variant,{draw.random():.3f},{draw.random():.4f}\n"


def _transcript_rows(rows: int, *, shuffled: bool) -> list[str]:
    """VEP's table, with five transcripts for each variant."""
    draw = random.Random(0)
    lines = [
        f"1:{row // 5 + 1}\tT\tG{row // 500}\tENST{row // 500}{row % 5}\t{'YES' * (row % 5 == 0)}\t"
        f"missense_variant\t{draw.random():.3f}\n"
        for row in range(rows)
    ]
    if shuffled:
        draw.shuffle(lines)
    return ["Location\tAllele\tSYMBOL\tFeature\tCANONICAL\tConsequence\tREVEL\n", *lines]


def _simulated_vep() -> Iterator[str]:
    draw = random.Random(0)
    yield "##fileformat=VCFv4.2\n"
    yield f'##INFO=<ID=CSQ,Number=.,Type=String,Description="Simulated. Format: {"|".join(_FIELDS)}">\n'
    yield "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    for record in range(2000):
        missense, transcripts = record % 20 == 0, [f"ENST{record}{n}" for n in range(draw.randint(1, 12))]
        scores = ["&".join(f"{draw.random():.3f}" for _ in transcripts) * missense for _ in _SCORES]
        shared = ["P/L" * missense, "&".join(transcripts) * missense, *scores]
        shared += [f"{draw.random() ** 9:.2f}" for _ in range(4)]
        shared += [f"{draw.random():.6f}" * (draw.random() < 0.4) for _ in range(150)]
        consequence = "missense_variant" if missense else "intron_variant"
        entries = (
            "|".join(["T", consequence, f"G{record}", name, "YES" * (name == transcripts[0]), *shared])
            for name in transcripts
        )
        yield f"1\t1\t.\tC\tT\t.\t.\tCSQ={','.join(entries)}\n"


def _repeated(lines: list[str], records: int) -> Iterator[str]:
    yield lines[0]
    yield "##contig=<ID=1>\n"
    yield from (line for line in lines[1:] if line.startswith("#") and not line.startswith("##contig"))
    rests = [line.split("\t", 2)[2] for line in lines if not line.startswith("#")]
    missense, others = (cycle([r for r in rests if ("missense" in r) == wanted]) for wanted in (True, False))
    for record in range(records):
        yield f"1\t{record + 1}\t{next(others if record % 20 else missense)}"


def _vcf(folder: Path, vep: Path | None, records: int) -> Path:
    path = folder / f"{vep.stem if vep else 'simulated'}_{records}.vcf.gz"
    if not path.exists():
        lines = vep.read_text("utf-8").splitlines(keepends=True) if vep else list(_simulated_vep())
        draft = path.with_suffix(".part")
        with (
            draft.open("wb") as file,
            subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=file, encoding="utf-8") as bgzip,
        ):
            bgzip.stdin.writelines(_repeated(lines, records))
        draft.rename(path)
    return path


def compare_on_vep(folder: Path, vep: Path | None, records: int) -> None:
    path, output = _vcf(folder, vep, records), folder / "out.vcf.gz"
    commands = {
        "bcftools +split-vep, REVEL": [
            "bcftools",
            "+split-vep",
            "-c",
            "REVEL_score",
            "-Oz",
            "-o",
            output,
            path,
        ],
        "vepcal grade, REVEL": [VEPCAL, "grade", path, "-o", output, "--predictor", "revel"],
        "vepcal grade, every predictor": [VEPCAL, "grade", path, "-o", output],
    }
    print(f"{records:,} records repeated from {vep.name if vep else 'simulated ones'}, bgzip in and out")
    costs = {name: [] for name in commands}
    for name in islice(cycle(commands), RUNS * len(commands)):
        costs[name].append(measure(*commands[name]))
    baseline = typical(next(iter(costs.values())))
    for name, runs in costs.items():
        print(
            f"  {name}: {typical(runs)}, {baseline.wall / typical(runs).wall:.1f} times as fast", flush=True
        )


def time_table(folder: Path, rows: int) -> None:
    path = folder / f"simulated_{rows}.csv"
    if not path.exists():
        with path.open("w", encoding="utf-8") as file:
            file.writelines(_table(rows))
    cost = measure(VEPCAL, "grade", path, "-o", folder / "out.csv")
    print(f"A simulated table of {rows:,} missense rows, two predictors: {cost}", flush=True)


def compare_orders(folder: Path, rows: int) -> None:
    for order in ("sorted", "shuffled"):
        path = folder / f"{order}_{rows}.tsv"
        if not path.exists():
            path.write_text("".join(_transcript_rows(rows, shuffled=order == "shuffled")))
        cost = typical(measure(VEPCAL, "grade", path, "-o", folder / "out.tsv") for _ in range(RUNS))
        print(f"A simulated table of {rows:,} transcripts' rows, {order}: {cost}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vep", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    if not (shutil.which("bcftools") and shutil.which("bgzip")):
        sys.exit("This benchmark needs bcftools and bgzip.")
    options.folder.mkdir(parents=True, exist_ok=True)
    compare_on_vep(options.folder, options.vep, int(VCF_RECORDS * options.scale))
    for size in TABLE_ROWS:
        time_table(options.folder, int(size * options.scale))
    compare_orders(options.folder, int(1_500_000 * options.scale))
