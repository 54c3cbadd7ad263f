"""Grades tables, VEP's and ANNOVAR's among them, by adding columns after the last."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.effects import MISSENSE, matching
from vepcal_assets.annotation.headers import all_columns, chosen_headers, named
from vepcal_assets.annotation.lists import as_cells, codes, firsts, holds_any
from vepcal_assets.annotation.marks import MANE_PLUS_CLINICAL
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.splicing import is_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.predictors import CATALOGUE, field_name
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.cells import tidy
from vepcal_assets.files.info import key_values
from vepcal_assets.files.table import SheetTable, Table, TextTable
from vepcal_assets.grading.block import Form, Grades
from vepcal_assets.grading.columns import earlier_gradings
from vepcal_assets.grading.formats.table_rows import AlleleColumns, Arrays, Rows, extra_keys, filled_rows
from vepcal_assets.grading.grader import Grader
from vepcal_assets.grading.job import Job
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.grading.names import alleles_of
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale
from vepcal_assets.transcripts.spellings import Named, read_names

# Headers that only a program writes: VEP, ANNOVAR, vcf2maf, bcftools and SnpSift.
_OF_ANNOTATOR = re.compile(r"Uploaded_variation|ExonicFunc|Variant_Classification|^[#\s]*\[\d+\]|^ANN\[")
# Exomiser packs every score on a scale from 0 to 1, so it rescales CADD and turns SIFT round.
_AS_PACKED = [entry for entry in CATALOGUE.values() if (entry.range, entry.damaging) == ((0, 1), "high")]
_NAME_ON_A_TRANSCRIPT = r"(?i)^([NX][MRP]_|ENS[TP])\d.*|^(.*[: (])?[cp]\..*"
_SCATTERED_ROWS_AT_ONCE = 100_000


class TableGrader:
    def __init__(self, table: Table, job: Job) -> None:
        self.table, self._job = table, job
        self._model = job.placer.model if job.placer else None
        self._gradings = earlier_gradings(table.columns)
        ours = {header for headers in self._gradings.values() for header in headers}
        self._own = [header for header in table.columns if header not in ours]
        self._from_vep = bool(named(self._own, ["Uploaded_variation"]))
        # Without --tab, VEP keeps most fields as key=value pairs in one column.
        self._extra = next(iter(named(self._own, ["Extra"])), None) if self._from_vep else None
        self._extra_keys = dict.fromkeys(extra_keys(table, self._extra), self._extra) if self._extra else {}
        self._packed: dict[str, str] = {}
        with closing(self._read(self._own)) as blocks:
            self._first = next(blocks, (None, dict.fromkeys(self._own, pa.array([], pa.string())), None))[1]
        self.grader = Grader(table.where, self._form, lambda: self._surveyed(Survey(), self._first), job)
        self._packed = self._packed_keys(self.grader.form.survey)
        form = self.grader.form
        self._alleles = self._allele_columns(form.table, form.columns, form.survey)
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
        headers = list(dict.fromkeys([*self.grader.headers, *self._alleles.all_headers, *self._earlier]))
        self._marked = self._marked_rows(headers)
        scattered, their_cells = self._graded_scattered_rows(headers)
        for rows, columns, arrays in self._read(headers, whole=True):
            self._surveyed(self.grader.survey, dict(zip(self.table.columns, arrays, strict=True)))
            first, after = np.searchsorted(scattered, [rows[0], rows[-1] + 1])
            is_left, filled = ~np.isin(rows, scattered[first:after]), filled_rows(arrays)
            if first == after:
                added = self._graded(rows, columns, filled)
            else:
                left = {header: cells.filter(is_left) for header, cells in columns.items()}
                order = np.argsort(np.append(rows[is_left], scattered[first:after]))
                pairs = zip(self._graded(rows[is_left], left, filled[is_left]), their_cells, strict=True)
                added = [
                    pa.concat_arrays([own, others[first:after].dictionary_decode()]).take(order)
                    for own, others in pairs
                ]
            yield (
                rows,
                arrays,
                added if filled.all() else [pc.if_else(filled, cells, None) for cells in added],
            )
        self.grader.finish()

    def _form(self, survey: Survey) -> Form:
        table, chosen = self.table, self._job.request.chosen
        headers = [*(header for header in self._own if header != self._extra), *self._packed_keys(survey)]
        fields = replace(table, columns=headers)
        columns = all_columns(headers, survey, chosen_headers(fields, chosen, "--column {role}=HEADER"))
        for header in columns.of_effects:
            fields.find([], chosen=header, option="--column")  # refuses a header that is there twice
        for header, following in pairwise(table.columns):
            if header in columns.predictions and not following and survey.count(following, "filled"):
                raise VepcalError(
                    f"{table.where}: the column after {header!r} has no header, and may hold more of its "
                    "scores. Give each its own, such as DS_AG, DS_AL, DS_DG and DS_DL."
                )
        first, alleles = self._first_cells(headers), self._allele_columns(fields, columns, survey)

        def assembly() -> Assembly | None:
            above = table.head[:-1] if isinstance(table, TextTable) else []
            stated = (
                self._assembly_of_names(alleles.written_names(first))
                if alleles.name_parts
                else alleles.assembly(first)
            )
            return stated or assembly_of_header(above)

        return Form(
            fields,
            survey,
            columns,
            any((header,) != alleles.name_parts for header in columns.of_effects),
            self._gradings,
            assembly if alleles.are_whole or "location" in alleles.headers else None,
            has_alleles=alleles.are_whole,
            of_annotator=any(map(_OF_ANNOTATOR.search, headers)),
            comma_lists=self._from_vep and not table.decimal_comma,
            other_findings=(alleles.headers, alleles.name_parts),
        )

    def _allele_columns(self, fields: Table, columns: Columns, survey: Survey) -> AlleleColumns:
        alleles = AlleleColumns.of(
            fields, self._job.request.chosen, self._first_cells(fields.columns), survey
        )
        return alleles.with_name_in_two_columns(columns, survey) if self._model else alleles

    def _assembly_of_names(self, cells: pa.Array) -> Assembly | None:
        """A c. name or a protein change is on the model's assembly, and an NC_ accession states its own."""
        names = read_names(cells, self._model)
        if (
            names
            and not any(name.chrom for name in names)
            and (refusals := [n.refusal for n in names if n.refusal])
        ):
            raise VepcalError(f"{self.table.where}: {refusals[0]}")
        stated: dict[str, Assembly | None] = {f"names on {name.assembly}": name.assembly for name in names}
        return one_assembly(stated)

    def _alleles_of_names(self, cells: pa.Array) -> list[Named | None]:
        """Each row's allele; None where its name gives none, or several, or one on another assembly."""
        finder, assembly = self.grader.lookup and self.grader.lookup.finder, self.grader.assembly_if_any
        alleles = alleles_of(read_names(cells, self._model), self._model, finder.reader if finder else None)
        self._job.summary.note(
            *[f"Some names give no allele. The first: {one[0].refusal}" for one in alleles if one[0].refusal][
                :1
            ]
        )
        return [
            one[0] if len(one) == 1 and one[0].chrom and one[0].assembly in (None, assembly) else None
            for one in alleles
        ]

    def _first_cells(self, headers: Sequence[str] = ()) -> Arrays:
        """The first block's own columns. Packed ones never give the assembly, and are left empty."""
        count = len(next(iter(self._first.values()), []))
        return dict.fromkeys([*headers, *self._packed], pa.nulls(count, pa.string())) | dict(self._first)

    def _surveyed(self, survey: Survey, columns: Arrays) -> Survey:
        for header in self._own:
            if _is_plain(columns[header]):
                cells = as_cells(columns[header])
                if header != self._extra:
                    survey.add(header, cells)
                if holds_any(cells, "="):
                    pairs = pc.split_pattern(self._as_pairs(header, cells), ";").flatten()
                    survey.add_pairs(header, pairs, self.table.columns)
        return survey

    def _packed_keys(self, survey: Survey) -> dict[str, str]:
        """The keys of pairs such as REVEL=0.1 that are read as columns, each with the column it is in."""
        scores = [
            name for entry in _AS_PACKED if not named(self._own, entry.headers) for name in entry.headers
        ]
        packed = {
            key: column
            for key, column in sorted(survey.packed.items())
            if named([key], scores) or is_prediction(field_name(key)) or survey.count(key, "prediction")
        }
        return {key: column for key, column in (self._extra_keys | packed).items() if key not in self._own}

    def _as_pairs(self, header: str, cells: pa.Array) -> pa.Array:
        """The pairs between semicolons, where Exomiser has commas."""
        if header == self._extra:
            return tidy(cells)
        return pc.replace_substring_regex(as_cells(cells), r"[,;] ?([\w.+-]+=)", r";\1")

    def _graded(self, rows: Ints, columns: Arrays, counted: Bools) -> list[pa.Array]:
        sheet = self.table.sheet if isinstance(self.table, SheetTable) else None
        block = Rows(rows, columns, counted, self._alleles, self.grader.form.columns, sheet)
        if self._alleles.name_parts:
            block.take_alleles(
                self._alleles_of_names(self._alleles.written_names(columns)),
                needed=not self.grader.has_own_scores,
            )
        if self._marked:
            block.barred[self._outranked(columns, *self._marked) & (block.barred == Reason.NONE)] = (
                Reason.UNGROUPED
            )
        pairs = zip(self.grader.scales, self.grader.grade(block, self.grader.locate(block)), strict=True)
        return [cells for scale, grades in pairs for cells in self._cells(scale, grades)]

    def _cells(self, scale: Scale, grades: Grades) -> list[pa.Array]:
        points = grades.whole_points
        scores = [pa.array(grades.scores, from_pandas=True)] * (scale.name in self.grader.looked_up)
        source = pc.if_else(points.is_valid(), scale.source, None)
        return [points, *scores, grades.evidence, source, grades.texts.take(grades.notes)]

    def _read(
        self, headers: Sequence[str], *, whole: bool = False
    ) -> Generator[tuple[Ints, Arrays, list[pa.Array]]]:
        """Row numbers, the cells under these headers, and the columns that were read."""
        own = self.table.columns
        stored = [header if header in own else self._packed[header] for header in headers]
        positions = range(len(own)) if whole else sorted({0, *map(own.index, stored)})
        with streams.explained(self.table.path):
            for rows, arrays in self.table.blocks(positions):
                read = dict(zip(positions, arrays, strict=True))
                pairs = cache(
                    lambda column, cells=read: key_values(self._as_pairs(column, cells[own.index(column)]))
                )
                if len(rows):
                    yield (
                        rows,
                        {h: read[own.index(h)] if h in own else pairs(self._packed[h])(h) for h in headers},
                        arrays,
                    )

    def _graded_scattered_rows(self, headers: list[str]) -> tuple[Ints, list[pa.DictionaryArray]]:
        """The numbers and added cells of the rows of variants whose transcripts fall in several blocks."""
        nothing: tuple[Ints, list[pa.DictionaryArray]] = np.zeros(0, np.int64), []
        if not (self.grader.form.columns.by_transcript and self._alleles.naming):
            return nothing
        names = (self._alleles.identities(columns) for _, columns, _ in self._read(self._alleles.naming))
        hashes = [_hashes(of_block) for of_block in names]
        of_blocks = pd.Series(
            np.concatenate([np.zeros(0, np.int64), *(pd.unique(h[h != 0]) for h in hashes)])
        )
        repeated = pd.Index(of_blocks[of_blocks.duplicated()].unique())
        if repeated.empty:
            return nothing
        parts = []
        for (rows, columns, _), of_rows in zip(self._read(headers), hashes, strict=True):
            variants = repeated.get_indexer(pd.Index(of_rows))
            cells = [*map(_as_text, columns.values()), rows, variants]
            parts.append(
                pa.table(cells, [*map(str, range(len(headers))), "row", "variant"]).filter(variants >= 0)
            )
        held = pa.concat_tables(parts)
        lots = np.asarray(held["variant"]) % (len(held) // _SCATTERED_ROWS_AT_ONCE + 1)
        graded = []
        for positions in pd.Series(lots).groupby(lots).indices.values():
            lot = held.take(positions).combine_chunks()
            columns = {header: lot[str(at)].chunk(0) for at, header in enumerate(headers)}
            added = self._graded(np.asarray(lot["row"]), columns, np.ones(len(lot), bool))
            graded.append(pa.table([*map(pc.dictionary_encode, added), lot["row"]], [*self.added, "row"]))
        whole = pa.concat_tables(graded).unify_dictionaries().combine_chunks().sort_by("row")
        return np.asarray(whole["row"]), [whole[name].chunk(0) for name in self.added]

    def _marked_rows(self, headers: list[str]) -> tuple[pa.Array, Ints] | None:
        """Where transcripts are marked and nothing names the variants: marked rows' names and tiers."""
        marks, found = self.grader.form.columns.marks, []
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

    def _outranked(self, columns: Arrays, marked_names: pa.Array, marked_tiers: Ints) -> Bools:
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

    def _names_and_tiers(self, columns: Arrays) -> tuple[pa.Array, Ints, Bools]:
        count = len(next(iter(columns.values())))
        found = Reading(self.grader.form.columns, lambda header: as_cells(columns[header]), count)
        best, header = firsts(found.lines, found.marks), self._alleles.headers.get("id")
        # One variant has another name on each transcript, so such names do not tell variants apart.
        ids = (
            pc.replace_substring_regex(as_cells(columns[header]), _NAME_ON_A_TRANSCRIPT, "") if header else ""
        )
        names = pc.binary_join_element_wise(found.genes.take(best), ids, "\t", null_handling="replace")
        return names, np.maximum(found.marks[best], MANE_PLUS_CLINICAL), found.effects[best] == MISSENSE


def _hashes(names: pa.Array) -> Ints:
    """A number for each name, and 0 for a missing one."""
    coded = pc.dictionary_encode(names)
    hashes = pd.util.hash_array(np.asarray(coded.dictionary), categorize=False).view(np.int64)
    return np.append(hashes, 0).take(np.asarray(coded.indices.fill_null(-1), np.int64))


def _is_plain(cells: pa.Array) -> bool:
    return not (pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type))


def _as_text(cells: pa.Array) -> pa.Array:
    return pc.cast(tidy(cells) if pa.types.is_nested(cells.type) else cells, pa.string())
