"""A VCF's records as the grader takes them: their alleles in one run, and their transcripts in another."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.effects import MISSENSE, consequence_effects, matching
from vepcal_assets.annotation.groups import Groups
from vepcal_assets.annotation.headers import EFFECT_HEADERS, named
from vepcal_assets.annotation.lists import as_cells, filled, spans
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.splicing import PACKED_PREDICTION, PREDICTED_ALLELE, is_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.files.info import KeyValues
from vepcal_assets.grading import alleles
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.columns import INFO, SIFT_VERDICTS
from vepcal_assets.grading.formats import vcf_lines
from vepcal_assets.grading.formats.vcf_entries import Annotation
from vepcal_assets.grading.formats.vcf_header import Header, Layout
from vepcal_assets.grading.formats.vcf_lines import Part
from vepcal_assets.stats.inputs import Bools, Ints

_SIGNS_OF_SPLITTING = r"(^|;)(OLD_MULTIALLELIC|OLD_REC=[^;]*,)|ALLELE_END.*ALLELE_END"
UNPADDED = "entries without padding"  # counted in the survey as if it were a column
_NO_ROWS = np.zeros(0, np.int64)


class Records(Block):
    def __init__(
        self,
        header: Header,
        layouts: Sequence[Layout],
        parts: list[Part],
        columns: Columns,
        *,
        may_be_padded: bool,
    ) -> None:
        self._header, self._layouts, self.parts, self._may_be_padded = header, layouts, parts, may_be_padded
        # These can only withhold points, so each allele gets all that may be its own.
        self._doubting_keys = {*columns.predictions, *columns.predicted_genes, *columns.other_consequences}
        telling = (*columns.of_effects, *columns.marks, *columns.tags, *columns.genes, *columns.transcripts)
        self._effect_keys = {header for header in telling if not self._is_field(header)}
        self._column = cache(
            lambda position: pa.concat_arrays([part.lines.column(position) for part in parts])
        )
        # Caching bound methods would make a cycle, and keep each block in memory long after its use.
        self._read: dict[str, pa.Array] = {}
        self._shared: dict[str, tuple[pa.Array, Bools]] = {}
        lists = pc.split_pattern(pc.ascii_upper(self._column(vcf_lines.ALT)), ",")
        self._alt_lists, self._alts = lists, lists.values
        self.starts: Ints = np.asarray(lists.offsets, np.int64)  # of each record's alleles
        self._allele_counts = np.diff(self.starts)
        self._records = np.repeat(np.arange(len(lists)), self._allele_counts)  # of each allele
        self.numbers = np.concatenate([part.lines.rows for part in parts])[self._records]
        self.variants, self.counted = np.arange(len(self.numbers)), np.ones(len(self.numbers), bool)

        self._refs = pc.ascii_upper(self._column(vcf_lines.REF))
        refs, chroms = self._by_record(self._refs), self._by_record(self._column(vcf_lines.CHROM))
        self.barred = alleles.barred_alleles(chroms, refs, self._alts)
        self.lack_alleles = np.asarray(pc.equal(self._column(vcf_lines.ALT), "."))  # by record

        self._parsed = parsed = np.concatenate([part.parsed for part in parts])
        self._was_split = np.zeros(len(parsed), bool)
        self.line_rows = self.variants
        self._entries: list[tuple[Annotation, Ints]] = []
        if layouts:
            annotated = np.concatenate([part.annotated for part in parts])
            self.bar((annotated & ~parsed)[self._records], Reason.NOT_MISSENSE)
            self.bar(~parsed[self._records], Reason.UNKNOWN_EFFECT)
            owners = np.concatenate([self._read_entries(layout) for layout in layouts])
            if len(layouts) > 1 and "Consequence" in layouts[0].fields:
                self._follow_first(owners)
            # An allele without entries gets an empty one, which may yet be assumed to be missense.
            bare = (np.bincount(owners, minlength=len(self.numbers)) == 0) & (self.barred == Reason.NONE)
            self.line_rows = np.append(owners, np.flatnonzero(bare))
        if header.declared.keys() & {"SwappedAlleles", "SWAP"}:
            self.bar(self._info_matches(alleles.SWAPPED)[self._records], Reason.SWAPPED)
        for key in self._effect_keys:
            self.bar(self._shares(key)[1], Reason.UNASSIGNED)

    @property
    def allele_numbers(self) -> Ints:
        """The number by which genotypes name each allele."""
        return self.variants - self.starts[self._records] + 1

    def cells(self, header: str) -> pa.Array:
        if header not in self._read:
            self._read[header] = self._cells(header)
        return self._read[header]

    def scores(self, header: str, effects: Ints | None) -> tuple[pa.Array, Ints]:
        if self._is_field(header):
            # Two annotations' scores may be of different versions, so only the first that has them counts.
            return self._fields(header, [one for one in self._layouts if header in one.fields][:1]), _NO_ROWS
        values, unassigned = self._shares(header)
        if header.startswith("dbNSFP_") and effects is not None and unassigned.any():
            listed, unassigned = values.to_pylist(), unassigned.copy()
            records = np.unique(self._records[unassigned])
            for record, cell in zip(
                records.tolist(), self._info(header).take(records).to_pylist(), strict=True
            ):
                own = slice(self.starts[record], self.starts[record + 1])
                if own.stop - own.start > 1 and (
                    shares := alleles.snpsift_shared_out(cell, effects[own].tolist())
                ):
                    listed[own], unassigned[own] = shares, False
            values = pa.array(listed, pa.string())
        return as_cells(values.take(self.line_rows)), np.flatnonzero(unassigned)

    def add_to(self, survey: Survey, rows: Bools) -> None:
        records = np.bincount(self._records[rows], minlength=len(self._allele_counts)) > 0
        if self._layouts:
            pairs = self._pairs.without((layout.key for layout in self._layouts), records[self._parsed])
        else:  # of a bare genome, only these few records need be taken apart
            pairs = pc.split_pattern(self._infos_of(records), ";").flatten()
        survey.add_pairs("INFO", pairs, prefix=INFO)
        fields = [name for layout in self._layouts for name in layout.readable]
        if not named(fields, EFFECT_HEADERS):
            unknown = fields
        else:  # an annotator names its own fields, so only a few kinds need be known by their cells
            signs = [] if named(fields, ["MANE_SELECT", "MANE"]) else ["mane|canonical"]
            signs += [] if any(is_prediction(name) for name in fields) else [PACKED_PREDICTION]
            holding = (one.fields_holding("|".join(signs)) for one, _ in self._entries if signs)
            unknown = [*named(fields, SIFT_VERDICTS), *(name for names in holding for name in names)]
        for name in dict.fromkeys(unknown):
            survey.add(name, self.cells(name))
        for entries, _ in self._entries:
            if len(entries.records) and not entries.is_padded:
                survey.add(UNPADDED, pa.array([entries.layout.key]))

    def _all_that_may_apply(self, header: str) -> pa.Array:
        whole, values = self._by_record(self._info(header)), self._shares(header)[0]
        (first,) = pc.extract_regex(whole, PREDICTED_ALLELE).flatten()
        has_others = pc.or_(pc.not_equal(first, self._alts), pc.match_substring(whole, ","))
        if len(several := np.flatnonzero(has_others.fill_null(False))):
            pairs = zip(whole.take(several).to_pylist(), self._alts.take(several).to_pylist(), strict=True)
            own = [",".join(e for e in cell.split(",") if e.startswith(f"{alt}|")) for cell, alt in pairs]
            values = pc.replace_with_mask(values, np.isin(self.variants, several), pa.array(own))
        return as_cells(pc.coalesce(values, whole).take(self.line_rows))

    def is_for_the_allele(self, header: str) -> Bools:
        if self._is_field(header):
            return np.ones(len(self.line_rows), bool)
        is_shared = self._shares(header)[1][self.line_rows]
        return ~is_shared | matching(self.cells(header), PREDICTED_ALLELE)

    def alleles(self) -> list[pa.Array]:
        chrom, pos = (
            self._by_record(self._column(position)) for position in (vcf_lines.CHROM, vcf_lines.POS)
        )
        return [chrom, pos, self._by_record(self._refs), self._alts]

    def earlier(self, header: str) -> pa.Array:
        return as_cells(self._own_values(header, self._header.number(header)))

    def identify(self, rows: Ints) -> dict[str, object]:
        variants = pc.binary_join_element_wise(*(part.take(rows) for part in self.alleles()), ":")
        ids = as_cells(self._column(vcf_lines.ID).take(self._records[rows]))
        return {"variant": variants.to_pandas(), "id": ids.to_pandas()}

    def _infos_of(self, records: Bools) -> pa.Array:
        of_parts = np.split(records, np.cumsum([len(part.parsed) for part in self.parts[:-1]]))
        chosen = zip(self.parts, map(np.flatnonzero, of_parts), strict=True)
        return pa.concat_arrays([part.lines.column(vcf_lines.INFO, own) for part, own in chosen])

    @cached_property
    def _infos(self) -> pa.Array:
        return self._infos_of(self._parsed)

    @cached_property
    def _pairs(self) -> KeyValues:
        return KeyValues(self._infos)

    @cached_property
    def _info(self) -> Callable[[str], pa.Array]:
        """A key's value in each record."""
        pairs, among_parsed = self._pairs, pa.array(self._parsed.cumsum() - 1, mask=~self._parsed)
        return cache(lambda header: pairs.values(header.removeprefix(INFO)).take(among_parsed))

    def _by_record(self, cells: pa.Array) -> pa.Array:
        return cells if len(cells) == len(self._records) else cells.take(self._records)

    def _is_field(self, header: str) -> bool:
        return any(header in layout.fields for layout in self._layouts)

    def _cells(self, header: str) -> pa.Array:
        if header == "SYMBOL" and len(self._layouts) > 1:
            return self._symbols_of_the_first()
        if self._is_field(header):
            return self._fields(header, self._layouts)
        if header in self._doubting_keys:
            return self._all_that_may_apply(header)
        return as_cells(self._shares(header)[0].take(self.line_rows))

    def _symbols_of_the_first(self) -> pa.Array:
        """A symbol that only a later annotation gives may be another name for one of the first's genes."""
        symbols = self._fields("SYMBOL", self._layouts)
        in_first = filled(self._fields("SYMBOL", self._layouts[:1]))
        is_foreign = Groups(self.line_rows).any(in_first) & ~Groups(self.line_rows, symbols).any(in_first)
        return pc.if_else(is_foreign, None, symbols)

    def _fields(self, name: str, layouts: Sequence[Layout]) -> pa.Array:
        """A field's text in each entry of these layouts, and null in the others."""
        parts = [
            entries.field(name).take(owned)
            if entries.layout in layouts
            else pa.nulls(len(owned), pa.string())
            for entries, owned in self._entries
        ]
        return as_cells(
            pa.concat_arrays([*parts, pa.nulls(len(self.line_rows) - sum(map(len, parts)), pa.string())])
        )

    def _read_entries(self, layout: Layout) -> Ints:
        """Keeps a layout's entries that are about these alleles, and gives the allele of each."""
        entries = Annotation(layout, self._info(layout.key), may_be_padded=self._may_be_padded)
        records = entries.records
        if layout.from_bcftools:
            # It gives the joint effect of a haplotype's variants at the first, and "@" at the others.
            is_compound = matching(entries.field("dna_change"), r"\+") | matching(
                entries.field("Consequence"), "^@"
            )
            self.bar(np.isin(self._records, records[is_compound]), Reason.COMPOUND)
        self.bar(np.isin(self._records, records[entries.irregular]), Reason.IRREGULAR)
        several = self._allele_counts[records] > 1
        places = entries.places(self._refs, self._alt_lists, self.barred[self.starts[:-1]] == Reason.NONE)
        owned = np.flatnonzero((places >= 0) & (places < self._allele_counts[records]))
        strays = np.setdiff1d(np.arange(len(records)), owned)
        self._was_split[records[strays[~several[strays]]]] = True
        owners = self.starts[records[owned]] + places[owned]
        if len(strays := strays[several[strays]]):
            missense = consequence_effects(as_cells(entries.field("Consequence").take(strays))) == MISSENSE
            self.bar(np.isin(self._records, records[strays[missense]]), Reason.UNASSIGNED)
            if "Allele" not in layout.fields:  # any other effect may be each allele's
                others = strays[~missense]
                rows, at = spans(self.starts[records[others]], self.starts[records[others] + 1])
                owned, owners = np.append(owned, others[at]), np.append(owners, rows)
        self._entries.append((entries, owned))
        return np.asarray(owners)

    def _follow_first(self, owners: Ints) -> None:
        """Another annotation can take points away, but cannot make missense what the first says is not."""
        entries, owned = self._entries[0]
        effects = consequence_effects(as_cells(entries.field("Consequence").take(owned)))
        annotated = owners[: len(owned)]
        missense = np.isin(self.variants, annotated[effects == MISSENSE])
        self.bar(np.isin(self.variants, annotated) & ~missense, Reason.NOT_MISSENSE)

    def _own_values(self, header: str, number: str) -> pa.Array:
        """Each allele's value by the key's declared Number; null where a record has too few or too many."""
        cells = self._info(header)
        if number not in ("A", "R"):
            return self._by_record(cells)
        lists, skipped = pc.split_pattern(cells.fill_null(""), ","), int(number == "R")
        fits = np.asarray(pc.list_value_length(lists)) == self._allele_counts + skipped
        shift = np.asarray(lists.offsets)[:-1] + skipped - self.starts[:-1]
        return lists.values.take(pa.array(self.variants + shift[self._records], mask=~fits[self._records]))

    def _shares(self, header: str) -> tuple[pa.Array, Bools]:
        if header not in self._shared:
            self._shared[header] = self._shared_out(header)
        return self._shared[header]

    def _shared_out(self, header: str) -> tuple[pa.Array, Bools]:
        """An INFO key's value for each allele, and the alleles for which the record does not show it."""
        key, cells = header.removeprefix(INFO), self._info(header)
        number, of_snpsift = self._header.number(key), key.startswith("dbNSFP_")
        given, is_list = matching(cells, "[^.,]"), matching(cells, ",")
        several, was_split = self._allele_counts > 1, self._was_split | self._marked_as_split
        if number in ("A", "R") and not of_snpsift:
            values = self._own_values(header, number)
            return values, given[self._records] & np.asarray(values.is_null())
        # SnpSift declares Number=A, but joins the values of all alleles and transcripts.
        if of_snpsift or header in self._effect_keys:
            doubtful = several | was_split & is_list
        else:
            is_suspect = number == "1" or key in self._header.before_splitting
            doubtful = several | was_split | is_list & is_suspect
        unassigned = (doubtful & given)[self._records]
        return pc.if_else(unassigned, None, self._by_record(cells)), unassigned

    @cached_property
    def _marked_as_split(self) -> Bools:
        return self._info_matches(_SIGNS_OF_SPLITTING)

    def _info_matches(self, pattern: str) -> Bools:
        """For each record, whether it is parsed and has the pattern in its INFO."""
        marked = np.zeros(len(self._allele_counts), bool)
        marked[self._parsed] = np.asarray(pc.match_substring_regex(self._infos, pattern))
        return marked
