"""A table's rows as the grader takes them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.entries import unversioned
from vepcal_assets.annotation.lists import as_cells, filled, firsts, same_numbers, without_repeats
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.splicing import PREDICTED_ALLELE
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import keys
from vepcal_assets.files.table import Table, TextTable
from vepcal_assets.grading.alleles import barred_alleles
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.formats.table_alleles import AlleleColumns, Arrays
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.transcripts.spellings import Named

_INDEL_KINDS = r"^(ins|del|insertion|deletion|indel|duplication|[DTOM]NP|MNV)$"
_HGVS_INDEL = (
    r"(^|:)[cgn]\.[-+*\d_]+(del[ACGT]*(ins[ACGT]{2,})?|ins[ACGT\d]+|dup[ACGT]*|inv|[ACGT]{2,}>[ACGT]+)$"
)
_NAMES_A_PLACE = r"^(chr|NC_|m\.)|^[A-Z]+:|\d[_:\- ]?[ACGT]+[_:\->/ ][ACGT]"
_CODONS = "^(?P<old>[ACGTacgt]+) ?[/>] ?(?P<new>[ACGTacgt]+)$"
_HAS_A_STOP = r"\b(TAA|TAG|TGA)\b"
_MITOCHONDRIAL_GENES = r"^MT-(ND\d|CO\d|ATP\d|CYB)"
_ENDS_IN_ALLELES = r"\d[_:\- ]?(?P<ref>[ACGTN]+|-)[_:\->/ ](?P<alt>[ACGTN]+|-)(?:_[A-Za-z]+\d\d)?$"


class Rows(Block):
    def __init__(
        self,
        numbers: Ints,
        columns: Arrays,
        counted: Bools,
        alleles: AlleleColumns,
        effects: Columns,
        sheet: str | None,
    ) -> None:
        self.numbers, self.counted = numbers, counted
        self._columns, self._alleles, self._sheet = columns, alleles, sheet
        self._cells = cache(lambda header: as_cells(columns[header]))
        self._effects = effects
        self._named: list[pa.Array] = []
        self.line_rows = self.variants = np.arange(len(numbers))
        if effects.joins_rows and alleles.naming:
            identities = alleles.identities(columns)
            self._refuse_continued_rows(identities)
            self.variants = same_numbers(identities)
        self._bar_by_cells(effects)

    def add_to(self, survey: Survey, rows: Bools) -> None:
        """A table's cells are surveyed as they are read, since a block has only the columns in use."""

    def cells(self, header: str) -> pa.Array:
        return self._cells(header)

    def earlier(self, header: str) -> pa.Array:
        return self._cells(header)

    def is_for_the_allele(self, header: str) -> Bools:
        (named,) = pc.extract_regex(self._cells(header), PREDICTED_ALLELE).flatten()
        alts = pc.ascii_upper(pc.coalesce(self._text("alt"), self._text("allele")))
        return np.asarray(pc.equal(named, alts).fill_null(True))

    def take_alleles(self, alleles: Sequence[Named], *, needed: bool) -> None:
        """The alleles that the rows' names give. They are `needed` if the table has no scores."""
        parts = ([getattr(allele, part) for allele in alleles] for part in keys.ALLELE)
        self._named = [pa.array(part).cast(pa.string()) for part in parts]
        is_barred = [allele.is_wrong or (needed and not allele.chrom) for allele in alleles]
        self.bar(np.array(is_barred, bool), Reason.UNPLACED_NAME)

    def alleles(self) -> list[pa.Array]:
        return self._named or self._alleles.parts(self._columns)

    def identify(self, rows: Ints) -> dict[str, object]:
        alleles = self._alleles
        variants = alleles.names(self._columns) if alleles.naming else self._protein_changes()
        about = {"variant": variants.take(rows).to_pandas(), "id": self._text("id").take(rows).to_pandas()}
        return about | ({"sheet": self._sheet} if self._sheet else {})

    def _refuse_continued_rows(self, identities: pa.Array) -> None:
        """Merged cells leave a variant's further transcripts without its name, and they may decide."""
        if not identities.null_count or not (self._effects.of_marks or self._effects.transcripts):
            return

        def has_any(headers: Sequence[str]) -> Bools:
            return np.asarray(np.any([self._cells(header).is_valid() for header in headers], axis=0))

        def is_as_above(cells: pa.Array) -> Bools:
            return np.append(False, np.asarray(pc.equal(cells[1:], cells[:-1]).fill_null(False)))

        genes, transcripts = self._effects.genes, self._effects.transcripts
        is_next_transcript = np.zeros(len(identities), bool)
        if genes and transcripts and self._effects.of_marks:
            ids = unversioned(self._cells(transcripts[0]))
            is_next_transcript = is_as_above(self._cells(genes[0])) & filled(ids) & ~is_as_above(ids)
        is_continued = has_any(self._effects.of_effects) & ~has_any(self._alleles.naming)
        is_continued &= ~has_any(genes) | is_next_transcript
        if is_continued.any():
            raise VepcalError(
                f"Row {self.numbers[is_continued][0]} has an effect, but names no variant. If it is "
                f"another transcript of the row above, fill in {', '.join(self._alleles.naming)} everywhere."
            )

    def _protein_changes(self) -> pa.Array:
        found = Reading(self._effects, self._cells, len(self.numbers))
        names = pc.binary_join_element_wise("", found.genes, found.changes, " ", null_handling="skip")
        return as_cells(names.take(firsts(found.lines, found.marks)))

    def _text(self, role: str) -> pa.Array:
        """With "-" kept, as it stands for no bases."""
        if header := self._alleles.headers.get(role):
            return pc.utf8_trim_whitespace(pc.cast(self._columns[header], pa.string()))
        return pa.nulls(len(self.numbers), pa.string())

    def _bar_by_cells(self, effects: Columns) -> None:
        roles, ids = self._alleles.headers.keys(), pc.coalesce(self._text("variant"), self._text("id"))
        allele = without_repeats(self._text("allele"))
        ref, alt = self._text("ref"), self._text("alt")
        if "alt" not in roles and "change" in roles:
            ref, alt = pc.extract_regex(
                self._text("change"), r"^(?P<ref>\S+?) ?[/>] ?(?P<alt>\S+)$"
            ).flatten()
        elif "alt" not in roles:
            ref, alt = (
                (ref, self._text("allele"))
                if "ref" in roles
                else pc.extract_regex(ids, _ENDS_IN_ALLELES).flatten()
            )
        places = pc.if_else(matching(ids, _NAMES_A_PLACE), ids, None)  # M-1 may be a sample
        chroms = pc.coalesce(self._text("chrom"), self._text("location"), places)
        self.barred = barred = barred_alleles(chroms, ref, alt)
        if "codons" in roles:
            codons = pc.extract_regex(self._text("codons"), _CODONS).flatten()
            barred[:] = np.where(barred, barred, barred_alleles(pa.nulls(len(barred), pa.string()), *codons))
            self.bar(matching(self._text("codons"), _HAS_A_STOP), Reason.NOT_MISSENSE)
        barred[matching(self._text("kind"), _INDEL_KINDS)] = Reason.NOT_SUBSTITUTION
        if "location" in roles:  # VEP's table, which may have no reference
            barred[matching(self._text("allele"), "^(-|[ACGT]{2,})$") & np.asarray(ref.is_null())] = (
                Reason.NOT_SUBSTITUTION
            )
        barred[matching(self._text("swapped"), "^([1-9]|true|yes)$")] = Reason.SWAPPED
        for names in (pc.coalesce(self._text("hgvs"), ids), *map(self.cells, effects.base_changes)):
            barred[matching(names, _HGVS_INDEL)] = Reason.NOT_SUBSTITUTION
            barred[matching(names, r"(^|:)m\.\d")] = Reason.MITOCHONDRIAL
        for header in effects.genes[:1]:
            barred[matching(self.cells(header), _MITOCHONDRIAL_GENES)] = Reason.MITOCHONDRIAL
        self.bar(matching(allele, r"^[ACGTN*-]+[,;]"), Reason.UNASSIGNED)
        # A record that was split after annotation keeps the entries of its other alleles.
        differ = np.asarray(pc.not_equal(pc.ascii_upper(allele), pc.ascii_upper(alt)).fill_null(False))
        self.bar(differ & matching(allele, "^[ACGT]$") & matching(alt, "^[ACGT]$"), Reason.UNASSIGNED)


def filled_rows(arrays: Sequence[pa.Array]) -> Bools:
    is_filled = np.zeros(len(arrays[0]), bool)
    for cells in arrays:
        has_value = pc.not_equal(cells, "") if pa.types.is_string(cells.type) else cells.is_valid()
        is_filled |= np.asarray(has_value.fill_null(False))
        if is_filled.all():
            break
    return is_filled


def extra_keys(table: Table, extra: str) -> Iterator[str]:
    """The keys that VEP's header declares for its Extra column or, if that is cut off, that the rows use."""
    head = "".join(table.head) if isinstance(table, TextTable) else ""
    if declared := head.partition("## Extra column keys:")[2]:
        yield from re.findall(r"[\r\n]## (\S+) *:", declared)
        return
    for frame in table.batches([extra]):
        yield from frame[extra].dropna().str.findall(r"(?:^|;)([^;=]+)=").explode().dropna().unique()
