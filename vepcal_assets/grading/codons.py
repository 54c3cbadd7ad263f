"""Two substitutions in one codon of one chromosome make a third change, which may be a stop."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from vepcal_assets.grading.locating import Located

Allele = tuple[int, int]  # its row in the file, and its number in the genotypes
_CODON = ["transcript", "residue"]


class Call(NamedTuple):
    """Where one sample has an allele."""

    on_every_copy: bool
    haplotypes: frozenset[tuple[str, int]]  # each a phase set and a place in it; none if it is not phased

    def in_cis_with(self, other: Call) -> bool:
        return self.on_every_copy or other.on_every_copy or bool(self.haplotypes & other.haplotypes)


def codons_of(located: Located) -> pd.DataFrame | None:
    """Each variant that the model places in a codon: its transcript, residue and position."""
    if not located.sites or located.placed is None:
        return None
    placed = located.placed[located.placed.residue > 0]
    return pd.DataFrame(
        {
            "variant": placed.variant,
            "transcript": placed.transcript.to_pandas(),
            "residue": placed.residue,
            "position": located.sites[1][placed.variant],
        }
    )


def sharing_a_codon(coding: pd.DataFrame, differing_in: str) -> pd.DataFrame:
    repeated = coding[coding.duplicated(_CODON, keep=False)]
    return repeated[repeated.groupby(_CODON)[differing_in].transform("nunique") > 1]


def alleles_in_cis(shared: pd.DataFrame, samples: Mapping[int, str]) -> Iterator[Allele]:
    """Those whose every carrier has another change of the same codon in cis.

    `shared` is as `codons_of` gives it, with each allele's row and number. `samples` has each row's FORMAT
    and samples.
    """
    codons: dict[object, list[tuple[int, Allele]]] = {}
    columns = shared[[*_CODON, "position", "row", "number"]]
    for *codon, position, row, number in columns.itertuples(index=False):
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
                yield allele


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
