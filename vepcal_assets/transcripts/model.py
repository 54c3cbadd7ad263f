"""From a position on the genome to the transcripts that hold it.

Loading and placing keep to NumPy, since Arrow imports pandas as soon as it converts an array.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vepcal_assets.transcripts import stored
from vepcal_assets.transcripts.genes import Genes

if TYPE_CHECKING:
    from vepcal_assets.files.coded import Coded
    from vepcal_assets.stats.inputs import Bools, Ints

SPLICE_REGION = 3  # an exon's bases beside a junction that VEP calls a splice region
SPLICE_SITE = 2  # an intron's bases at either end
NO_JUNCTION = 10**9  # the distance to a junction in a transcript of one exon
FAR = 500_000  # bases from a gene; hardly any of its other transcripts reach further
_X, _Y = map(stored.chromosome_number, "XY")
_POSITION_BITS = 32


@dataclass(frozen=True)
class Hits:
    """A row for each pair of an allele and a transcript, in the order of the alleles."""

    allele: Ints  # its index among the given positions
    transcript: Ints  # its row in `Model.transcripts`


@dataclass(frozen=True)
class Placed(Hits):
    residue: Ints  # 1 is the start codon
    codon_base: Ints  # 1, 2 or 3, in the transcript's direction
    is_stop_codon: Bools
    junction_distance: Ints  # 1 for the base beside an intron
    is_last_base: Bools  # of an exon, directly before an intron


@dataclass(frozen=True)
class Exons:
    """All exons, transcript by transcript. Those of one transcript ascend, whatever its strand."""

    transcript: Ints
    start: Ints
    end: Ints
    has_intron_below: Bools
    has_intron_above: Bools
    coding_start: Ints  # above `coding_end` in an exon that codes for nothing
    coding_end: Ints
    coding_below: Ints  # the transcript's coding bases at lower positions


def _sites(chromosomes: Ints, positions: Ints) -> Ints:
    """Positions on all chromosomes as one ascending number."""
    return (chromosomes << _POSITION_BITS) + positions


def _chromosomes(chroms: Coded) -> Ints:
    numbers = [stored.chromosome_number(name) for name in chroms.values.to_pylist()]
    return chroms.spread(np.array(numbers, np.int64))


def _given_sites(chroms: Coded, positions: Ints) -> Ints:
    return _sites(_chromosomes(chroms), positions.astype(np.int64, copy=False).clip(0, 2**_POSITION_BITS - 1))


class _Intervals:
    """Ranges of sites, which may overlap."""

    def __init__(self, numbers: Ints, starts: Ints, ends: Ints) -> None:
        order = np.argsort(starts, kind="stable")
        self._numbers, self._ends = numbers[order], ends[order]
        self._starts = np.append(starts[order], np.iinfo(np.int64).max)
        self._reach = np.maximum.accumulate(self._ends)

    def holding(self, sites: Ints) -> tuple[Ints, Ints]:
        """For each pair of a site and a range that holds it: the site's index, and the range's number."""
        first = np.searchsorted(self._reach, sites)
        inside = np.flatnonzero(self._starts[first] <= sites)
        first = first[inside]
        counts = np.searchsorted(self._starts, sites[inside], side="right") - first
        which = np.repeat(inside, counts)
        ranges = np.arange(len(which)) + np.repeat(first - (counts.cumsum() - counts), counts)
        holds = self._ends[ranges] >= sites[which]
        return which[holds], self._numbers[ranges[holds]]


def _integers(column: pa.Array) -> Ints:
    return np.from_dlpack(column).astype(np.int64)


class Model:
    """Chromosomes are spelled as `files.keys.contigs` gives them. A position below 1 stands for none."""

    def __init__(self, content: stored.Stored) -> None:
        self.version, self.assembly, self.left_out = content.version, content.assembly, content.left_out
        self.transcripts = content.rows
        self.chromosome, self.strand = _integers(content.rows["chrom"]), _integers(content.rows["strand"])

    @classmethod
    def load(cls, path: Path) -> Model:
        return cls(stored.read(path))

    @cached_property
    def genes(self) -> Genes:
        return Genes(self.transcripts)

    def place(self, chroms: Coded, positions: Ints) -> Placed:
        """The transcripts whose coding sequence holds each position, with its start and stop codons."""
        allele, exon = self._coding.holding(_given_sites(chroms, positions))
        exons, position = self.exons, positions[allele]
        transcript = exons.transcript[exon]
        forward, length = self.strand[transcript] > 0, self.coding_length[transcript]

        below = exons.coding_below[exon] + position - exons.coding_start[exon]
        bases_before = np.where(forward, below, length - 1 - below)
        down = np.where(exons.has_intron_below[exon], position - exons.start[exon] + 1, NO_JUNCTION)
        up = np.where(exons.has_intron_above[exon], exons.end[exon] - position + 1, NO_JUNCTION)
        return Placed(
            allele,
            transcript,
            residue=bases_before // 3 + 1,
            codon_base=bases_before % 3 + 1,
            is_stop_codon=bases_before >= length - 3,
            junction_distance=np.minimum(down, up),
            is_last_base=np.where(forward, up, down) == 1,
        )

    def splice_sites(self, chroms: Coded, positions: Ints) -> Hits:
        """The transcripts in which each position is one of an intron's first or last two bases."""
        return Hits(*self._splice_sites.holding(_given_sites(chroms, positions)))

    def far_from(self, genes: pa.Array, chroms: Coded, positions: Ints) -> Bools:
        """Whether each position is far from the gene that has this current symbol, if the model has both."""
        found = pc.index_in(genes, self.transcripts["gene"])
        rows = np.asarray(found.fill_null(0))
        ours, theirs = self.chromosome[rows], _chromosomes(chroms)  # 0 for a patch
        start, end = (_integers(self.transcripts[name])[rows] for name in ("gene_start", "gene_end"))
        can_tell = np.asarray(found.is_valid()) & (ours > 0) & (theirs > 0) & (positions > 0)
        can_tell &= (ours != _X) | (theirs != _Y)  # pseudoautosomal genes count on X
        return np.asarray(can_tell & ((ours != theirs) | (positions < start - FAR) | (positions > end + FAR)))

    def table(self, hits: Hits) -> pa.Table:
        """The hits' own columns, with each transcript's gene, refseq, ensembl, mark and strand."""
        own: dict[str, NDArray[Any]] = {field.name: getattr(hits, field.name) for field in fields(hits)}
        described = ("gene", "refseq", "ensembl", "mark", "strand")
        return pa.table(own | {name: self.transcripts[name].take(hits.transcript) for name in described})

    @cached_property
    def first_exon(self) -> Ints:
        """Where each transcript's rows of `exons` begin, and lastly where they all end."""
        return _integers(self.transcripts["exon_starts"].offsets)

    @cached_property
    def exons(self) -> Exons:
        rows, first = self.transcripts, self.first_exon
        transcript = np.repeat(np.arange(len(rows)), np.diff(first))
        start, end = _integers(rows["exon_starts"].values), _integers(rows["exon_ends"].values)
        coding_start = np.maximum(start, _integers(rows["coding_start"])[transcript])
        coding_end = np.minimum(end, _integers(rows["coding_end"])[transcript])
        coding = np.maximum(coding_end - coding_start + 1, 0)
        before = coding.cumsum() - coding
        number = np.arange(len(start))
        return Exons(
            transcript,
            start,
            end,
            has_intron_below=number > first[transcript],
            has_intron_above=number < first[transcript + 1] - 1,
            coding_start=coding_start,
            coding_end=coding_end,
            coding_below=before - before[first[transcript]],
        )

    @cached_property
    def coding_length(self) -> Ints:
        """Each transcript's coding bases, with its stop codon."""
        coding = np.maximum(self.exons.coding_end - self.exons.coding_start + 1, 0)
        return np.bincount(self.exons.transcript, coding, len(self.transcripts)).astype(np.int64)

    @cached_property
    def _coding(self) -> _Intervals:
        exons = self.exons
        coding = np.flatnonzero(exons.coding_start <= exons.coding_end)
        chromosome = self.chromosome[exons.transcript[coding]]
        return _Intervals(
            coding,
            _sites(chromosome, exons.coding_start[coding]),
            _sites(chromosome, exons.coding_end[coding]),
        )

    @cached_property
    def _splice_sites(self) -> _Intervals:
        exons = self.exons
        below, above = exons.has_intron_below, exons.has_intron_above
        transcript = np.append(exons.transcript[below], exons.transcript[above])
        lowest = np.append(exons.start[below] - SPLICE_SITE, exons.end[above] + 1)
        starts = _sites(self.chromosome[transcript], lowest)
        return _Intervals(transcript, starts, starts + SPLICE_SITE - 1)
