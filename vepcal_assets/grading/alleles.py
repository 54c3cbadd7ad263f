"""Alleles that never get points, and which of a record's alleles an annotation is about."""

import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, matching
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.files.coded import Coded, combinations
from vepcal_assets.stats.inputs import Ints

_MITOCHONDRION = r"^\s*((chr)?(MT?|26)|NC_012920(\.\d)?|NC_001807(\.\d)?)\s*($|[:_ -](m\.|g\.)?\d)|^m\.\d"
_BASES = re.compile("[ACGTN]+|-")
_AMBIGUOUS_BASE = "^[NRYSWKMBDHV]$"  # IUPAC's letters
_SEVERAL = re.compile(r"[ACGTN*-]+( ?[,;/|] ?[A-Z*<>_-]+)+")
_SYMBOLIC = re.compile(r"^[<*]|[\[\]]|^\.[ACGTN]|[ACGTN]\.$|^(DEL|INS|DUP)")
SWAPPED = r"(^|;)(SwappedAlleles($|;)|SWAP=[1-9])"  # in INFO, by Picard's and bcftools' lift-overs


def barred_alleles(places: pa.Array, ref: pa.Array, alt: pa.Array) -> Ints:
    """Each allele's `Reason`, if it is known to be of a kind for which no threshold was calibrated.

    `places` are chromosomes, or begin with one. Without one, the alleles may be residues.
    """
    codes, pairs = combinations([Coded.of(pc.ascii_upper(cells)) for cells in (ref, alt)])
    refs, alts = (cells.cells() for cells in pairs)
    reasons = np.fromiter(map(_reason, refs.to_pylist(), alts.to_pylist(), strict=True), np.int64)
    is_ambiguous = matching(refs, _AMBIGUOUS_BASE) | matching(alts, _AMBIGUOUS_BASE)
    is_ambiguous &= reasons == Reason.NONE
    reasons, coded = reasons.take(codes), Coded.of(places)
    reasons[is_ambiguous.take(codes) & coded.is_valid()] = Reason.AMBIGUOUS_BASE
    reasons[coded.spread(matching(coded.values, _MITOCHONDRION))] = Reason.MITOCHONDRIAL
    return reasons


def _reason(ref: str | None, alt: str | None) -> Reason:
    if alt and _SEVERAL.fullmatch(alt):
        changed = set(re.split(" ?[,;/|] ?", alt)) - {ref}  # a genotype such as C/T has one
        if len(changed) > 1:
            return Reason.UNASSIGNED
        alt = changed.pop() if changed else ref
    return Reason.NOT_SUBSTITUTION if _is_other_kind(ref, alt) else Reason.NONE


def _is_other_kind(ref: str | None, alt: str | None) -> bool:
    """Whether two alleles differ in anything but one base. Either may be unknown."""
    if alt and _SYMBOLIC.search(alt):
        return True
    if not (ref and alt and _BASES.fullmatch(ref)):
        return False
    if not _BASES.fullmatch(alt):
        return alt == "."
    if len(ref) != len(alt) or "-" in (ref, alt):
        return ref != "-" or alt != "-"
    return sum(old != new for old, new in zip(ref, alt, strict=True)) != 1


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
