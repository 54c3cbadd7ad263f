"""Finds a table's rows that are in cis with another change of their codon, going by its genotypes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Headers
from vepcal_assets.annotation.headers import named
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.files.coded import Coded
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.codons import Allele, alleles_in_cis, codons_of, sharing_a_codon
from vepcal_assets.grading.locating import Located

_OF_A_CARRIER = re.compile(
    r"(tumor)?(sample|specimen|patient(en)?|proband|individual|subject|participant|case|family|pedigree|lab|dna"
    r"|mrn|order|episode|file)(id|name|barcode|no|nr|number)?"
)
_NO_GENOTYPE = re.compile("exon|intron|rank")  # where 1/1 is the only one of one
_IN_WORDS = {r"(?i)^hom.?ref.*": "0/0", r"(?i)^(hom|hemi).*": "1/1", r"(?i)^het.*": "0/1"}


@dataclass(frozen=True)
class GenotypeColumns:
    genotypes: Headers = ()  # one for each sample
    carrier: Headers = ()  # that name each row's sample
    formats: Headers = ()  # a VCF's FORMAT
    phase_sets: Headers = ()

    @classmethod
    def of(cls, headers: Sequence[str], survey: Survey) -> GenotypeColumns:
        possible = [header for header in headers if not _NO_GENOTYPE.search(plain_name(header))]
        genotypes, in_words, formats = (
            tuple(header for header in possible if survey.mostly(header, sign))
            for sign in ("genotype", "zygosity", "format")
        )
        if in_words and not (formats or named(genotypes, ["GT", "genotype"])):
            genotypes = in_words  # as 1/1 may be a count
        if not genotypes:
            return cls()
        carrier = [h for h in headers if _OF_A_CARRIER.fullmatch(plain_name(h)) and h not in genotypes]
        return cls(genotypes, tuple(carrier), formats[:1], named(headers, ["PS", "PID"])[:1])

    @property
    def headers(self) -> Headers:
        return (*self.genotypes, *self.carrier, *self.formats, *self.phase_sets)

    def samples(self, block: Block) -> pa.Array:
        """Each row's genotypes as a VCF has them, after its FORMAT."""
        calls = [
            Coded.of(block.cells(header).fill_null(".")).map(_as_numbers).cells() for header in self.genotypes
        ]
        keys = block.cells(self.formats[0]).fill_null("GT") if self.formats else "GT"
        if self.phase_sets and not self.formats:
            keys, phase_sets = "GT:PS", block.cells(self.phase_sets[0]).fill_null(".")
            calls = [pc.binary_join_element_wise(call, phase_sets, ":") for call in calls]
        return pc.binary_join_element_wise(keys, *calls, "\t")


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
        rows = {
            "variant": block.variants,
            "row": block.numbers,
            "carrier": pc.binary_join_element_wise(pa.repeat("", len(block.numbers)), *carriers, "\t"),
            "samples": self._columns.samples(block),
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


def _as_numbers(genotypes: pa.Array) -> pa.Array:
    for pattern, genotype in _IN_WORDS.items():
        genotypes = pc.replace_substring_regex(genotypes, pattern, genotype)
    return genotypes
