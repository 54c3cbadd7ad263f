"""The entries of one INFO key, such as CSQ, which has one for each allele and transcript."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.lists import filled
from vepcal_assets.files.stretches import content_of, cut
from vepcal_assets.grading.alleles import allele_named
from vepcal_assets.grading.formats.vcf_header import Layout
from vepcal_assets.stats.inputs import Bools, Ints


class Annotation:
    def __init__(self, layout: Layout, values: pa.Array, *, may_be_padded: bool) -> None:
        """`values` has the key's text in each record."""
        self.layout = layout
        entries = pc.split_pattern(values, ",")
        self.records: Ints = np.asarray(pc.list_parent_indices(entries))  # of each entry
        self._texts = pc.list_flatten(entries)
        is_given = np.asarray(pc.binary_length(values).fill_null(0))[self.records] > len(".")
        if not is_given.all():
            self.records, self._texts = self.records[is_given], self._texts.filter(is_given)
        # Few of an entry's hundreds of fields are read, so the bars are found and the text is left whole.
        self._text, self._bounds = content_of(self._texts)
        bars = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("|"))
        self._bars, self._first_bars = np.append(bars, len(self._text)), np.searchsorted(bars, self._bounds)
        self._lengths = np.diff(self._first_bars) + 1
        self.is_padded = self._all_end_in_surplus_bars()
        if self.is_padded and may_be_padded:
            self._lengths[:] = max(layout.places)

    def _all_end_in_surplus_bars(self) -> bool:
        """gnomAD 4.0 ends every entry with undeclared, empty fields. In only some, a bar may be a stray."""
        surplus = np.unique(self._lengths) - max(self.layout.places)
        if len(surplus) != 1 or surplus[0] < 1:
            return False
        return bool(pc.all(pc.ends_with(self._texts, "|" * surplus[0])).as_py())

    def fields_holding(self, pattern: str) -> list[str]:
        """The fields that have the pattern in some entry."""
        pieces = pc.split_pattern(self._texts.filter(matching(self._texts, pattern)), "|")
        starts = np.asarray(pieces.offsets)[np.asarray(pc.list_parent_indices(pieces))]
        places = set((np.arange(len(starts)) - starts)[matching(pieces.flatten(), pattern)].tolist())
        return [name for own in self.layout.places.values() for name, place in own.items() if place in places]

    @property
    def irregular(self) -> Bools:
        if self.layout.from_bcftools:  # which leaves out the fields that an entry has no use for
            return np.asarray(self._lengths > max(self.layout.places))
        return ~np.isin(self._lengths, [*self.layout.places])

    def field(self, name: str) -> pa.Array:
        """Its text in each entry; null where an entry lacks it."""
        places = np.full(len(self._lengths), -1)
        for length, own in self.layout.places.items():
            places[(self._lengths == length) | self.layout.from_bcftools] = own.get(name, -1)
        is_there = (places >= 0) & (places < self._lengths)
        closing_bar = self._first_bars[:-1] + np.where(is_there, places, 0)
        starts = np.where(is_there & (places > 0), self._bars[closing_bar - 1] + 1, self._bounds[:-1])
        ends = np.minimum(self._bars[closing_bar], self._bounds[1:])
        return pc.if_else(is_there, cut(self._text, starts, ends), None)

    def places(self, refs: pa.Array, alts: pa.Array, wanted: Bools) -> Ints:
        """The position in ALT of the allele that each entry is about, or -1.

        The arguments are by record. A lone allele that is not `wanted`, such as an indel, is not checked.
        """
        layout, records = self.layout, self.records
        several = np.asarray(pc.list_value_length(alts))[records] > 1
        places = np.where(several, -1, 0)
        if layout.from_bcftools:
            (names,) = pc.extract_regex(self.field("dna_change"), r"^\d+[A-Z]+>(?P<alt>[A-Z]+)$").flatten()
        else:
            names = pc.ascii_upper(self.field("Allele"))
        # After a split, a record of one allele still holds the entries of the others.
        is_other = np.asarray(pc.not_equal(names, pc.list_element(alts, 0).take(records)).fill_null(False))
        unsure = np.flatnonzero((several | is_other & wanted[records]) & filled(names))
        given = (names.take(unsure), refs.take(records[unsure]), alts.take(records[unsure]))
        places[unsure] = [
            allele_named(name, ref, own, vep=layout.from_vep and not layout.from_bcftools)
            for name, ref, own in zip(*(array.to_pylist() for array in given), strict=True)
        ]
        if "ALLELE_NUM" in layout.fields:
            numbers = self.field("ALLELE_NUM").fill_null("").filter(several).to_pylist()
            places[several] = [int(n) - 1 if re.fullmatch("[0-9]{1,9}", n) else -1 for n in numbers]
        return places
