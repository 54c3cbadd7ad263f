"""Alleles that never get points, and which of a record's alleles an annotation is about."""

from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, matching
from vepcal_assets.grading.reasons import Reason
from vepcal_assets.stats.inputs import Bools, Ints

_MITOCHONDRION = r"^\s*((chr)?MT?|NC_012920(\.\d)?|NC_001807(\.\d)?)\s*($|[:_ -](m\.|g\.)?\d)|^m\.\d"
_BASES = r"^([ACGTN]+|-)$"
_SYMBOLIC = r"^[<*]|[\[\]]|^\.[ACGTN]|[ACGTN]\.$|^(del|ins|dup)"


def _each(cells: pa.Array, pattern: str) -> Bools:
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    return matching(coded.dictionary, pattern).take(np.asarray(coded.indices, np.int64))


def barred_alleles(places: pa.Array, ref: pa.Array, alt: pa.Array) -> Ints:
    """Each allele's `Reason`, if it is known to be of a kind for which no threshold was calibrated.

    `places` are chromosomes, or begin with one. Text that is not bases, such as residues, bars nothing.
    """
    ref_lengths, alt_lengths = (np.asarray(pc.binary_length(cells).fill_null(0)) for cells in (ref, alt))
    one_is_absent = np.asarray(pc.xor(pc.equal(ref, "-"), pc.equal(alt, "-")).fill_null(False))
    indel = ((ref_lengths != alt_lengths) | one_is_absent) & _each(ref, _BASES) & _each(alt, _BASES)
    reasons = np.zeros(len(places), np.int64)
    reasons[indel | _each(alt, _SYMBOLIC)] = Reason.NOT_SUBSTITUTION
    reasons[_each(places, _MITOCHONDRION)] = Reason.MITOCHONDRIAL
    return reasons


def allele_named(name: str, ref: str, alts: Sequence[str], *, vep: bool) -> int:
    """The position in ALT of the allele that an annotation names, or -1 if that is not certain.

    Beside an indel, VEP drops a first base that all alleles share, so its "T" may be ALT's "CT":

    >>> allele_named("T", "CA", ["C", "CT"], vep=True)
    1
    """
    bases = [alt for alt in alts if "*" not in alt]
    spellings = [list(alts)]
    if vep and any(len(alt) != len(ref) for alt in alts) and commonprefix([ref, *bases]):  # noqa: RUF071
        spellings = [[alt if "*" in alt else alt[1:] or "-" for alt in alts]]
    if vep:
        spellings.append([_minimal(ref, alt) for alt in alts])  # VEP's --minimal
    found = {at for spelling in spellings for at, spelled in enumerate(spelling) if spelled == name}
    # Only an allele as long as REF can be the missense one, so a clash with an indel is no doubt.
    if len(found) > 1:
        found = {at for at in found if len(alts[at]) == len(ref)}
    return found.pop() if len(found) == 1 else -1


def _minimal(ref: str, alt: str) -> str:
    while ref and alt and ref[0] == alt[0]:
        ref, alt = ref[1:], alt[1:]
    while ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    return alt or "-"


def snpsift_shared_out(cell: str, effects: Sequence[int]) -> list[str] | None:
    """A value from SnpSift dbnsfp as one for each allele, if the alleles' effects leave one reading.

    SnpSift declares Number=A, but joins all transcripts' values and leaves out alleles that have none.
    """
    values = cell.split(",")
    if len(values) == len(effects) and all(
        (value != ".") == (effect == MISSENSE) for value, effect in zip(values, effects, strict=True)
    ):
        return values
    in_dbnsfp = [effect <= MISSENSE for effect in effects]  # it has only changed residues and splice sites
    if sum(in_dbnsfp) == 1 and len(set(values) - {"."}) == 1:
        return [cell if listed else "." for listed in in_dbnsfp]
    return None
