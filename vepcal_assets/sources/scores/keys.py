"""The form of key that an index's writer and its reader share. Nothing is hashed, so nothing can collide."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import STANDARD_RESIDUES
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.files.coded import Coded, combinations
from vepcal_assets.files.keys import contigs, whole_numbers
from vepcal_assets.files.protein_keys import has_lists, protein_pairs
from vepcal_assets.stats.inputs import Bools, Ints

# From its highest bits, a key's number has the position, the reference letter and the alternate letter.
LETTER_BITS = 5
SITE_SHIFT = 2 * LETTER_BITS
NUMBER_BITS = 40
NO_KEY = -(1 << 60)  # negative whatever is added to it

_BASES = "ACGT"
_RESIDUES = pa.array(list(STANDARD_RESIDUES))


class Key(NamedTuple):
    names: Coded  # a contig, a gene or an accession
    numbers: Ints  # negative where a row has no key
    rows: Ints  # that the keys belong to; a row that lists several proteins or changes has several

    def is_valid(self) -> Bools:
        return (self.numbers >= 0) & self.names.is_valid()

    def only(self, kept: Bools) -> Key:
        return self if kept.all() else self.at(kept)

    def of_rows(self, rows: Ints) -> Key:
        """The keys of some rows, where each row has one and they ascend."""
        return self.at(np.searchsorted(self.rows, rows))

    def at(self, chosen: Bools | Ints) -> Key:
        return Key(self.names[chosen], self.numbers[chosen], self.rows[chosen])


def allele_key(chrom: Coded, pos: Coded, ref: Coded, alt: Coded) -> Key:
    """The key of each row that changes one base, with or without shared bases around it."""
    codes, alleles = combinations([ref, alt])
    refs, alts = (pc.ascii_upper(column.cells()) for column in alleles)
    of_pairs = np.full(len(refs), NO_KEY)
    as_long = pc.indices_nonzero(pc.equal(pc.binary_length(refs), pc.binary_length(alts)))
    pairs = zip(refs.take(as_long).to_pylist(), alts.take(as_long).to_pylist(), strict=True)
    of_pairs[np.asarray(as_long)] = [_one_base_change(*pair) for pair in pairs]
    places = pos.values if pa.types.is_integer(pos.values.type) else whole_numbers(pos.values)
    sites = np.asarray(pc.shift_left(places, SITE_SHIFT).fill_null(NO_KEY))
    return Key(chrom.map(contigs), pos.spread(sites) + of_pairs.take(codes), np.arange(len(codes)))


def variants_key(variants: pd.DataFrame) -> Key:
    """`allele_key` of a frame with chrom, pos, ref and alt."""
    chrom, ref, alt = (Coded.of(as_arrow(variants[part])) for part in ("chrom", "ref", "alt"))
    return allele_key(chrom, Coded.each(pa.array(variants["pos"], pa.int64(), from_pandas=True)), ref, alt)


def _one_base_change(ref: str, alt: str) -> int:
    """What the alleles add to the number of their position."""
    changed = [(at, old, new) for at, (old, new) in enumerate(zip(ref, alt, strict=False)) if old != new]
    if len(changed) != 1 or not set(changed[0][1:]) <= set(_BASES) or (ref + alt).strip(f"{_BASES}N"):
        return NO_KEY
    offset, old, new = changed[0]
    return offset << SITE_SHIFT | _BASES.index(old) << LETTER_BITS | _BASES.index(new)


def bases_of(number: int) -> tuple[str, str]:
    """The reference and the alternate base in a key's number."""
    ref, alt = divmod(number % (1 << SITE_SHIFT), 1 << LETTER_BITS)
    return _BASES[ref], _BASES[alt]


def protein_key(owners: Coded, changes: Coded, *, by_gene: bool) -> Key:
    """The keys of genes or accessions, and changes as `short_changes` spells them. Either may be a list."""
    rows = np.arange(len(owners))
    if by_gene and has_lists(owners.values):  # genes are sorted, so their order is not that of the changes
        rows, members, _ = protein_pairs(owners.cells(), pa.nulls(len(owners), pa.string()))
        owners, changes = Coded.of(members), changes[rows]
    if has_lists(owners.values) or has_lists(changes.values):
        listing, each_owner, each_change = protein_pairs(owners.cells(), changes.cells())
        rows, owners, changes = rows[listing], Coded.of(each_owner), Coded.of(each_change)
    return Key(owners.map(plain_accessions), changes.spread(_change_numbers(changes.values)), rows)


def plain_accessions(names: pa.Array) -> pa.Array:
    """Upper case, and without Ensembl's or RefSeq's version."""
    return pc.replace_substring_regex(pc.utf8_upper(names), r"^(ENS\w+|[NX][MP]_\d+)\.\d+$", r"\1")


def _change_numbers(changes: pa.Array) -> Ints:
    ref, position, alt = (pc.utf8_slice_codeunits(changes, *ends) for ends in ((0, 1), (1, -1), (-1,)))
    residues = pc.add(pc.shift_left(pc.index_in(ref, _RESIDUES), LETTER_BITS), pc.index_in(alt, _RESIDUES))
    return np.asarray(pc.add(pc.shift_left(whole_numbers(position), SITE_SHIFT), residues).fill_null(NO_KEY))
