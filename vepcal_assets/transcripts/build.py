"""From a GTF, and MANE's summary, to the stored model. What cannot be trusted is refused or left out."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from vepcal_assets.config.assemblies import Assembly, assemblies_named, one_assembly
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.streams import line_blocks
from vepcal_assets.transcripts.accessions import ASSEMBLY_OF_ACCESSION
from vepcal_assets.transcripts.genes import plain_id
from vepcal_assets.transcripts.gtf import Gene, Gtf, Transcript, read_gtf
from vepcal_assets.transcripts.stored import CHROMOSOMES, MARKS, REFSEQ_SELECT, Stored, as_rows

_WHOLE_GENOME = 1000  # transcripts; a file of more is no gene panel, and has some on every chromosome but Y
_MAX_BROKEN_SHARE = 0.01  # a few real transcripts are irregular, as where a ribosome slips
# A coding base of genes that moved by more than their length between the assemblies.
_LANDMARKS: dict[str, dict[Assembly, int]] = {
    "BRAF": {"GRCh37": 140_453_136, "GRCh38": 140_753_336},
    "BRCA1": {"GRCh37": 41_197_729, "GRCh38": 43_045_712},
    "CFTR": {"GRCh37": 117_199_644, "GRCh38": 117_559_590},
    "KRAS": {"GRCh37": 25_398_284, "GRCh38": 25_245_350},
    "TP53": {"GRCh37": 7_578_406, "GRCh38": 7_675_088},
}
_SUMMARY_IDS = ("NCBI_GeneID", "Ensembl_Gene", "HGNC_ID")


def build(path: Path, summary: Path | None = None) -> Stored:
    gtf = read_gtf(path)
    assembly = _assembly(gtf, path)
    if summary:
        _add_summary(gtf, read_summary(summary))
    # A pseudoautosomal gene counts on X alone, and one on a patch has only its names.
    coding = [t for t in gtf.transcripts.values() if t.is_coding and t.chrom == gtf.genes[t.gene].chrom > 0]
    unfit = {t for t in coding if t.is_gapped or not _is_regular(t)}
    _require_whole(coding, [t for t in coding if t in unfit and not t.is_gapped], path)

    of_gene: dict[str, list[Transcript | None]] = defaultdict(list)
    for transcript in sorted(coding, key=lambda t: MARKS.index(t.mark)):
        if transcript not in unfit:
            of_gene[transcript.gene].append(transcript)
    rows = [_row(gene, t) for gene in gtf.genes.values() for t in of_gene.get(gene.symbol) or [None]]
    return Stored(as_rows(rows), _version(gtf, path), assembly, sorted({t.gene for t in unfit}))


def _coding_ends(transcript: Transcript) -> tuple[int, int]:
    parts = transcript.parts["CDS"] + transcript.parts["stop_codon"]
    return min(part.start for part in parts), max(part.end for part in parts)


def _is_regular(transcript: Transcript) -> bool:
    """Whether the exons span the transcript, and its codons can be counted off them from start to stop."""
    exons, cds, stop = (transcript.parts[feature] for feature in ("exon", "CDS", "stop_codon"))
    if not (exons and cds and stop and transcript.strand):
        return False
    if (exons[0].start, exons[-1].end) != (transcript.start, transcript.end):
        return False
    if any(lower.end + 1 >= upper.start for lower, upper in pairwise(exons)):
        return False
    low, high = cds[0].start, cds[-1].end
    coding = [(max(e.start, low), min(e.end, high)) for e in exons if e.end >= low and e.start <= high]
    if coding != [(part.start, part.end) for part in cds]:
        return False
    bases = 0
    for part in cds[:: transcript.strand]:
        if part.phase not in (".", str(-bases % 3)):
            return False
        bases += part.end - part.start + 1
    return True


def _require_whole(coding: list[Transcript], broken: list[Transcript], path: Path) -> None:
    remedy = "It is cut off or was edited. Copy or download it again."
    if not coding:
        raise VepcalError(f"{path} has no tagged coding transcript on a chromosome. Use MANE's GTF.")
    if coding[-1] in broken or len(broken) > _MAX_BROKEN_SHARE * len(coding):
        raise VepcalError(
            f"{path} has transcripts whose exons, CDS and stop codon are missing or do not fit together "
            f"({len(broken):,} of {len(coding):,}, the last in {broken[-1].gene}). {remedy}"
        )
    present = {CHROMOSOMES[transcript.chrom - 1] for transcript in coding}
    missing = [name for name in CHROMOSOMES if name not in present and name != "Y"]
    if missing and len(coding) > _WHOLE_GENOME:
        raise VepcalError(f"{path} has no transcript on chromosome {', '.join(missing)}. {remedy}")


def _assembly(gtf: Gtf, path: Path) -> Assembly:
    claims = {f"its contig {name}": ASSEMBLY_OF_ACCESSION.get(name) for name in sorted(gtf.contigs)}
    # The header of a file that was mapped from one assembly to the other names both.
    claims["its header"] = _only(assemblies_named(" ".join(gtf.comments)))
    for symbol, positions in _LANDMARKS.items():
        gene = gtf.genes.get(symbol, Gene(symbol))
        fitting = {assembly for assembly, position in positions.items() if gene.start <= position <= gene.end}
        claims[f"the position of {symbol}"] = _only(fitting)
    one_of_each = {assembly: f"{who} in {path}" for who, assembly in claims.items()}
    stated = one_assembly({who: assembly for assembly, who in one_of_each.items()})
    if assembly := stated or _only(assemblies_named(path.name)):
        return assembly
    if all(transcript.mark == REFSEQ_SELECT for transcript in gtf.transcripts.values()):
        raise VepcalError(
            f"{path} does not say its assembly. Begin it with a line like #!genome-build GRCh37."
        )
    return "GRCh38"  # the only one on which MANE is defined


def _only(assemblies: set[Assembly]) -> Assembly | None:
    return next(iter(assemblies)) if len(assemblies) == 1 else None


def _version(gtf: Gtf, path: Path) -> str:
    if mane := re.search(r"MANE\.GRCh38\.(v\d+\.\d+)", path.name):
        return f"MANE {mane[1]}"
    stated = re.search(
        r"^#[!#](?:annotation-source|description:) (.*\S)", "\n".join(gtf.comments), re.MULTILINE
    )
    return stated[1] if stated else path.name


def read_summary(path: Path) -> list[dict[str, str]]:
    """The rows of the summary that NCBI publishes beside MANE's GTF."""
    text = b"".join(line_blocks(path)).decode("utf-8-sig", "replace").removeprefix("#")
    header, *lines = (line.split("\t") for line in text.strip().splitlines() or [""])
    needed = {*_SUMMARY_IDS, "symbol", "RefSeq_nuc", "Ensembl_nuc"}
    if not needed <= set(header) or any(len(line) != len(header) for line in lines):
        raise VepcalError(f"{path} is cut off, or is not MANE's summary.txt.gz.")
    return [dict(zip(header, line, strict=True)) for line in lines]


