"""From a transcript's own numbering, as in c.5266, to positions on the genome."""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vepcal_assets.transcripts.model import Model
from vepcal_assets.transcripts.stored import CHROMOSOMES


class Transcript(NamedTuple):
    gene: str
    refseq: str | None
    ensembl: str | None
    mark: str
    chrom: str
    strand: int
    length: int  # of the coding sequence, with the stop codon
    exons: range  # its rows of `Model.exons`

    @property
    def name(self) -> str | None:
        return self.refseq or self.ensembl


class Numbering:
    """The model's transcripts by accession and by gene."""

    def __init__(self, model: Model) -> None:
        self._by_accession: dict[str, Transcript] = {}
        self.of_gene: dict[str, list[Transcript]] = {}  # MANE Select first
        names = [model.transcripts[name].to_pylist() for name in ("gene", "refseq", "ensembl", "mark")]
        chroms = [CHROMOSOMES[number - 1] for number in model.chromosome.tolist()]
        first = model.first_exon.tolist()
        columns = (
            *names,
            chroms,
            model.strand.tolist(),
            model.coding_length.tolist(),
            [range(*ends) for ends in pairwise(first)],
        )
        for transcript in map(Transcript, *columns, strict=True):
            if transcript.exons:
                self.of_gene.setdefault(transcript.gene, []).append(transcript)
                for accession in filter(None, (transcript.refseq, transcript.ensembl)):
                    self._by_accession[accession.partition(".")[0]] = transcript

        exons = model.exons
        coding = np.maximum(exons.coding_end - exons.coding_start + 1, 0)
        self._coding_up_to: list[int] = (exons.coding_below + coding).tolist()
        self._coding_end: list[int] = exons.coding_end.tolist()
        self._start: list[int] = exons.start.tolist()
        self._end: list[int] = exons.end.tolist()

    def find(self, accession: str) -> Transcript | None:
        """The transcript of a RefSeq or Ensembl accession, whatever its version."""
        return self._by_accession.get(accession.partition(".")[0])

    def position(self, transcript: Transcript, base: int, offset: int = 0) -> int | None:
        """The position of c.BASE, or of c.BASE+OFFSET in an intron. None if the transcript has none such."""
        if not 1 <= base <= transcript.length:
            return None
        from_below = base if transcript.strand > 0 else transcript.length + 1 - base
        exons = transcript.exons
        exon = bisect_left(self._coding_up_to, from_below, exons.start, exons.stop)
        anchor = self._coding_end[exon] - (self._coding_up_to[exon] - from_below)
        position = anchor + offset * transcript.strand
        if position > anchor:
            in_intron = anchor == self._end[exon] and exon + 1 in exons and position < self._start[exon + 1]
        else:
            in_intron = anchor == self._start[exon] and exon - 1 in exons and position > self._end[exon - 1]
        return position if in_intron or not offset else None

    def codon(self, transcript: Transcript, residue: int) -> tuple[int, ...] | None:
        """A codon's three positions, in the transcript's direction. An intron may lie between them."""
        found = [self.position(transcript, 3 * residue - back) for back in (2, 1, 0)]
        return None if None in found else tuple(filter(None, found))
