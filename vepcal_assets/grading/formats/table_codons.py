"""Finds a table's rows that are in cis with another change of their codon, going by its genotypes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Headers
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.codons import Allele, alleles_in_cis, codons_of, sharing_a_codon
from vepcal_assets.grading.locating import Located

_OF_A_CARRIER = re.compile(r"(tumor)?(sample|patient|proband|individual|case)(id|name|barcode|no|number)?")
_NO_GENOTYPE = re.compile("exon|intron")  # where 1/1 is the only one of one
_GENOTYPES = {r"(?i)^hom.?ref.*": "0/0", r"(?i)^(hom|hemi).*": "1/1", r"(?i)^het.*": "0/1", ":.*": ""}


@dataclass(frozen=True)
class GenotypeColumns:
    genotypes: Headers  # one for each sample
    carrier: Headers  # that name each row's sample

    @classmethod
    def of(cls, headers: Sequence[str], survey: Survey) -> GenotypeColumns:
        possible = [header for header in headers if not _NO_GENOTYPE.search(plain_name(header))]
        genotypes = [header for header in possible if survey.mostly(header, "genotype")]
        genotypes = genotypes or [header for header in possible if survey.mostly(header, "zygosity")]
        carrier = [h for h in headers if _OF_A_CARRIER.fullmatch(plain_name(h)) and h not in genotypes]
        return cls(tuple(genotypes), tuple(carrier) if genotypes else ())


class TableCodons:
    def __init__(self, columns: GenotypeColumns, in_cis: set[Allele]) -> None:
        """`in_cis` has those that an earlier reading found, and gains those that this one does."""
        self._columns, self._in_cis = columns, in_cis
        self._coding: list[pd.DataFrame] = []

    def bar(self, block: Block, located: Located) -> None:
        if not self._columns.genotypes or (coding := codons_of(located)) is None:
            return
        block.bar(np.isin(block.numbers, [row for row, _ in self._in_cis]), Reason.IN_CIS)
        carriers = [block.cells(header).fill_null("") for header in self._columns.carrier]
        genotypes = [_as_in_a_vcf(block.cells(header)) for header in self._columns.genotypes]
        rows = {
            "variant": block.variants,
            "row": block.numbers,
            "carrier": pc.binary_join_element_wise(pa.repeat("", len(block.numbers)), *carriers, "\t"),
            "samples": pc.binary_join_element_wise("GT", *genotypes, "\t"),
        }
        coding = coding.merge(pa.table(rows).to_pandas())
        # Each carrier has transcripts of their own.
        self._coding.append(coding.assign(transcript=coding["transcript"] + coding["carrier"], number=1))

    def missed_any(self) -> bool:
        """Whether the whole table shows more rows to bar."""
        known = len(self._in_cis)
        if self._coding:
            shared = sharing_a_codon(pd.concat(self._coding, ignore_index=True), "position")
            samples = dict(zip(shared["row"], shared["samples"], strict=True))
            self._in_cis.update(alleles_in_cis(shared, samples))
        return len(self._in_cis) > known


def _as_in_a_vcf(genotypes: pa.Array) -> pa.Array:
    coded = pc.dictionary_encode(genotypes.fill_null("."))
    spelled = coded.dictionary
    for pattern, genotype in _GENOTYPES.items():
        spelled = pc.replace_substring_regex(spelled, pattern, genotype)
    return spelled.take(coded.indices)