def _add_summary(gtf: Gtf, summary: list[dict[str, str]]) -> None:
    """Adds Ensembl's and RefSeq's ids where the GTF has only one of them, and the genes that it lacks."""
    by_id = {gene_id: gene for gene in gtf.genes.values() for gene_id in gene.ids}
    twins: dict[str, str] = {}
    for row in summary:
        ids = [gene_id for name in _SUMMARY_IDS if (gene_id := plain_id(row[name]))]
        known = next((by_id[gene_id] for gene_id in ids if gene_id in by_id), None)
        gene = known or gtf.genes.setdefault(row["symbol"], Gene(row["symbol"]))
        gene.ids.update(ids)
        if gene.symbol != row["symbol"]:
            gene.synonyms.add(row["symbol"].upper())
        twins |= {row["RefSeq_nuc"]: row["Ensembl_nuc"], row["Ensembl_nuc"]: row["RefSeq_nuc"]}
    for transcript in gtf.transcripts.values():
        transcript.ensembl = transcript.ensembl or twins.get(transcript.refseq or "")
        transcript.refseq = transcript.refseq or twins.get(transcript.ensembl or "")


def _row(gene: Gene, transcript: Transcript | None) -> dict[str, Any]:
    exons = transcript.parts["exon"] if transcript else []
    coding_start, coding_end = _coding_ends(transcript) if transcript else (0, 0)
    return {
        "gene": gene.symbol,
        "ids": sorted(gene.ids),
        "synonyms": sorted(gene.synonyms),
        "chrom": gene.chrom,
        "gene_start": gene.start,
        "gene_end": gene.end,
        "refseq": transcript and transcript.refseq,
        "ensembl": transcript and transcript.ensembl,
        "mark": transcript and transcript.mark,
        "strand": transcript.strand if transcript else 0,
        "exon_starts": [exon.start for exon in exons],
        "exon_ends": [exon.end for exon in exons],
        "coding_start": coding_start,
        "coding_end": coding_end,
    }
