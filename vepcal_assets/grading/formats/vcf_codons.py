"""Two substitutions in one codon of one chromosome make a third change, which may be a stop."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.grading.formats.vcf_header import Header
from vepcal_assets.grading.formats.vcf_lines import Part, read_parts
from vepcal_assets.grading.formats.vcf_records import Records
from vepcal_assets.grading.locating import Located

Allele = tuple[int, int]  # its record's row in the file, and its number in the genotypes
_CODON = ["transcript", "residue"]
_BYTES_AT_ONCE = 2_000_000


class Call(NamedTuple):
    """Where one sample has an allele."""

    on_every_copy: bool
    haplotypes: frozenset[tuple[str, int]]  # each a phase set and a place in it; none if it is not phased

    def in_cis_with(self, other: Call) -> bool:
        return self.on_every_copy or other.on_every_copy or bool(self.haplotypes & other.haplotypes)


class Codons:
    """Bars the alleles whose every carrier has another change of the same codon in cis."""

    def __init__(self, header: Header, in_cis: set[Allele]) -> None:
        """`in_cis` has those that earlier readings of the file found, and gains those that this one does."""
        self._header, self._in_cis = header, in_cis
        self._has_samples = header.lines[-1].count("\t") > 8
        self._coding: list[pd.DataFrame] = []

    def bar(self, records: Records, located: Located) -> None:
        if not (self._has_samples and located.sites and located.placed is not None):
            return
        placed = located.placed[located.placed.residue > 0]
        rows = placed.variant
        coding = pd.DataFrame(
            {
                "transcript": placed.transcript.to_pandas(),
                "residue": placed.residue,
                "position": located.sites[1][rows],
                "row": records.numbers[rows],
                "number": records.allele_numbers[rows],
            }
        )
        self._coding.append(coding.assign(block=len(self._coding)))
        self._judge(_sharing_a_codon(coding, "position"), records.parts)
        alleles = zip(coding["row"].tolist(), coding["number"].tolist(), strict=True)
        records.bar(rows[np.array([allele in self._in_cis for allele in alleles], bool)], Reason.IN_CIS)

    def missed_any(self) -> bool:
        """Whether a codon whose records fell in different blocks has alleles to bar."""
        known = len(self._in_cis)
        if self._coding:
            split = _sharing_a_codon(_sharing_a_codon(pd.concat(self._coding), "block"), "position")
            self._judge(split, read_parts(self._header, Part.whole, _BYTES_AT_ONCE))
        return len(self._in_cis) > known

    def _judge(self, shared: pd.DataFrame, parts: Iterable[Part]) -> None:
        if shared.empty:
            return
        rows = shared["row"].unique()
        samples = {row: text for part in parts for row, text in part.lines.samples(rows)}
        codons: dict[object, list[tuple[int, Allele]]] = {}
        for *codon, position, row, number in shared[[*_CODON, "position", "row", "number"]].itertuples(
            index=False
        ):
            codons.setdefault(tuple(codon), []).append((position, (row, number)))
        for changes in codons.values():
            calls = {allele: dict(_calls(samples[allele[0]], allele[1])) for _, allele in changes}
            for position, allele in changes:
                others = [calls[other] for elsewhere, other in changes if elsewhere != position]
                in_cis = (
                    any(sample in other and call.in_cis_with(other[sample]) for other in others)
                    for sample, call in calls[allele].items()
                )
                if calls[allele] and all(in_cis):
                    self._in_cis.add(allele)


def _sharing_a_codon(coding: pd.DataFrame, differing_in: str) -> pd.DataFrame:
    repeated = coding[coding.duplicated(_CODON, keep=False)]
    return repeated[repeated.groupby(_CODON)[differing_in].transform("nunique") > 1]


def _calls(text: str, number: int) -> Iterator[tuple[int, Call]]:
    """The samples that carry an allele, from a record's FORMAT and samples. GATK phases with PGT and PID."""
    keys, *samples = text.split("\t")
    for sample, cell in enumerate(samples):
        if cell.startswith(("0/0", "0|0", "./.")):
            continue
        fields = dict(zip(keys.split(":"), cell.split(":"), strict=False))
        genotype = fields.get("GT", "")
        copies = re.split("[/|]", genotype)
        if str(number) not in copies:
            continue
        if "|" in genotype:
            haplotypes = {
                (fields.get("PS", ".").strip("."), at)
                for at, copy in enumerate(copies)
                if copy == str(number)
            }
        else:
            haplotypes = {
                (fields.get("PID", ""), at)
                for at, copy in enumerate(fields.get("PGT", "").split("|"))
                if copy == "1"
            }
        yield sample, Call(set(copies) == {str(number)}, frozenset(haplotypes))
