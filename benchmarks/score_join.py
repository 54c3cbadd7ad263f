"""Times ClinVar's import and its join to AlphaMissense against one `bcftools annotate`, on simulated files.

    python -m benchmarks.score_join FOLDER

The files have the real ones' layout and size, and are reused if FOLDER has them. Needs Linux, bcftools,
bgzip and tabix.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measure import VEPCAL, Cost, measure

CONTIGS = [*map(str, range(1, 23)), "X", "Y"]
GENES = 19_200
BASES, RESIDUES = pa.array(list("ACGT")), pa.array(list("ARNDCQEGHILKMFPSTWYV"))
MONTHS = ("2026-01-04", "2026-02-01")
MISSENSE_SHARE = 0.55
SIGNIFICANCE = {
    "Uncertain_significance": 0.85,
    "Conflicting_classifications_of_pathogenicity": 0.05,
    "Likely_benign": 0.05,
    "Benign": 0.015,
    "Likely_pathogenic": 0.018,
    "Pathogenic": 0.012,
    "Pathogenic/Likely_pathogenic": 0.005,
}
REVIEW = {
    "criteria_provided,_single_submitter": 0.78,
    "criteria_provided,_multiple_submitters,_no_conflicts": 0.18,
    "no_assertion_criteria_provided": 0.035,
    "reviewed_by_expert_panel": 0.005,
}
OTHER_EFFECTS = {
    "SO:0001819|synonymous_variant": 0.45,
    "SO:0001627|intron_variant": 0.35,
    "SO:0001587|nonsense": 0.1,
    "SO:0001624|3_prime_UTR_variant,SO:0001619|non-coding_transcript_variant": 0.1,
}
INFO_KEYS = (
    "AF_ESP AF_EXAC AF_TGP ALLELEID CLNDISDB CLNDN CLNHGVS CLNREVSTAT CLNSIG CLNSIGSCV CLNVC CLNVCSO CLNVI "
    "GENEINFO MC ORIGIN RS"
)


def text(*parts):
    """Joins strings and arrays, row by row."""
    arrays = (part if isinstance(part, str) else pc.cast(pa.array(part), pa.string()) for part in parts)
    return pc.binary_join_element_wise(*arrays, "")


def draw(rng, shares, count):
    return pa.array(list(shares)).take(rng.choice(len(shares), count, p=list(shares.values())))


def coding_changes(contig, rows):
    """One contig's missense changes, sorted: exons of 150 bases, and three in four of their SNVs."""
    rng = np.random.default_rng(CONTIGS.index(contig))
    count, genes = rows // len(CONTIGS), GENES // len(CONTIGS)
    slots = np.sort(rng.choice(count * 4 // 3, count, replace=False))
    site = slots // 3
    sites = site[-1] + 1
    gene, offset = np.divmod(site, sites // genes + 1)
    ref = rng.integers(0, 4, sites)[site]
    residue = rng.integers(0, 20, sites)[site // 3]
    return {
        "pos": 60_000 + site + site // 150 * 9_973,
        "ref": ref,
        "alt": (ref + 1 + slots % 3) % 4,
        "gene": gene + genes * CONTIGS.index(contig),
        "codon": offset // 3 + 2,
        "from": residue,
        "to": (residue + rng.integers(1, 20, count)) % 20,
        "score": np.round(rng.beta(0.5, 0.7, count), 4),
    }


def alphamissense_lines(rows) -> Iterator[pa.Array]:
    yield pa.array(
        [
            "# Simulated\n#\n# No licence\n#CHROM\tPOS\tREF\tALT\tgenome\tuniprot_id\ttranscript_id\t"
            "protein_variant\tam_pathogenicity\tam_class\n"
        ]
    )
    classes = pa.array(["likely_benign", "ambiguous", "likely_pathogenic"])
    for contig in CONTIGS:
        c = coding_changes(contig, rows)
        yield text(
            *(f"chr{contig}\t", c["pos"], "\t", BASES.take(c["ref"]), "\t", BASES.take(c["alt"])),
            *("\thg38\tQ", c["gene"] + 10_000, "\tENST00000", c["gene"] + 300_000, ".4\t"),
            *(RESIDUES.take(c["from"]), c["codon"], RESIDUES.take(c["to"]), "\t", c["score"], "\t"),
            *(classes.take(np.digitize(c["score"], [0.34, 0.564])), "\n"),
        )


def clinvar_lines(records, rows, date) -> Iterator[pa.Array]:
    yield pa.array(
        [
            f"##fileformat=VCFv4.1\n##fileDate={date}\n##source=Simulated\n##reference=GRCh38\n",
            *(f"##contig=<ID={contig}>\n" for contig in CONTIGS),
            *(f'##INFO=<ID={key},Number=.,Type=String,Description="">\n' for key in INFO_KEYS.split()),
            "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n",
        ]
    )
    rng, count = np.random.default_rng(int(date.replace("-", ""))), records // len(CONTIGS)

    def sometimes(share, *parts):
        return pc.if_else(rng.random(count) < share, text(*parts), "")

    def number(digits):
        return rng.integers(10 ** (digits - 1), 10**digits, count)

    for order, contig in enumerate(CONTIGS):
        changes = coding_changes(contig, rows)
        chosen = np.sort(rng.choice(len(changes["pos"]), count, replace=False))
        c = {name: column[chosen] for name, column in changes.items()}
        pos, ref, alt, gene = c["pos"], BASES.take(c["ref"]), BASES.take(c["alt"]), c["gene"]
        ids = order * count + rng.permutation(count) + 1
        missense = rng.random(count) < MISSENSE_SHARE
        effect = pc.if_else(missense, "SO:0001583|missense_variant", draw(rng, OTHER_EFFECTS, count))
        frequencies = (
            sometimes(share, f"AF_{name}=0.000", number(2), ";")
            for name, share in {"ESP": 0.05, "EXAC": 0.12, "TGP": 0.05}.items()
        )
        disease = ("MONDO:MONDO:00", gene + 10_000, ",MedGen:C", gene + 3_000_000, ",OMIM:", gene + 600_000)
        yield text(
            *(f"{contig}\t", pos, "\t", ids, "\t", ref, "\t", alt, "\t.\t.\t", *frequencies),
            *("ALLELEID=", ids + 15_000, ";CLNDISDB=", *disease, sometimes(0.4, "|", *disease)),
            *("|MedGen:C3661900;CLNDN=Autosomal_recessive_simulated_disorder_type_", gene),
            *(sometimes(0.4, "|Inborn_genetic_diseases_of_group_", number(2)), "|not_provided"),
            *(f";CLNHGVS=NC_0000{order + 1:02}.11:g.", pos, ref, ">", alt),
            *(";CLNREVSTAT=", draw(rng, REVIEW, count), ";CLNSIG=", draw(rng, SIGNIFICANCE, count)),
            *(";CLNSIGSCV=SCV00", number(7), sometimes(0.25, "|SCV00", number(7))),
            ";CLNVC=single_nucleotide_variant;CLNVCSO=SO:0001483",
            *(sometimes(0.8, ";CLNVI=ClinGen:CA", number(9)), ";GENEINFO=GENE", gene, ":", gene + 1),
            *(sometimes(0.08, "|GENE", gene, "-AS1:", gene + 100_000), ";MC=", effect, ";ORIGIN=1"),
            *(sometimes(0.7, ";RS=", number(9)), "\n"),
        )


def write_bgzip(path: Path, blocks: Iterable[pa.Array], *tabix_options: str) -> None:
    if Path(f"{path}.tbi").exists():
        return
    with path.open("wb") as file, subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=file) as bgzip:
        for lines in blocks:
            bgzip.stdin.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    subprocess.run(["tabix", *tabix_options, path], check=True)


def generate(releases: list[Path], scores: Path, records: int, rows: int) -> None:
    write_bgzip(scores, alphamissense_lines(rows), "-s1", "-b2", "-e2")
    for path, date in zip(releases, MONTHS, strict=True):
        write_bgzip(path, clinvar_lines(records, rows, date), "-p", "vcf")


def annotate(release: Path, scores: Path, scratch: Path) -> Cost:
    header = scratch / "header.txt"
    header.write_text('##INFO=<ID=AM,Number=1,Type=Float,Description="AlphaMissense">\n')
    return measure(
        *("bcftools", "annotate", "-a", scores, "-h", header, "-c", "CHROM,POS,REF,ALT,-,-,-,-,AM"),
        *("-Oz", "-o", scratch / "annotated.vcf.gz", release),
    )


def run_vepcal(release: Path, scores: Path, scratch: Path) -> Cost:
    config = scratch / "vepcal.toml"
    config.write_text(
        f"[source]\nkind = 'clinvar'\npath = '{release}'\n[predictors.alphamissense]\nfile = '{scores}'\n"
    )
    return measure(VEPCAL, "run", "--select", "*missense_variants", "--config", config)


def join_alone(scratch: Path) -> Cost:
    """The step that selects the cohort and joins it, with ClinVar already converted."""
    shutil.rmtree(scratch / "data" / "staging" / "missense_variants")
    return measure(VEPCAL, "run", "--select", "missense_variants", "--config", scratch / "vepcal.toml")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=4_000_000)
    parser.add_argument("--rows", type=int, default=72_000_000)
    options = parser.parse_args()
    folder = options.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    releases = [folder / f"clinvar_{date}_{options.records}.vcf.gz" for date in MONTHS]
    scores = folder / f"alphamissense_{options.rows}.tsv.gz"
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory would otherwise start from the generator's
        pool.submit(generate, releases, scores, options.records, options.rows).result()

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        costs = {
            "bcftools annotate": annotate(releases[0], scores, Path(scratch)),
            "vepcal, first import": run_vepcal(releases[0], scores, Path(scratch)),
            "vepcal, a later month": run_vepcal(releases[1], scores, Path(scratch)),
            "its join step alone": join_alone(Path(scratch)),
        }
    print(f"{'':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'wall / bcftools':>17}")
    for name, cost in costs.items():
        ratio = cost.wall / costs["bcftools annotate"].wall
        print(f"{name:24}{cost.wall:8.1f}{cost.cpu:8.1f}{cost.megabytes:9.0f}{ratio:17.2f}")


if __name__ == "__main__":
    main()
