"""Time and memory of grading a simulated table and VCF: python -m benchmarks.grade [ROWS ...]"""

import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import VEPCAL, Cost, measure

SIZES = (1_000, 265_000, 2_650_000)
_IN_PYTHON = "import sys; from vepcal_assets.grading import grade_file; grade_file(*sys.argv[1:])"
_VCF_HEADER = (
    "##fileformat=VCFv4.2\n"
    '##INFO=<ID=CSQ,Number=.,Type=String,Description="Consequence annotations from Ensembl VEP. Format: '
    'Allele|Consequence|SYMBOL|Amino_acids|REVEL|am_pathogenicity">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
)


def _table(rows: int, draw: random.Random) -> Iterator[str]:
    yield "chrom,pos,ref,alt,gene,consequence,REVEL,AlphaMissense\n"
    for row in range(rows):
        yield f"1,{row + 1},C,T,G{row // 100},missense_variant,{draw.random():.3f},{draw.random():.4f}\n"


def _vcf(rows: int, draw: random.Random) -> Iterator[str]:
    """Two transcripts an allele, and two alleles in one record of 20."""
    yield _VCF_HEADER
    for row in range(rows):
        alts = "T" if row % 20 else "AT"
        entries = ",".join(
            f"{alt}|missense_variant|G{row // 100}|P/L|{draw.random():.3f}|{draw.random():.4f},"
            f"{alt}|intron_variant|G{row // 100}|||"
            for alt in alts
        )
        yield f"1\t{row + 1}\t.\tC\t{','.join(alts)}\t.\t.\tCSQ={entries}\n"


def grading_costs(sizes: Iterable[int] = SIZES) -> Iterator[tuple[str, int, str, Cost]]:
    """The kind of file, its rows, "command" or "Python", and the cost of one run with its start-up."""
    for rows in sizes:
        for kind, lines in {"csv": _table, "vcf": _vcf}.items():
            with TemporaryDirectory() as folder:
                path, output = Path(folder, f"in.{kind}"), Path(folder, f"out.{kind}")
                with path.open("w", encoding="utf-8") as file:
                    file.writelines(lines(rows, random.Random(0)))
                yield kind, rows, "command", measure(VEPCAL, "grade", path, "--output", output)
                yield kind, rows, "Python", measure(sys.executable, "-c", _IN_PYTHON, path, output)


if __name__ == "__main__":
    for kind, rows, way, cost in grading_costs([int(size) for size in sys.argv[1:]] or SIZES):
        print(f"{kind} {rows:>9,} rows, {way}: {cost}", flush=True)
