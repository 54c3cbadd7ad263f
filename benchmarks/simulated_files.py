"""Simulated files with the layout, size and width of ClinVar's VCF, score files and a called genome.

    python -m benchmarks.simulated_files FOLDER

Files that FOLDER already has are kept. Needs bgzip and tabix.
"""

import argparse
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets_tests.transcripts.made import Made, write_gtf

ALPHAMISSENSE = "AlphaMissense_hg38.tsv.gz"
REVEL = "revel-v1.3_all_chromosomes.zip"
REVEL_FOR_BCFTOOLS = "revel_grch38.tsv.gz"
# The later release, with contigs spelled as the score files have them. Without that, bcftools joins nothing.
CLINVAR_FOR_BCFTOOLS = "clinvar_with_chr.vcf.gz"
PROTEINS, PROTEIN_FILES = "per_protein", 1298
GENOME = "genome.vcf.gz"
GTF = "transcripts.gtf.gz"
RELEASES = {"2026-01-04": "clinvar_20260104.vcf.gz", "2026-02-01": "clinvar_20260201.vcf.gz"}
SCORE_ROWS, CLINVAR_RECORDS, GENOME_RECORDS = 72_000_000, 4_000_000, 5_000_000

CONTIGS = [*map(str, range(1, 23)), "X", "Y"]
GENES = 19_200
BASES, RESIDUES = pa.array(list("ACGT")), pa.array(list("ARNDCQEGHILKMFPSTWYV"))
MISSENSE_SHARE = 0.55
MISSENSE_SIGNIFICANCE = {
    "Uncertain_significance": 0.85,
    "Conflicting_classifications_of_pathogenicity": 0.05,
    "Likely_benign": 0.05,
    "Benign": 0.015,
    "Likely_pathogenic": 0.018,
    "Pathogenic": 0.012,
    "Pathogenic/Likely_pathogenic": 0.005,
}
OTHER_SIGNIFICANCE = {
    "Likely_benign": 0.6,
    "Benign": 0.1,
    "Uncertain_significance": 0.12,
    "Conflicting_classifications_of_pathogenicity": 0.03,
    "Pathogenic": 0.1,
    "Likely_pathogenic": 0.05,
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


def clinvar_lines(records, rows, date, prefix="") -> Iterator[pa.Array]:
    yield pa.array(
        [
            f"##fileformat=VCFv4.1\n##fileDate={date}\n##source=Simulated\n##reference=GRCh38\n",
            *(f"##contig=<ID={prefix}{contig}>\n" for contig in CONTIGS),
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
        significance = pc.if_else(
            missense, draw(rng, MISSENSE_SIGNIFICANCE, count), draw(rng, OTHER_SIGNIFICANCE, count)
        )
        alt = pc.if_else(~missense & (rng.random(count) < 0.15), text(ref, alt, "TG"), alt)
        frequencies = (
            sometimes(share, f"AF_{name}=0.000", number(2), ";")
            for name, share in {"ESP": 0.05, "EXAC": 0.12, "TGP": 0.05}.items()
        )
        disease = ("MONDO:MONDO:00", gene + 10_000, ",MedGen:C", gene + 3_000_000, ",OMIM:", gene + 600_000)
        yield text(
            *(f"{prefix}{contig}\t", pos, "\t", ids, "\t", ref, "\t", alt, "\t.\t.\t", *frequencies),
            *("ALLELEID=", ids + 15_000, ";CLNDISDB=", *disease, sometimes(0.4, "|", *disease)),
            *("|MedGen:C3661900;CLNDN=Autosomal_recessive_simulated_disorder_type_", gene),
            *(sometimes(0.4, "|Inborn_genetic_diseases_of_group_", number(2)), "|not_provided"),
            *(f";CLNHGVS=NC_0000{order + 1:02}.11:g.", pos, ref, ">", alt),
            *(";CLNREVSTAT=", draw(rng, REVIEW, count), ";CLNSIG=", significance),
            *(";CLNSIGSCV=SCV00", number(7), sometimes(0.25, "|SCV00", number(7))),
            ";CLNVC=single_nucleotide_variant;CLNVCSO=SO:0001483",
            *(sometimes(0.8, ";CLNVI=ClinGen:CA", number(9)), ";GENEINFO=GENE", gene, ":", gene + 1),
            *(sometimes(0.08, "|GENE", gene, "-AS1:", gene + 100_000), ";MC=", effect, ";ORIGIN=1"),
            *(sometimes(0.7, ";RS=", number(9)), "\n"),
        )


def revel_rows(contig, rows):
    """AlphaMissense's changes, one in seven of them again on other transcripts, in GRCh38's order."""
    changes = coding_changes(contig, rows)
    rng, count = np.random.default_rng(100 + CONTIGS.index(contig)), len(changes["pos"])
    again = np.flatnonzero(changes["codon"] // 50 % 7 == 3)
    order = np.argsort(np.concatenate([np.arange(count), again]), kind="stable")
    c = {name: np.concatenate([column, column[again]])[order] for name, column in changes.items()}
    # Each stretch of a gene has its own list of one to six transcripts.
    stretches, stretch = np.unique(
        (c["gene"] * 100 + c["codon"] // 200) * 2 + (order >= count), return_inverse=True
    )
    lists = [
        ";".join(f"ENST{300_000 + number // 200 + 20_000 * (n + number % 2 * 6):011}" for n in range(size))
        for number, size in zip(stretches.tolist(), rng.integers(1, 7, len(stretches)), strict=True)
    ]
    thousandths = np.clip(c["score"] * 700 + rng.integers(0, 300, len(order)), 0, 1000).astype(int)
    scores = pa.array([f"{n / 1000:.3f}" for n in range(1001)]).take(thousandths)
    return c | {"transcripts": pa.array(lists).take(stretch), "score": scores, "lifted": c["gene"] % 997 != 5}


def revel_lines(rows) -> Iterator[pa.Array]:
    """Sorted by hg19, on which one gene in a hundred lies far from its neighbours on GRCh38."""
    yield pa.array(["chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL,Ensembl_transcriptid\n"])
    for contig in CONTIGS:
        c = revel_rows(contig, rows)
        hg19 = c["pos"] + 31_337 + (c["gene"] % 100 == 7) * 5_003_000
        yield text(
            *(f"{contig},", hg19, ",", pc.if_else(c["lifted"], text(c["pos"], ""), "."), ","),
            *(BASES.take(c["ref"]), ",", BASES.take(c["alt"]), ",", RESIDUES.take(c["from"]), ","),
            *(RESIDUES.take(c["to"]), ",", c["score"], ",", c["transcripts"], "\n"),
        ).take(np.argsort(hg19, kind="stable"))


def revel_lines_for_bcftools(rows) -> Iterator[pa.Array]:
    """Only what bcftools needs. It takes an allele's first row, so the highest score comes first."""
    for contig in CONTIGS:
        c = revel_rows(contig, rows)
        order = np.lexsort([-np.asarray(pc.cast(c["score"], pa.float64())), c["alt"], c["pos"]])
        alleles = (BASES.take(c["ref"]), "\t", BASES.take(c["alt"]))
        lines = text(f"chr{contig}\t", c["pos"], "\t", *alleles, "\t", c["score"], "\n")
        yield lines.take(order[c["lifted"][order]])


def genome_lines(records, rows) -> Iterator[pa.Array]:
    """One GATK sample: 1 record in 400 is missense, 1 in 6 an indel, 1 in 50 multi-allelic."""
    info = {"AC": "A", "AF": "A", "AN": 1, "BaseQRankSum": 1, "DP": 1, "FS": 1, "MQ": 1, "QD": 1, "SOR": 1}
    yield pa.array(
        [
            "##fileformat=VCFv4.2\n##source=Simulated\n##reference=file:///references/GRCh38.fa\n",
            *(f"##contig=<ID=chr{contig}>\n" for contig in CONTIGS),
            *(f'##INFO=<ID={key},Number={n},Type=Float,Description="">\n' for key, n in info.items()),
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n',
            *(
                f'##FORMAT=<ID={key},Number={n},Type=Integer,Description="">\n'
                for key, n in {"AD": "R", "DP": 1, "GQ": 1, "PL": "G"}.items()
            ),
            "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tSAMPLE\n",
        ]
    )
    rng, count = np.random.default_rng(5), records // len(CONTIGS)

    def number(low, high):
        return rng.integers(low, high, count)

    for contig in CONTIGS:
        c = coding_changes(contig, rows)
        pos, ref = number(1, c["pos"][-1]), number(0, 4)
        alt = (ref + number(1, 4)) % 4
        nearest = np.searchsorted(c["pos"], pos)
        coding = (c["pos"][nearest] == pos) & (rng.random(count) < 0.17)
        pos = np.where((c["pos"][nearest] == pos) & ~coding, pos + 200, pos)  # into the intron
        ref, alt = (
            BASES.take(np.where(coding, c[n][nearest], own)) for n, own in (("ref", ref), ("alt", alt))
        )
        several, indel = rng.random(count) < 0.02, ~coding & (rng.random(count) < 1 / 6)
        # Beside a deletion, a substitution is padded with the deleted bases.
        alts = pc.if_else(several, text(alt, "CT,", ref), pc.if_else(indel, text(ref, alt, "A"), alt))
        yield text(
            *(f"chr{contig}\t", pos, "\t.\t", pc.if_else(several, text(ref, "CT"), ref), "\t", alts, "\t"),
            *(
                number(3_000, 200_000) / 100,
                "\tPASS\t",
                pc.if_else(several, "AC=1,1;AF=0.5,0.5", "AC=1;AF=0.5"),
            ),
            *(";AN=2;BaseQRankSum=", number(-3000, 3000) / 1000, ";DP=", number(15, 60), ";FS="),
            *(
                number(0, 9000) / 1000,
                ";MQ=60;QD=",
                number(200, 3500) / 100,
                ";SOR=",
                number(300, 3000) / 1000,
            ),
            *("\tGT:AD:DP:GQ:PL\t", pc.if_else(several, "1/2:0,", "0/1:"), number(5, 30), ",", number(5, 30)),
            *(":", number(15, 60), ":99:", number(100, 999)),
            *(pc.if_else(several, ",500,400,300,0,", ",0,"), number(100, 999), "\n"),
        ).take(np.argsort(pos, kind="stable"))


def _content(lines: pa.Array) -> pa.Buffer:
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def write_bgzip(path: Path, blocks: Iterable[pa.Array], *tabix_options: str) -> None:
    if Path(f"{path}.tbi").exists():
        return
    with path.open("wb") as file, subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=file) as bgzip:
        for lines in blocks:
            bgzip.stdin.write(_content(lines))
    subprocess.run(["tabix", *tabix_options, path], check=True)


def write_zip(path: Path, member: str, blocks: Iterable[pa.Array]) -> None:
    if path.exists():
        return
    draft = path.with_suffix(".part")
    with (
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive,
        archive.open(member, "w", force_zip64=True) as file,
    ):
        for lines in blocks:
            file.write(_content(lines))
    draft.rename(path)


def write_per_protein(folder: Path, rows: int) -> None:
    """A file for each of some genes, named after it, with every substitution of its first 550 residues."""
    if folder.exists():
        return
    draft, rng = folder.with_suffix(".part"), np.random.default_rng(7)
    draft.mkdir(exist_ok=True)
    for contig in CONTIGS[:2]:
        c = coding_changes(contig, rows)
        for gene in np.unique(c["gene"])[: PROTEIN_FILES // 2]:
            own = slice(*np.searchsorted(c["gene"], [gene, gene + 1]))
            residues = rng.integers(0, 20, max(551, c["codon"][own].max() + 1))
            residues[c["codon"][own]] = c["from"][own]
            codon, step = np.divmod(np.arange(2 * 19, 551 * 19), 19)
            ref, alt = RESIDUES.take(residues[codon]), RESIDUES.take((residues[codon] + step + 1) % 20)
            lines = text(ref, codon, alt, ",", np.round(rng.normal(size=len(codon)), 6), "\n")
            (draft / f"GENE{gene}.csv").write_bytes(b"mutant,score\n" + _content(lines).to_pybytes())
    draft.rename(folder)


def write_transcripts(path: Path, rows: int) -> None:
    """A MANE transcript for each gene, whose coding sequence is the stretch that the score files cover."""
    if path.exists():
        return
    transcripts = []
    for contig in CONTIGS:
        c = coding_changes(contig, rows)
        genes, starts = np.unique(c["gene"], return_index=True)
        for gene, own in zip(genes.tolist(), np.split(c["pos"], starts[1:]), strict=True):
            exons = [
                (int(exon[0]), int(exon[-1]))
                for exon in np.split(own, np.flatnonzero(np.diff(own) > 1000) + 1)
            ]
            spare = -sum(end - start + 1 for start, end in exons) % 3
            exons[-1] = (exons[-1][0], exons[-1][1] + spare)
            coding = (exons[0][0], exons[-1][1])
            transcripts.append(Made(f"GENE{gene}", gene + 300_000, tuple(exons), coding, chrom=contig))
    write_gtf(path, transcripts)


def generate(folder: Path, scale: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows, by_position = int(SCORE_ROWS * scale), ("-s1", "-b2", "-e2")
    write_bgzip(folder / ALPHAMISSENSE, alphamissense_lines(rows), *by_position)
    for date, name in RELEASES.items():
        write_bgzip(folder / name, clinvar_lines(int(CLINVAR_RECORDS * scale), rows, date), "-p", "vcf")
    renamed = clinvar_lines(int(CLINVAR_RECORDS * scale), rows, max(RELEASES), "chr")
    write_bgzip(folder / CLINVAR_FOR_BCFTOOLS, renamed, "-p", "vcf")
    write_bgzip(folder / GENOME, genome_lines(int(GENOME_RECORDS * scale), rows), "-p", "vcf")
    write_zip(folder / REVEL, "revel_with_transcript_ids", revel_lines(rows))
    write_bgzip(folder / REVEL_FOR_BCFTOOLS, revel_lines_for_bcftools(rows), *by_position)
    write_per_protein(folder / PROTEINS, rows)
    write_transcripts(folder / GTF, rows)


def _options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the real sizes; each needs its own FOLDER")
    return parser.parse_args()


def prepared_folder(description: str | None) -> Path:
    """The command line's FOLDER, with every file in it."""
    folder = _options(description).folder.absolute()
    # In another process, since a measured child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-m", __name__, *sys.argv[1:]], check=True)
    return folder


if __name__ == "__main__":
    generate(**vars(_options(__doc__)))
