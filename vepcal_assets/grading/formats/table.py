"""Grades tables, VEP's and ANNOVAR's among them, by adding columns after the last."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.headers import EFFECT_HEADERS, all_columns, chosen_headers, named
from vepcal_assets.annotation.lists import as_cells
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.splicing import is_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly, one_assembly
from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.cells import is_opaque, tidy
from vepcal_assets.files.info import KeyValues
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.files.table import SheetTable, Table, TextTable
from vepcal_assets.grading.block import Form, Grades
from vepcal_assets.grading.columns import earlier_gradings
from vepcal_assets.grading.formats.table_alleles import AlleleColumns, Arrays
from vepcal_assets.grading.formats.table_codons import GenotypeColumns, TableCodons
from vepcal_assets.grading.formats.table_headers import distinct_headers, refuse_unread_predictions
from vepcal_assets.grading.formats.table_names import NameColumns, with_named_exon_ends
from vepcal_assets.grading.formats.table_rows import Rows, extra_keys, filled_rows
from vepcal_assets.grading.formats.table_variants import Scattered, Unnamed
from vepcal_assets.grading.grader import Grader
from vepcal_assets.grading.job import Job, StartAgain
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.grading.names import alleles_of
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.thresholds.scales import Scale
from vepcal_assets.transcripts.spellings import Named, read_names

# Headers that only a program writes: VEP, ANNOVAR, vcf2maf, bcftools and SnpSift.
_OF_ANNOTATOR = re.compile(r"Uploaded_variation|ExonicFunc|Variant_Classification|^[#\s]*\[\d+\]|^ANN\[")
# Exomiser packs every score on a scale from 0 to 1, so it rescales CADD and turns SIFT round.
_AS_PACKED = [entry for entry in CATALOGUE.values() if (entry.range, entry.damaging) == ((0, 1), "high")]
_OF_AN_EFFECT = re.compile("(?i)consequence|effect|term|hgvs|splic|pangolin")
_HOW_TO_NAME_VARIANTS = (
    "No column names the variants, so a row got no points where another transcript's row may decide its "
    "variant. Name the columns with --column chrom=, pos=, ref= and alt=. If each row is a different "
    "variant, --column mane= with no header ignores the marks."
)


class TableGrader:
    def __init__(self, table: Table, job: Job) -> None:
        self.table, self._job = table, job
        self._model = job.placer.model if job.placer else None
        self._headers = distinct_headers(table)
        self._gradings = earlier_gradings(self._headers)
        ours = {header for headers in self._gradings.values() for header in headers}
        self._own = [header for header in self._headers if header not in ours]
        self._from_vep = bool(named(self._own, ["Uploaded_variation"]))
        # Without --tab, VEP keeps most fields as key=value pairs in one column.
        self._extra = next(iter(named(self._own, ["Extra"])), None) if self._from_vep else None
        self._extra_keys = dict.fromkeys(extra_keys(table, self._extra), self._extra) if self._extra else {}
        self._packed: dict[str, str] = {}
        self._unnamed: Unnamed | None = None
        self._first_refusal: str | None = None
        with closing(self._read(self._own)) as blocks:
            self._first = next(blocks, (None, dict.fromkeys(self._own, pa.array([], pa.string()))))[1]
        self.grader = Grader(table.where, self._form, lambda: self._surveyed(Survey(), self._first), job)
        self._packed = self._packed_keys(self.grader.form.survey)
        form = self.grader.form
        self._alleles, self._genotypes = cast(tuple[AlleleColumns, GenotypeColumns], form.other_findings)
        self._codons = TableCodons(self._genotypes, job.in_cis[table.where])
        # For rows whose alleles the model cannot place. VEP marks splice regions itself.
        in_parts = None if self._from_vep else NameColumns.in_parts(form.columns, form.survey)
        names = [self._alleles.name, *(in_parts.and_by_gene() if in_parts else ())]
        self._second_names = [*dict.fromkeys(filter(None, names))]
        if isinstance(table, SheetTable):
            table.require_calculated([at for at, h in enumerate(self._headers) if h in form.columns.headers])
        self._earlier = [header for scale in self.grader.scales for header in self.grader.earlier(scale)]
        self.added = [name for scale in self.grader.scales for name in self.grader.written(scale)]
        new = [name for name in self.added if name not in ours]
        self.positions = [[*self._headers, *new].index(name) for name in self.added]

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
        headers = [*self.grader.headers, *self._alleles.all_headers, *self._genotypes.headers, *self._earlier]
        headers = list(dict.fromkeys(headers))
        found, alleles = self.grader.form.columns, self._alleles
        if (found.of_marks or found.transcripts) and not alleles.naming:
            self._unnamed = Unnamed(found, alleles.places, self._read(headers))
        names = self._read(alleles.naming) if found.joins_rows and alleles.naming else ()
        scattered = Scattered.graded(
            (alleles.identities(cells) for _, cells in names), self._read(headers), self._graded
        )
        for rows, arrays in self._stored(range(len(self.table.columns))):
            self._surveyed(self.grader.survey, dict(zip(self._headers, arrays.values(), strict=True)))
            columns, filled = self._under(headers, arrays), filled_rows([*arrays.values()])
            done, their_cells = scattered.among(rows)
            if len(done):
                is_left = ~np.isin(rows, done)
                left = {header: cells.filter(is_left) for header, cells in columns.items()}
                pairs = zip(self._graded(rows[is_left], left, filled[is_left]), their_cells, strict=True)
                order = np.argsort(np.append(rows[is_left], done))
                added = [pa.concat_arrays(pair).take(order) for pair in pairs]
            else:
                added = self._graded(rows, columns, filled)
            if not filled.all():
                added = [pc.if_else(filled, cells, None) for cells in added]
            yield rows, [*arrays.values()], added
        if self._first_refusal:
            self._job.summary.note(f"Some names give no allele. The first: {self._first_refusal}")
        self.grader.finish()
        if self._codons.missed_any():
            raise StartAgain

    def _form(self, survey: Survey) -> Form:
        table, chosen = self.table, self._job.request.chosen
        headers = [*(header for header in self._own if header != self._extra), *self._packed_keys(survey)]
        fields = replace(table, columns=headers)
        columns = all_columns(headers, survey, chosen_headers(fields, chosen, "--column {role}=HEADER"))
        for header in (*named(headers, EFFECT_HEADERS), *columns.of_effects, *chosen.values()):
            if header in table.columns:
                table.find([], chosen=header, option="--column")  # refuses a header that is there twice
        refuse_unread_predictions(table, self._headers, columns.predictions, survey)
        # Packed columns never give the assembly, and are left empty.
        nulls = pa.nulls(len(next(iter(self._first.values()), [])), pa.string())
        first = dict.fromkeys(headers, nulls) | dict(self._first)
        alleles = AlleleColumns.of(fields, chosen, first, survey)
        if self._model and not (alleles.are_whole or alleles.naming):
            alleles = replace(alleles, name=NameColumns.in_parts(columns, survey))

        def assembly() -> Assembly | None:
            above = table.head[:-1] if isinstance(table, TextTable) else []
            stated = (
                self._assembly_of_names(alleles.name.written(first))
                if alleles.name
                else alleles.assembly(first)
            )
            return stated or assembly_of_header(above)

        return Form(
            fields,
            survey,
            columns,
            any(NameColumns(header) != alleles.name for header in columns.of_effects),
            self._gradings,
            assembly if alleles.are_whole or "location" in alleles.headers else None,
            has_alleles=alleles.are_whole,
            of_annotator=any(map(_OF_ANNOTATOR.search, headers)),
            comma_lists=self._from_vep and not table.decimal_comma,
            other_findings=(alleles, GenotypeColumns.of(self._own if self._model else [], survey)),
        )

    def _assembly_of_names(self, cells: pa.Array) -> Assembly | None:
        """A c. name or a protein change is on the model's assembly, and an NC_ accession states its own."""
        names = read_names(cells, self._model)
        refusals = [name.refusal for name in names if name.refusal]
        if refusals and not any(name.chrom and not name.refusal for name in names):
            raise VepcalError(f"{self.table.where}: {refusals[0]}")
        stated: dict[str, Assembly | None] = {f"names on {name.assembly}": name.assembly for name in names}
        return one_assembly(stated)

    def _alleles_of_names(self, cells: pa.Array) -> list[Named]:
        """Each row's allele. It has no place where its name gives none, or several, or another assembly."""
        lookup, assembly = self.grader.lookup, self.grader.assembly_if_any
        reader = lookup.finder.reader if lookup and lookup.finder else None
        alleles = []
        for name, *others in alleles_of(read_names(cells, self._model), self._model, reader):
            self._first_refusal = self._first_refusal or name.refusal
            is_placed = not (others or name.refusal) and name.assembly in (None, assembly)
            alleles.append(name if is_placed else Named(is_wrong=name.is_wrong))
        return alleles

    def _surveyed(self, survey: Survey, columns: Arrays) -> Survey:
        for header in self._own:
            if _may_bear_on_a_grade(header, columns[header].type):
                cells = as_cells(columns[header])
                if header != self._extra:
                    survey.add(header, cells)
                if holds_any(cells, "="):
                    pairs = pc.split_pattern(self._as_pairs(header, cells), ";").flatten()
                    survey.add_pairs(header, pairs, self._headers)
        return survey

    def _packed_keys(self, survey: Survey) -> dict[str, str]:
        """The keys of pairs such as REVEL=0.1 that are read as columns, each with the column it is in."""
        scores = [
            name for entry in _AS_PACKED if not named(self._own, entry.headers) for name in entry.headers
        ]
        packed = {
            key: column
            for key, column in sorted(survey.packed.items())
            if named([key], scores) or is_prediction(key) or survey.count(key, "prediction")
        }
        return {key: column for key, column in (self._extra_keys | packed).items() if key not in self._own}

    def _as_pairs(self, header: str, cells: pa.Array) -> pa.Array:
        """The pairs between semicolons, where Exomiser has commas."""
        if header == self._extra:
            return tidy(cells)
        return pc.replace_substring_regex(as_cells(cells), r"[,;] ?([\w.+-]+=)", r";\1")

    def _graded(self, rows: Ints, columns: Arrays, counted: Bools | bool = True) -> list[pa.Array]:
        sheet = self.table.sheet if isinstance(self.table, SheetTable) else None
        block = Rows(
            rows, columns, np.full(len(rows), counted), self._alleles, self.grader.form.columns, sheet
        )
        if self._alleles.name:
            block.take_alleles(
                self._alleles_of_names(self._alleles.name.written(columns)),
                needed=not self.grader.has_own_scores,
            )
        if self._unnamed and (outranked := self._unnamed.outranked(columns)).any():
            block.bar(outranked, Reason.UNGROUPED)
            self._job.summary.note(_HOW_TO_NAME_VARIANTS)
        located = self.grader.locate(block)
        self._codons.bar(block, located)
        if self._job.placer:
            for names in self._second_names:
                located = with_named_exon_ends(
                    located, block.variants, names.written(columns), self._job.placer
                )
        pairs = zip(self.grader.scales, self.grader.grade(block, located), strict=True)
        return [cells for scale, grades in pairs for cells in self._cells(scale, grades)]

    def _cells(self, scale: Scale, grades: Grades) -> list[pa.Array]:
        points = grades.whole_points
        scores = [pa.array(grades.scores, from_pandas=True)] * (scale.name in self.grader.looked_up)
        source = pc.if_else(points.is_valid(), scale.source, None)
        return [points, *scores, grades.evidence, source, grades.texts.take(grades.notes)]

    def _read(self, headers: Sequence[str]) -> Generator[tuple[Ints, Arrays]]:
        """Each block's row numbers, and its cells under these headers."""
        own = self._headers
        positions = {own.index(header if header in own else self._packed[header]) for header in headers}
        for rows, arrays in self._stored(sorted({0, *positions})):
            yield rows, self._under(headers, arrays)

    def _stored(self, positions: Sequence[int]) -> Iterator[tuple[Ints, dict[int, pa.Array]]]:
        with streams.explained(self.table.path):
            for rows, arrays in self.table.blocks(positions):
                if len(rows):
                    yield rows, dict(zip(positions, arrays, strict=True))

    def _under(self, headers: Sequence[str], arrays: dict[int, pa.Array]) -> Arrays:
        """The cells under each header, which may be a key that is packed in another column."""
        own = self._headers
        pairs = cache(lambda column: KeyValues(self._as_pairs(column, arrays[own.index(column)])))
        return {
            h: _flat(arrays[own.index(h)]) if h in own else pairs(self._packed[h]).values(h) for h in headers
        }


def _may_bear_on_a_grade(header: str, kind: pa.DataType) -> bool:
    """Parquet's lists of structs, such as a cohort's calls, are too large to be searched without a sign."""
    if re.search("list<.*struct<", str(kind)):
        return bool(_OF_AN_EFFECT.search(f"{header} {kind}"))
    return not is_opaque(kind)


def _flat(cells: pa.Array) -> pa.Array:
    return tidy(cells) if pa.types.is_nested(cells.type) else cells
