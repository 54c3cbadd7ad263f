"""What a variant's name stands for, in each of the ways in which people write one."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from vepcal_assets.annotation.twins import ACCESSION
from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly
from vepcal_assets.files.keys import alleles_of_ids
from vepcal_assets.transcripts.accessions import ASSEMBLY_OF_ACCESSION
from vepcal_assets.transcripts.coding import Numbering, Transcript
from vepcal_assets.transcripts.genes import Match
from vepcal_assets.transcripts.model import Model

_GENE = r"[A-Z][\w.@\-]*?|\d+|(?:HGNC|GeneID|NCBIGene):[\w:]+?"
_RESIDUE = r"(?:[A-Z]{3}|[A-Z*])"
_CHANGE = rf"(?:p\.)?\(?(?P<change>{_RESIDUE}(?P<residue>\d{{1,6}})(?:{_RESIDUE}|[=?]))\)?"
_GENOMIC = re.compile(r"(?P<accession>NC_0000(?P<chrom>\d\d)\.\d+)(?:\(\w+\))?: ?g\.(?P<rest>.*)", re.I)
_ON_TRANSCRIPT = re.compile(
    rf"(?:(?P<before>{_GENE})[: (]+)??(?P<accession>{ACCESSION})\)?"
    r" ?(?:\((?P<gene>[^()]+)\))?[: ]+(?P<rest>.*)",
    re.I,
)
_SUBSTITUTION = re.compile(
    r"c\.(?P<base>\d{1,7})(?P<offset>[+-]\d{1,7})? ?(?P<ref>[ACGT]) ?> ?(?P<alt>[ACGT])"
    rf"(?:[ ,;:]*\(?(?:{_CHANGE}|p\.[^ >]*)\)?)?",
    re.I,
)
_PROTEIN_CHANGE = re.compile(_CHANGE, re.I)
_GENE_AND_CHANGE = re.compile(rf"(?P<gene>{_GENE})[:_ ]+\(?{_CHANGE}\)?", re.I)
_GENE_AND_CODING = re.compile(rf"(?P<gene>{_GENE})[:_ ]+(?P<rest>c\..*)", re.I)
_GENE_ALONE = re.compile(rf"(?![cgp]\.|rs\d{{3}})(?:{_GENE})", re.I)  # RS1 is a gene
_CHANGE_AS_GENE = re.compile(rf"(?:.*-)?{_RESIDUE}\d+(?:(?P<stop>X|Ter)|{_RESIDUE})", re.I)  # and so is S100P
_PROTEIN = re.compile(r"[NX]P_\d|ENSP\d", re.I)
_TRANSCRIPT = re.compile(ACCESSION, re.I)
_OTHER_SPELLINGS = {
    re.compile(r"(?<=\d),(?=\d{3})"): "",  # a genome browser's 26,092,913
    re.compile(r"^(\w+) ?\((GRCh\d\d|hg\d\d)\)(:.*)", re.I): r"\1\3_\2",  # Alamut's Chr6(GRCh38):g.
    re.compile(r":exon\d+:c\.([ACGT])(\d+)([ACGT])(?=:p|$)"): r":c.\2\1>\3",  # ANNOVAR's :exon4:c.G845A
}
_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}

NO_MODEL = (
    "This name needs the transcript model. Name a GTF as file under [transcripts], or give the variant's "
    "coordinates."
)
NOT_UNDERSTOOD = (
    "This is not a name that vepcal reads. Write it like 17-43045712-T-C, NC_000017.11:g.43045712T>C, "
    "NM_007294.4:c.5558A>G or BRCA1 p.Tyr1853Cys."
)


class Named(NamedTuple):
    """An allele (with `pos`), a protein change (with `codon`), a gene alone, or a refusal."""

    chrom: str | None = None
    pos: int | None = None
    ref: str | None = None  # on the genome's forward strand, as the name states it
    alt: str | None = None
    assembly: Assembly | None = None  # where the name states it, or the model gave the position
    gene: str | None = None
    transcript: str | None = None
    strand: int | None = None
    base_change: str | None = None  # such as c.5558A>G
    protein_change: str | None = None  # as the name spells it, without "p."
    codon: tuple[int, ...] | None = None  # three positions, in the transcript's direction
    note: str | None = None  # what was assumed
    otherwise: tuple[Named, ...] = ()  # a gene's protein change, as its other MANE transcripts number it
    refusal: str | None = None  # a place beside it is a guess, which can only withhold points
    is_wrong: bool = False  # and not only beyond what the model can read
    states_transcript: bool = False  # of a protein change; else the model chose the transcript


class _RefusedError(Exception):
    """Its text is the reason."""


class _WrongError(_RefusedError):
    """The name contradicts itself or the transcript that it names."""


def read_names(names: pa.Array, model: Model | None) -> list[Named]:
    """What each name stands for. A missing name gives an empty `Named`.

    The model has no sequence, so the caller must compare the stated reference base or residue with a score
    file's.
    """
    coded = names.dictionary_encode()
    texts = [_as_usual(text) for text in coded.dictionary.to_pylist()]
    reader = _Reader(model)
    distinct = [allele or reader.read(text) for text, allele in zip(texts, _coordinates(texts), strict=True)]
    return [Named() if code is None else distinct[code] for code in coded.indices.to_pylist()]


def _as_usual(text: str) -> str:
    text = " ".join(text.split())
    for pattern, usual in _OTHER_SPELLINGS.items():
        text = pattern.sub(usual, text)
    return text


def _coordinates(texts: list[str]) -> list[Named | None]:
    plain: list[str] = []
    stated: list[Assembly | None] = []
    for text in texts:
        genomic = _GENOMIC.fullmatch(text)
        assembly = ASSEMBLY_OF_ACCESSION.get(genomic["accession"].upper()) if genomic else None
        plain.append(f"{genomic['chrom']}:g.{genomic['rest']}" if genomic and assembly else text)
        stated.append(assembly)
    alleles = alleles_of_ids(pd.Series(plain, dtype="str")).dropna(subset=["chrom", "pos"])
    found: list[Named | None] = [None] * len(texts)
    columns = (alleles[name].tolist() for name in ("chrom", "pos", "ref", "alt"))
    suffixes = alleles["assembly"].fillna("").str.lower()
    for row, chrom, pos, ref, alt, suffix in zip(alleles.index, *columns, suffixes.tolist(), strict=True):
        if suffix and suffix not in ASSEMBLIES:
            found[row] = Named(refusal="The assembly is neither GRCh37 nor GRCh38.")
        else:
            found[row] = Named(chrom, pos, ref, alt, stated[row] or ASSEMBLIES.get(suffix))
    return found


class _Reader:
    """Reads every name but coordinates."""

    def __init__(self, model: Model | None) -> None:
        self._model = model

    @property
    def model(self) -> Model:
        if self._model is None:
            raise _RefusedError(NO_MODEL)
        return self._model

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self.model)

    def read(self, text: str) -> Named:
        try:
            return self._read(text)
        except _RefusedError as reason:
            return Named(refusal=str(reason), is_wrong=isinstance(reason, _WrongError))

    def _read(self, text: str) -> Named:
        if name := _ON_TRANSCRIPT.fullmatch(text):
            return self._on_transcript(name)
        if name := _GENOMIC.fullmatch(text):
            if name["accession"].upper() in ASSEMBLY_OF_ACCESSION:
                raise _RefusedError("Only a substitution, such as g.43045712T>C, can be read from a g. name.")
            raise _RefusedError(f"{name['accession']} is a chromosome of neither GRCh37 nor GRCh38.")
        if name := _GENE_AND_CHANGE.fullmatch(text):
            return self._in_gene(name)
        if name := _GENE_AND_CODING.fullmatch(text):
            refusal = "A c. name needs its transcript, as in NM_007294.4:c.5558A>G."
            return self._guessed_on_mane(name)._replace(refusal=refusal)
        if _GENE_ALONE.fullmatch(text):
            return self._gene_alone(text)
        raise _RefusedError(NOT_UNDERSTOOD)

    def _gene_alone(self, name: str) -> Named:
        """A gene that the model lacks keeps its name, since it may have thresholds all the same."""
        if _PROTEIN.match(name):
            raise _RefusedError("A protein's accession is not read. Give its gene or its transcript.")
        if _TRANSCRIPT.fullmatch(name):
            raise _RefusedError("A transcript needs its change, as in NM_007294.4:c.5558A>G.")
        gene = self._model and self._model.genes.identify(name)
        change = _CHANGE_AS_GENE.fullmatch(name)
        if change and (gene.match is Match.UNKNOWN if gene else change["stop"]):
            raise _RefusedError(NOT_UNDERSTOOD)
        if not gene:
            return Named(gene=name)
        if gene.match is Match.AMBIGUOUS:
            raise _RefusedError(f"{name} may mean {' or '.join(gene.candidates)}. Give the current symbol.")
        if gene.match is Match.UNKNOWN:
            return Named(gene=name, note=f"The transcript model has no gene {name}.")
        is_renamed = gene.match is Match.SYNONYM
        return Named(gene=gene.symbol, note=f"{name} was read as {gene.symbol}." if is_renamed else None)

    def _in_gene(self, name: re.Match[str]) -> Named:
        gene = self._gene_alone(name["gene"])
        transcripts = self._model and self.numbering.of_gene.get(gene.gene or "")
        if not transcripts:  # a score of the user's own can be graded all the same
            return gene._replace(protein_change=name["change"])
        readings, faults = [], []
        for chosen in transcripts:
            also = " and ".join(str(other.name) for other in transcripts if other is not chosen)
            counted = also and f"The residue was counted on {chosen.name}; {also} may number it otherwise."
            note = " ".join(filter(None, [gene.note, counted])) or None
            try:
                readings.append(self._protein_change(chosen, name, note))
            except _WrongError as fault:
                faults.append(fault)
        if not readings:
            raise _RefusedError(faults[0])  # and not wrong, as a longer isoform may have that residue
        return readings[0]._replace(otherwise=tuple(readings[1:]))

    def _guessed_on_mane(self, name: re.Match[str]) -> Named:
        with suppress(_RefusedError):
            transcripts = self.numbering.of_gene.get(self._gene_alone(name["gene"]).gene or "")
            if transcripts and (change := _SUBSTITUTION.fullmatch(name["rest"])):
                return self._substitution(transcripts[0], change, None)
        return Named()

    def _on_transcript(self, name: re.Match[str]) -> Named:
        accession = name["accession"].upper()
        transcript = self._transcript(accession, name["gene"] or name["before"])
        own = transcript.ensembl if accession.startswith("ENST") else transcript.refseq
        note = f"{accession} was read as {own}." if "." in accession and accession != own else None
        if change := _SUBSTITUTION.fullmatch(name["rest"]):
            return self._substitution(transcript, change, note)
        if change := _PROTEIN_CHANGE.fullmatch(name["rest"]):
            return self._protein_change(transcript, change, note)._replace(states_transcript=True)
        if name["rest"].lower().startswith(("c.-", "c.*")):
            raise _RefusedError("The variant lies outside the coding sequence.")
        raise _RefusedError("Only a substitution of one base, such as c.5558A>G, can be read from a c. name.")

    def _transcript(self, accession: str, gene: str | None) -> Transcript:
        transcript = self.numbering.find(accession)
        if transcript and gene in (None, transcript.gene):
            return transcript
        symbol = self.model.genes.identify(gene).symbol if gene else None
        if transcript is None:
            known = [f"{t.name} ({t.mark})" for t in self.numbering.of_gene.get(symbol or "", [])]
            raise _RefusedError(
                f"{accession} is not among the model's MANE transcripts, and others number their bases "
                f"differently. Give coordinates, or the name on {' or '.join(known) or 'a MANE transcript'}."
            )
        if symbol not in (None, transcript.gene):
            raise _WrongError(f"{accession} is a transcript of {transcript.gene}, not of {gene}.")
        return transcript

    def _substitution(self, transcript: Transcript, change: re.Match[str], note: str | None) -> Named:
        base, offset = int(change["base"]), int(change["offset"] or 0)
        position = self.numbering.position(transcript, base, offset)
        if position is None:
            raise _WrongError(f"{transcript.name} has no base c.{base}{change['offset'] or ''}.")
        residue = (base + 2) // 3
        if change["residue"] and not offset and int(change["residue"]) != residue:
            raise _WrongError(f"c.{base} is in codon {residue}, but the name says p.{change['change']}.")
        ref, alt = change["ref"].upper(), change["alt"].upper()
        base_change = f"c.{base}{change['offset'] or ''}{ref}>{alt}"
        if transcript.strand < 0:
            ref, alt = _COMPLEMENT[ref], _COMPLEMENT[alt]
        return self._named(transcript, change, note, pos=position, ref=ref, alt=alt, base_change=base_change)

    def _protein_change(self, transcript: Transcript, change: re.Match[str], note: str | None) -> Named:
        codon = self.numbering.codon(transcript, int(change["residue"]))
        if codon is None:
            residues = transcript.length // 3 - 1
            raise _WrongError(f"{transcript.gene} has {residues:,} residues on {transcript.name}.")
        return self._named(transcript, change, note, codon=codon)

    def _named(self, transcript: Transcript, change: re.Match[str], note: str | None, **place: Any) -> Named:
        return Named(
            transcript.chrom,
            assembly=self.model.assembly,
            gene=transcript.gene,
            transcript=transcript.name,
            strand=transcript.strand,
            protein_change=change["change"],
            note=note,
            **place,
        )
