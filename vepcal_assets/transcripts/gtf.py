"""The genes and the tagged transcripts of a GTF, in NCBI's, Ensembl's or GENCODE's dialect."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.keys import contigs
from vepcal_assets.files.streams import line_blocks
from vepcal_assets.transcripts.genes import plain_id
from vepcal_assets.transcripts.stored import MARKS, chromosome_number

_LINE = r"^[^\t]+\t[^\t]*\t[^\t]+\t\d{1,9}\t\d{1,9}\t[^\t]*\t[-+.?]\t[012.]\t.*gene_id \".*[\";]\s*$"
_FIELDS = ("contig", "source", "feature", "start", "end", "score", "strand", "phase", "attributes")
_PARTS = ("exon", "CDS", "stop_codon")
_ATTRIBUTE = re.compile(r'(\w+) "([^"]*)"')
_TAGGED = 'tag "(' + "|".join(mark.replace(" ", "[ _]") for mark in MARKS) + ')"'
# NCBI's remarks on a protein whose residues cannot be counted off the genome.
_GAPPED = r'note "[^"]*RefSeq protein[^"]*(frameshift|indel|aligns at)'
_ACCESSION = re.compile(r"(?:Ensembl:|RefSeq:)?((?:[NX][MR]_|ENST)\d+(?:\.\d+)?)")

Attributes = dict[str, list[str]]


class Part(NamedTuple):
    start: int
    end: int
    phase: str


@dataclass
class Gene:
    symbol: str
    chrom: int = 0
    start: int = 0
    end: int = 0
    ids: set[str] = field(default_factory=set)
    synonyms: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Transcript:
    gene: str
    refseq: str | None
    ensembl: str | None
    mark: str
    chrom: int
    start: int
    end: int
    strand: int
    is_coding: bool
    is_gapped: bool = False
    parts: dict[str, list[Part]] = field(default_factory=lambda: {feature: [] for feature in _PARTS})


@dataclass
class Gtf:
    comments: list[str] = field(default_factory=list)
    contigs: set[str] = field(default_factory=set)  # as the file spells them
    genes: dict[str, Gene] = field(default_factory=dict)
    transcripts: dict[str, Transcript] = field(default_factory=dict)  # by contig and id, in the file's order


def read_gtf(path: Path) -> Gtf:
    gtf = Gtf()
    parts = []
    for lines in _blocks(path, gtf.comments):
        gtf.contigs.update(pc.unique(lines["contig"]).to_pylist())
        feature, attributes = lines["feature"], lines["attributes"]
        is_tagged = pc.and_(pc.equal(feature, "transcript"), pc.match_substring_regex(attributes, _TAGGED))
        for line in lines.filter(pc.or_(pc.equal(feature, "gene"), is_tagged)).to_pylist():
            _add(gtf, line)
        lines = lines.append_column("is_gapped", pc.match_substring_regex(attributes, _GAPPED))
        kept = lines.select(["key", "feature", "start", "end", "phase", "is_gapped"])
        parts.append(kept.filter(pc.is_in(feature, pa.array(_PARTS))))
    if not gtf.transcripts:
        raise VepcalError(
            f"{path} has no transcript line tagged {', '.join(MARKS[:-1])} or {MARKS[-1]}. "
            "Use MANE's GTF, or for GRCh37 NCBI's annotation."
        )
    # A sorted file may list an exon before its transcript.
    table = pa.concat_tables(parts)
    table = table.filter(pc.is_in(table["key"], pa.array(list(gtf.transcripts)))).sort_by("start")
    for key, feature, start, end, phase, is_gapped in zip(*table.to_pydict().values(), strict=True):
        gtf.transcripts[key].parts[feature].append(Part(start, end, phase))
        gtf.transcripts[key].is_gapped |= is_gapped
    return gtf


def _blocks(path: Path, comments: list[str]) -> Iterator[pa.Table]:
    """The file's lines as columns. Its comments are added to the list."""
    lines_before = 0
    for block in map(bytes, line_blocks(path)):
        lines = pa.array(block.decode("utf-8-sig", "replace").removesuffix("\n").split("\n"))
        is_comment = pc.match_substring_regex(lines, r"^(#|\s*$)")
        comments += lines.filter(is_comment).to_pylist()
        is_sound = pc.or_(is_comment, pc.match_substring_regex(lines, _LINE))
        if is_sound.false_count:
            number = lines_before + pc.index(is_sound, False).as_py() + 1
            raise VepcalError(
                f"{path}, line {number:,} is not a whole line of a GTF, with nine fields between tabs and a "
                "gene_id. The file is cut off, edited, or of another format, such as GFF3."
            )
        lines_before += len(lines)
        yield _columns(lines.filter(pc.invert(is_comment)))


def _columns(lines: pa.Array) -> pa.Table:
    split = pc.split_pattern(lines, "\t", max_splits=len(_FIELDS) - 1)
    columns = {name: pc.list_element(split, number) for number, name in enumerate(_FIELDS)}
    ids = pc.extract_regex(columns["attributes"], r'transcript_id "(?P<id>[^"]*)"').flatten()[0]
    columns["key"] = pc.binary_join_element_wise(columns["contig"], ids, " ")
    columns["chrom"] = contigs(columns["contig"])
    return pa.table(columns | {name: columns[name].cast(pa.int32()) for name in ("start", "end")})


def _add(gtf: Gtf, line: dict[str, Any]) -> None:
    """Adds what a gene's or a transcript's line says."""
    attributes: Attributes = defaultdict(list)
    for name, value in _ATTRIBUTE.findall(line["attributes"]):
        attributes[name].append(value)
    # NCBI's gene_id is the symbol too, but numbered where a gene has a copy on Y or on a patch.
    symbol = (attributes["gene"] or attributes["gene_name"] or attributes["gene_id"])[0]
    chrom = chromosome_number(line["chrom"])

    gene = gtf.genes.setdefault(symbol, Gene(symbol))
    ids = (*attributes["db_xref"], *attributes["hgnc_id"], *attributes["gene_id"])
    gene.ids.update(filter(None, map(plain_id, ids)))
    gene.synonyms.update(synonym.upper() for synonym in attributes["gene_synonym"])
    if chrom and not gene.chrom:
        gene.chrom, gene.start, gene.end = chrom, line["start"], line["end"]
    if line["feature"] == "transcript":
        gtf.transcripts[line["key"]] = _transcript(line, attributes, symbol, chrom)


def _transcript(line: dict[str, Any], attributes: Attributes, symbol: str, chrom: int) -> Transcript:
    own = ".".join(attributes["transcript_id"] + attributes["transcript_version"])
    accessions = [found[1] for found in map(_ACCESSION.match, [own, *attributes["db_xref"]]) if found]
    tags = [tag.replace("_", " ") for tag in attributes["tag"]]
    kinds = attributes["transcript_biotype"] + attributes["transcript_type"]
    return Transcript(
        symbol,
        refseq=next((name for name in accessions if not name.startswith("ENST")), None),
        ensembl=next((name for name in accessions if name.startswith("ENST")), None),
        mark=next(mark for mark in MARKS if mark in tags),
        chrom=chrom,
        start=line["start"],
        end=line["end"],
        strand={"+": 1, "-": -1}.get(line["strand"], 0),
        is_coding=own.startswith("NM_") or "protein_coding" in kinds,
    )
