"""Grades tables, VEP's and ANNOVAR's among them, by adding columns after the last."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, matching
from vepcal_assets.annotation.headers import Sample, chosen_headers, effect_columns_among, named, sample_of
from vepcal_assets.annotation.lists import as_cells, codes, firsts
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files import streams
from vepcal_assets.files.cells import tidy
from vepcal_assets.files.info import key_values
from vepcal_assets.files.table import SheetTable, Table, TextTable
from vepcal_assets.grading.block import Grades
from vepcal_assets.grading.columns import earlier_gradings
from vepcal_assets.grading.formats.table_rows import AlleleColumns, Columns, Rows, extra_keys, filled_rows
from vepcal_assets.grading.grader import Fields, Grader
from vepcal_assets.grading.job import Job
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.grading.reasons import Reason
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale

# Headers that only a program writes: VEP, ANNOVAR, vcf2maf, bcftools and SnpSift.
_OF_ANNOTATOR = re.compile(r"Uploaded_variation|ExonicFunc|Variant_Classification|^[#\s]*\[\d+\]|^ANN\[")


class TableGrader:
    def __init__(self, table: Table, job: Job) -> None:
        self.table = table
        earlier = earlier_gradings(table.columns)
        ours = {header for headers in earlier.values() for header in headers}
        headers = [header for header in table.columns if header not in ours]
        from_vep = bool(named(headers, ["Uploaded_variation"]))
        # Without --tab, VEP keeps most fields as key=value pairs in one column.
        self._extra = next(iter(named(headers, ["Extra"])), None) if from_vep else None
        if self._extra:
            headers += [key for key in dict.fromkeys(extra_keys(table, self._extra)) if key not in headers]
            headers.remove(self._extra)
        fields = replace(table, columns=headers)

        with closing(self._read(headers)) as blocks:
            first = next(blocks, (None, dict.fromkeys(headers, pa.array([], pa.string())), None))[1]

        @cache
        def sample() -> Sample:
            return {
                header: sample_of(as_cells(first[header])) for header in headers if _is_plain(first[header])
            }

        def assembly() -> Assembly | None:
            above = table.head[:-1] if isinstance(table, TextTable) else []
            return self._alleles.assembly(first) or assembly_of_header(above)

        self._alleles = AlleleColumns.of(fields, job.request.chosen, first)
        chosen = chosen_headers(fields, job.request.chosen, "--column {role}=HEADER")
        effects = effect_columns_among(headers, sample, chosen)
        for header in effects.telling:
            fields.find([], chosen=header, option="--column")  # refuses a header that is there twice
        self.grader = Grader(
            Fields(
                fields,
                sample,
                effects,
                earlier,
                assembly if self._alleles.keys else None,
                lenient=any(map(_OF_ANNOTATOR.search, headers)),
                comma_lists=from_vep and not table.decimal_comma,
            ),
            job,
        )
        self._earlier = [header for scale in self.grader.scales for header in self.grader.earlier(scale)]
        self.added = [name for scale in self.grader.scales for name in self.grader.written(scale)]
        new = [name for name in self.added if name not in ours]
        self.positions = [[*table.columns, *new].index(name) for name in self.added]

    @property
    def types(self) -> list[pa.DataType]:
        """Of the added columns."""
        kinds = {"points": pa.int8(), "score": pa.float64()}
        return [kinds.get(name.rpartition("_")[2], pa.string()) for name in self.added]

    def blocks(self) -> Iterator[tuple[Ints, list[pa.Array]]]:
        """Row numbers, and those rows' cells under `added`."""
        return ((rows, added) for rows, _, added in self.whole_blocks())

    def whole_blocks(self) -> Iterator[tuple[Ints, list[pa.Array], list[pa.Array]]]:
        """The same, with the table's own cells between."""
        grader, sheet = self.grader, self.table.sheet if isinstance(self.table, SheetTable) else None
        headers = list(dict.fromkeys([*grader.headers, *self._alleles.all_headers, *self._earlier]))
        scattered = self._scattered_rows(headers)
        marked = self._marked_rows(headers)
        for rows, columns, arrays in self._read(headers, whole=True):
            filled = filled_rows(arrays)
            numbers, counted = rows, filled
            if scattered:
                numbers, columns = self._with_other_transcripts(rows, columns, *scattered)
                counted = np.pad(filled, (0, len(numbers) - len(rows)))
            block = Rows(numbers, columns, counted, self._alleles, grader.fields.effects, sheet)
            if marked:
                block.barred[self._outranked(columns, *marked) & (block.barred == Reason.NONE)] = (
                    Reason.UNGROUPED
                )
            grades = grader.grade(block)
            pairs = zip(grader.scales, grades, strict=True)
            added = [cells[: len(rows)] for pair in pairs for cells in self._cells(*pair)]
            yield (
                rows,
                arrays,
                added if filled.all() else [pc.if_else(filled, cells, None) for cells in added],
            )
        grader.finish()

    def _cells(self, scale: Scale, grades: Grades) -> list[pa.Array]:
        points = grades.whole_points
        scores = [pa.array(grades.scores, from_pandas=True)] * (scale.name in self.grader.looked_up)
        source = pc.if_else(points.is_valid(), scale.source, None)
        return [points, *scores, grades.evidence, source, grades.texts.take(grades.notes)]

    def _read(
        self, headers: Sequence[str], *, whole: bool = False
    ) -> Generator[tuple[Ints, Columns, list[pa.Array]]]:
        """Row numbers, the cells under these headers, and the columns that were read."""
        own = self.table.columns
        stored = [header if header in own else str(self._extra) for header in headers]
        positions = range(len(own)) if whole else sorted({0, *map(own.index, stored)})
        with streams.explained(self.table.path):
            for rows, arrays in self.table.blocks(positions):
                read = dict(zip(positions, arrays, strict=True))
                pairs = cache(lambda cells=read: key_values(tidy(cells[own.index(str(self._extra))])))
                if len(rows):
                    yield rows, {h: read[own.index(h)] if h in own else pairs()(h) for h in headers}, arrays

    def _scattered_rows(self, headers: list[str]) -> tuple[pa.Array, Ints, Columns] | None:
        """The names, numbers and cells of the rows of variants whose transcripts fall in several blocks."""
        if not (self.grader.fields.effects.by_transcript and self._alleles.naming):
            return None
        hashes = [np.unique(self._hashes(columns)) for _, columns, _ in self._read(self._alleles.naming)]
        if len(hashes) < 2:
            return None
        ordered = np.sort(np.concatenate(hashes))
        repeated = pa.array(np.unique(ordered[1:][ordered[1:] == ordered[:-1]]))
        if not len(repeated):
            return None
        parts = []
        for rows, columns, _ in self._read(headers):
            wanted = pc.is_in(pa.array(self._hashes(columns)), repeated)
            cells = [_as_text(column).filter(wanted) for column in columns.values()]
            parts.append(
                pa.table([*cells, pa.array(rows).filter(wanted)], [*map(str, range(len(cells))), "row"])
            )
        # A cohort's table repeats the same rows for each sample, and one of each is enough.
        held = pa.concat_tables(parts)
        held = held.group_by(held.column_names[:-1], use_threads=False).aggregate([("row", "min")])
        others = {header: held[str(at)].combine_chunks() for at, header in enumerate(headers)}
        return self._alleles.names(others), np.asarray(held["row_min"]), others

    def _marked_rows(self, headers: list[str]) -> tuple[pa.Array, Ints] | None:
        """Where transcripts are marked and nothing names the variants: marked rows' names and tiers."""
        marks, found = self.grader.fields.effects.marks, []
        if not marks or self._alleles.naming:
            return None
        for _, columns, _ in self._read(headers):
            if any(matching(as_cells(columns[header]), "[,;]").any() for header in marks):
                return None  # a row that lists its transcripts is a whole variant
            found.append(self._names_and_tiers(columns))
        if not found:
            return None
        names, tiers = (
            pa.concat_arrays([names for names, _, _ in found]),
            np.concatenate([t for _, t, _ in found]),
        )
        best = firsts(codes(names), tiers)
        return names.take(best), tiers[best]

    def _outranked(self, columns: Columns, marked_names: pa.Array, marked_tiers: Ints) -> Bools:
        """Missense rows that have the gene, and any id, of a better-marked row, and so may be its variant."""
        names, tiers, missense = self._names_and_tiers(columns)
        outranked: Bools = missense & (marked_tiers[np.asarray(pc.index_in(names, marked_names))] < tiers)
        if outranked.any():
            self.grader.job.summary.note(
                "Transcripts are marked, but no column names the variants, so rows of unmarked transcripts "
                "got no points. Name the columns with --column chrom=, pos=, ref= and alt=, or if each row "
                "is a different variant, add --column mane= with no header."
            )
        return outranked

    def _names_and_tiers(self, columns: Columns) -> tuple[pa.Array, Ints, Bools]:
        count = len(next(iter(columns.values())))
        found = self.grader.fields.effects.read(lambda header: as_cells(columns[header]), count)
        best, header = firsts(found.rows, found.ranks), self._alleles.headers.get("id")
        ids = as_cells(columns[header]) if header else ""
        names = pc.binary_join_element_wise(found.genes.take(best), ids, "\t", null_handling="replace")
        return names, found.tiers[best], found.effects[best] == MISSENSE

    def _hashes(self, columns: Columns) -> Ints:
        return pd.util.hash_array(
            np.asarray(self._alleles.names(columns).fill_null("")), categorize=False
        ).view(np.int64)

    def _with_other_transcripts(
        self, rows: Ints, columns: Columns, names: pa.Array, numbers: Ints, others: Columns
    ) -> tuple[Ints, Columns]:
        wanted = np.asarray(pc.is_in(names, self._alleles.names(columns), skip_nulls=True))
        if not wanted.any():
            return rows, columns
        return np.append(rows, numbers[wanted]), {
            header: pa.concat_arrays([_as_text(cells), others[header].filter(wanted)])
            for header, cells in columns.items()
        }


def _is_plain(cells: pa.Array) -> bool:
    return not (pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type))


def _as_text(cells: pa.Array) -> pa.Array:
    return pc.cast(tidy(cells) if pa.types.is_nested(cells.type) else cells, pa.string())
