"""Finds a VCF's alleles that are in cis with another change of their codon."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.grading.codons import Allele, alleles_in_cis, codons_of, sharing_a_codon
from vepcal_assets.grading.formats.vcf_header import Header
from vepcal_assets.grading.formats.vcf_lines import Part, read_parts
from vepcal_assets.grading.formats.vcf_records import Records
from vepcal_assets.grading.locating import Located

_BYTES_AT_ONCE = 2_000_000


class VcfCodons:
    def __init__(self, header: Header, in_cis: set[Allele]) -> None:
        """`in_cis` has those that earlier readings of the file found, and gains those that this one does."""
        self._header, self._in_cis = header, in_cis
        self._has_samples = header.lines[-1].count("\t") > 8
        self._coding: list[pd.DataFrame] = []

    def bar(self, records: Records, located: Located) -> None:
        if not self._has_samples or (coding := codons_of(located)) is None:
            return
        rows = coding["variant"].to_numpy()
        coding = coding.assign(row=records.numbers[rows], number=records.allele_numbers[rows])
        self._coding.append(coding.assign(block=len(self._coding)))
        self._judge(sharing_a_codon(coding, "position"), records.parts)
        alleles = zip(coding["row"].tolist(), coding["number"].tolist(), strict=True)
        records.bar(rows[np.array([allele in self._in_cis for allele in alleles], bool)], Reason.IN_CIS)

    def missed_any(self) -> bool:
        """Whether a codon whose records fell in different blocks has alleles to bar."""
        known = len(self._in_cis)
        if self._coding:
            split = sharing_a_codon(sharing_a_codon(pd.concat(self._coding), "block"), "position")
            self._judge(split, read_parts(self._header, Part.whole, _BYTES_AT_ONCE))
        return len(self._in_cis) > known

    def _judge(self, shared: pd.DataFrame, parts: Iterable[Part]) -> None:
        if not shared.empty:
            rows = shared["row"].unique()
            samples = {row: text for part in parts for row, text in part.lines.samples(rows)}
            self._in_cis.update(alleles_in_cis(shared, samples))
