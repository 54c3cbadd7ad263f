"""A small GTF of invented genes, in NCBI's layout or in Ensembl's."""

import gzip
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from vepcal_assets.files.coded import Coded
from vepcal_assets.transcripts.build import build
from vepcal_assets.transcripts.model import Model


@dataclass(frozen=True)
class Made:
    """A transcript. Its ids are NM_00000N.2, ENST0000000000N.5, GeneID:90N, HGNC:70N and ENSG0000000000N."""

    gene: str
    number: int
    exons: tuple  # pairs of ends, ascending
    coding: tuple  # the lowest and highest coding position, with the stop codon
    strand: str = "+"
    chrom: str = "1"
    tag: str | None = "MANE Select"
    synonyms: tuple = ()


# ABC1: the start codon is 1001-1003, codon 34 is 1100 and 1201-1202, and the stop codon 1498-1500. Its exons'
# last bases are 1100 and 1300. On its Plus Clinical transcript, 1251 and 1252 are a splice site.
# DEF2 runs backwards: its start codon is 5400-5398, and 5301 its first exon's last base.
TRANSCRIPTS = (
    Made(
        "ABC1", 1, ((951, 1100), (1201, 1300), (1401, 1600)), (1001, 1500), synonyms=("OLD1", "TWIN", "DEF2")
    ),
    Made("ABC1", 2, ((951, 1100), (1201, 1250), (1401, 1600)), (1001, 1499), tag="MANE Plus Clinical"),
    Made("DEF2", 3, ((4951, 5100), (5301, 5450)), (5003, 5400), "-", synonyms=("OLD2", "TWIN")),
    Made("GHI3", 4, ((2001, 2300),), (2001, 2300), chrom="X"),
)


def bases(made):
    """The transcript's coding positions, from its start codon to its stop codon."""
    low, high = made.coding
    found = [at for start, end in made.exons for at in range(start, end + 1) if low <= at <= high]
    return found if made.strand == "+" else found[::-1]


def _features(made):
    exons = made.exons if made.strand == "+" else made.exons[::-1]
    yield "transcript", made.exons[0][0], made.exons[-1][1], "."
    yield from (("exon", start, end, ".") for start, end in exons)
    coding = bases(made)
    for feature, own in (("CDS", coding[:-3]), ("start_codon", coding[:3]), ("stop_codon", coding[-3:])):
        for start, end in exons:
            if inside := [at for at in own if start <= at <= end]:
                yield feature, min(inside), max(inside), -own.index(inside[0]) % 3


def _ncbi(made, gene_number):
    ids = f'db_xref "GeneID:90{gene_number}"; db_xref "HGNC:HGNC:70{gene_number}"; gene "{made.gene}";'
    synonyms = "".join(f' gene_synonym "{synonym}";' for synonym in made.synonyms)
    tag = f' tag "{made.tag}";' if made.tag else ""
    return (
        f'gene_id "{made.gene}"; transcript_id ""; {ids} gene_biotype "protein_coding";{synonyms} ',
        f'gene_id "{made.gene}"; transcript_id "NM_{made.number:06}.2"; '
        f'db_xref "Ensembl:ENST{made.number:011}.5"; {ids} product "invented; a protein";{tag} ',
    )


def _ensembl(made, gene_number):
    gene = f'gene_id "ENSG{gene_number:011}"; gene_version "3"; gene_name "{made.gene}";'
    tag = f' tag "{made.tag.replace(" ", "_")}";' if made.tag else ""
    return gene, (
        f'{gene} transcript_id "ENST{made.number:011}"; transcript_version "5"; '
        f'transcript_biotype "protein_coding"; tag "basic";{tag}'
    )


def gtf(transcripts=TRANSCRIPTS, *, assembly="GRCh38", dialect="ncbi"):
    lines = ["#gtf-version 2.2", *([f"#!genome-build {assembly}.p13"] if assembly else [])]
    numbers = {}
    for made in transcripts:
        is_first = made.gene not in numbers
        attributes = {"ncbi": _ncbi, "ensembl": _ensembl}[dialect]
        of_gene, of_transcript = attributes(made, numbers.setdefault(made.gene, made.number))
        contig = f"chr{made.chrom}" if dialect == "ncbi" and "_" not in made.chrom else made.chrom
        gene = [("gene", made.exons[0][0], made.exons[-1][1], ".")] if is_first else []
        for feature, start, end, phase in (*gene, *_features(made)):
            own = of_gene if feature == "gene" else of_transcript
            lines.append(f"{contig}\tInvented\t{feature}\t{start}\t{end}\t.\t{made.strand}\t{phase}\t{own}")
    return "\n".join(lines) + "\n"


def write_gtf(path, transcripts=TRANSCRIPTS, **options):
    """Writes the file to name under [transcripts]."""
    content = gtf(transcripts, **options).encode()
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
    return path


def made_model(folder, transcripts=TRANSCRIPTS, **options):
    return Model(build(write_gtf(folder / "invented.gtf", transcripts, **options)))


def at(chroms, positions):
    """The arguments of `Model.place`. One chromosome stands for all."""
    chroms = [chroms] * len(positions) if isinstance(chroms, str) else list(chroms)
    return Coded.of(pa.array(chroms, pa.string())), np.asarray(positions, np.int64)
