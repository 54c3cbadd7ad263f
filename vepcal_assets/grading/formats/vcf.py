"""Grades a VCF by adding INFO fields with a value for each allele."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.effects import MISSENSE, consequence_effect
from vepcal_assets.annotation.headers import all_columns, chosen_headers, named
from vepcal_assets.annotation.lists import filled
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.splicing import describes_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.coded import Coded, combinations
from vepcal_assets.files.table import TextTable
from vepcal_assets.grading.block import REASON_TEXTS, Form, Grades
from vepcal_assets.grading.columns import INFO, earlier_gradings
from vepcal_assets.grading.formats.vcf_codons import VcfCodons
from vepcal_assets.grading.formats.vcf_header import Layout, as_key, as_value, declarations, read_header
from vepcal_assets.grading.formats.vcf_lines import Lines, Part, read_parts
from vepcal_assets.grading.formats.vcf_records import UNPADDED, Records
from vepcal_assets.grading.grader import Grader
from vepcal_assets.grading.job import Job, StartAgain
from vepcal_assets.grading.locating import Located
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.thresholds.scales import Scale

# Threads lose time whenever they take turns at the interpreter, so each step on the text is a long one.
_PART_BYTES = 16_000_000
# Each block costs some hundreds of calls, so it is as large as memory comfortably allows.
_BLOCK_BYTES, _BLOCK_RECORDS, _BLOCK_PARSED_BYTES = 96_000_000, 150_000, 16_000_000
_WRITES_MINUS_ONE = re.compile("echtvar|gnotate")  # for a variant that its source lacks


class VcfGrader:
    def __init__(self, path: Path, job: Job) -> None:
        self.header, self.job = read_header(path), job
        job.summary.unit = "alleles"
        self.layouts = sorted(self.header.layouts, key=_preference)
        with (
            closing(read_parts(self.header, Part.whole, _PART_BYTES // 16)) as parts,
            streams.explained(path),
        ):
            first = next(
                (part for part in parts if len(part.parsed)),
                Part.whole(Lines(np.frombuffer(b"\n", np.uint8), "\n")),
            )
            self._first = Records(self.header, self.layouts, [first], Columns(), may_be_padded=True)
            self.grader = Grader(str(path), self._form, self._first_survey, job)
            self._worth_parsing = self._sign_of_missense()
        self._codons = VcfCodons(self.header, job.in_cis[str(path)])
        self._replaced = {
            name
            for scale in self.grader.scales
            for name in self.grader.earlier(scale)
            if name in self.grader.written(scale)
        }

    def graded_text(self) -> Iterator[bytes]:
        """The file's own text, to the byte, with declarations and INFO fields added."""
        grader, summary = self.grader, self.job.summary
        added = [
            line
            for scale in grader.scales
            for line in declarations(
                scale, grader.added(scale), grader.written(scale), summary.predictors[scale.name].column
            )
        ]
        yield self.header.graded(self._replaced, added)
        irregular: list[int] = []
        with streams.explained(self.header.path):
            # One block is read and looked up, and one is graded, while a third is written.
            located = streams.made_ahead(map(self._located, self._blocks()))
            for parts, additions in streams.made_ahead(map(self._graded, located)):
                while parts:
                    part = parts.pop(0)  # so that its memory serves the block that is being read
                    irregular += part.lines.irregular
                    own, additions = additions[: len(part.parsed)], additions[len(part.parsed) :]
                    yield part.lines.with_info(own, self._replaced)
            if self._codons.missed_any():
                raise StartAgain
        if len(irregular) > max(1, summary.total):
            raise VepcalError(
                f"{self.header.path}: most rows, from row {irregular[0]} on, lack a VCF's 8 columns "
                "between tabs. Use the file as the annotator wrote it."
            )
        if irregular:
            summary.note(
                f"Copied unchanged, as they lack a VCF's 8 columns: {len(irregular):,} lines, "
                f"the first in row {irregular[0]}."
            )
            summary.count_irregular(len(irregular))
        grader.finish()

    def _first_survey(self) -> Survey:
        survey = Survey()
        self._first.add_to(survey, self._first.barred == Reason.NONE)
        return survey

    def _form(self, survey: Survey) -> Form:
        header, in_use = self.header, survey.packed.keys()
        earlier = earlier_gradings([*header.declared])
        unwanted = {
            *(other.key for other in header.layouts),
            *(key for keys in earlier.values() for key in keys),
        }
        keys = [key for key in dict.fromkeys([*header.declared, *sorted(in_use)]) if key not in unwanted]
        fields: list[str] = []
        for layout in self.layouts:
            fields += [name for name in layout.readable if name not in fields]
            # bcftools +split-vep copies fields into INFO. VEP's --custom declares keys and never fills them.
            copied = f"field from INFO/{layout.key}"
            keys = [key for key in keys if copied not in header.declared.get(key, "")]
            keys = [key for key in keys if key in in_use or not named(layout.fields, [key])]
        keys = [INFO + key if any(key in layout.fields for layout in self.layouts) else key for key in keys]
        for layout in self.layouts:
            if doubtful := [name for name in layout.fields if name not in layout.readable]:
                self._pass_over(layout, doubtful, [*fields, *keys])
        table = TextTable(header.path, [*fields, *keys], len(header.lines), "\t", header.lines)

        for key in keys:
            survey.rename(INFO + key.removeprefix(INFO), key)
        chosen = chosen_headers(table, self.job.request.chosen, "--column {role}=HEADER")
        columns = all_columns(table.columns, survey, chosen, fields)
        described = [
            k for k in keys if describes_prediction(k, header.declared.get(k.removeprefix(INFO), ""))
        ]
        columns = replace(columns, predictions=tuple(dict.fromkeys([*columns.predictions, *described])))
        return Form(
            table,
            survey,
            columns,
            bool(columns.of_effects),
            earlier,
            lambda: assembly_of_header(header.lines),
            has_alleles=True,
            of_annotator=True,
            comma_lists=True,
            minus_one_is_missing=keys if _WRITES_MINUS_ONE.search("".join(header.lines)) else (),
            other_findings=self._is_padded(survey),
            as_key=as_key,
            as_value=as_value,
        )

    def _pass_over(self, layout: Layout, doubtful: list[str], others: list[str]) -> None:
        """Goes on without fields that two layouts place differently, if grading can do without them."""
        fault = (
            f"{self.header.path} declares {layout.key} twice, with as many fields in another order, so "
            f"nothing shows which is {', '.join(map(repr, doubtful[:9]))}. Remove the older annotation and "
            "its ##INFO line."
        )
        scores = [name for scale in self.job.request.inputs for name in scale.headers]
        no_scores_left = named(doubtful, scores) and not named(others, scores)
        if no_scores_left or "Allele" in doubtful or all_columns(doubtful, Survey(), {}).headers:
            raise VepcalError(fault)
        self.job.summary.note(f"Some fields were not read. {fault}")

    def _is_padded(self, survey: Survey) -> bool:
        return not survey.count(UNPADDED, "filled")

    def _sign_of_missense(self) -> str | None:
        """A pattern without which a record need not be parsed, if there is one."""
        form = self.grader.form
        if not self.layouts or form.columns.consequences != ("Consequence",) or self.job.assume_missense:
            return None
        terms = pc.unique(self._first.cells("Consequence").drop_null()).to_pylist()
        # VEP's --terms display writes NON_SYNONYMOUS_CODING, and is all in capitals.
        if not terms or any(
            t.isupper() or (consequence_effect(t) == MISSENSE and "missense" not in t) for t in terms
        ):
            return None
        # In a graded file, earlier points are needed too, and alphamissense_note=not_missense is no sign.
        signs = ["[^_a]missense", "[^t]_missense", "_points="] if form.earlier else ["missense"]
        # Other variants' scores show best whether a 0 stands for an absent one.
        keys = [
            found.header.removeprefix(INFO)
            for found in self.grader.found.values()
            if found.entry.substitutions_only
        ]
        signs += [rf"[\t;]{re.escape(key)}=0(\.0*)?([;\s]|$)" for key in keys if key in form.survey.packed]
        return "|".join(signs)

    def _blocks(self) -> Iterator[list[Part]]:
        """The first are small, so that the other threads have work soon."""
        parts, size, records, parsed_size, limit = [], 0, 0, 0.0, 0
        for part in read_parts(self.header, self._part, _PART_BYTES):
            parts.append(part)
            lines = part.lines
            size, records = size + lines.size, records + len(lines.rows)
            if not self.grader.reads_only_alleles:
                parsed_size += lines.size * part.parsed.sum() / lines.count
            if size >= limit or records >= _BLOCK_RECORDS or parsed_size >= _BLOCK_PARSED_BYTES:
                yield parts
                limit = min(size + _PART_BYTES // 2, _BLOCK_BYTES)
                parts, size, records, parsed_size = [], 0, 0, 0.0
        if parts:
            yield parts

    def _part(self, lines: Lines) -> Part:
        if not self._worth_parsing:
            return Part.whole(lines)
        parsed = lines.info_holds(self._worth_parsing)
        keys = "|".join(re.escape(layout.key) for layout in self.layouts)
        return Part(lines, parsed, lines.info_holds(f"[\t;]({keys})=[^.;]"))

    def _located(self, parts: list[Part]) -> tuple[Records, Located]:
        form = self.grader.form
        records = Records(
            self.header, self.layouts, parts, form.columns, may_be_padded=self._is_padded(form.survey)
        )
        return records, self.grader.locate(records)

    def _graded(self, block: tuple[Records, Located]) -> tuple[list[Part], pa.Array]:
        """A block's lines, and what each record's INFO gains."""
        records, located = block
        self._codons.bar(records, located)
        grades = zip(self.grader.scales, self.grader.grade(records, located), strict=True)
        codes, distinct = combinations([self._additions(*pair, records.starts) for pair in grades])
        additions = pc.binary_join_element_wise(*(of_scale.cells() for of_scale in distinct), "").take(codes)
        if records.lack_alleles.any():  # a field for each allele may then have no value at all
            additions = pc.if_else(records.lack_alleles, "", additions)
        return records.parts, additions

    def _additions(self, scale: Scale, grades: Grades, starts: Ints) -> Coded:
        """What each record's INFO gains. Most gain one of a few notes, so only the others are worked out."""
        added, usual = self.grader.added(scale), len(REASON_TEXTS)
        choices = grades.notes[starts[:-1]]
        special = (np.diff(starts) > 1) | (choices >= usual) | ~np.isnan(grades.scores[starts[:-1]])
        counts = np.diff(starts)[special]
        own, offsets = (
            grades.take(np.flatnonzero(np.repeat(special, np.diff(starts)))),
            np.append(0, counts.cumsum()),
        )

        def field(key: str, values: pa.Array) -> pa.Array:
            lists = pa.ListArray.from_arrays(offsets, values.cast(pa.string()).fill_null("."))
            has_any = np.diff(np.append(0, filled(values).cumsum())[offsets]) > 0
            return pc.if_else(
                has_any, pc.binary_join_element_wise(f";{key}=", pc.binary_join(lists, ","), ""), ""
            )

        fields = [field(added.points, own.whole_points)]
        if scale.name in self.grader.looked_up:
            fields.append(field(added.score, pa.array(own.scores, from_pandas=True)))
        source = f";{added.threshold_source}={as_value(scale.source)}"
        fields += [field(added.evidence, own.evidence), pc.if_else(pc.equal(fields[0], ""), "", source)]
        texts = _as_values(grades.texts)
        fields.append(field(added.note, texts.take(own.notes)))
        choices[special] = usual + np.arange(len(counts))
        notes = pc.binary_join_element_wise(f";{added.note}=", texts[:usual], "").fill_null("")
        return Coded(
            choices.astype(np.int32), pa.concat_arrays([notes, pc.binary_join_element_wise(*fields, "")])
        )


def _as_values(notes: pa.Array) -> pa.Array:
    """Within what VCF allows of a value."""
    for text, spelling in (("; ", "|"), (" ", "_"), (",", ""), ("=", "_")):
        notes = pc.replace_substring(notes, text, spelling)
    return notes


def _preference(layout: Layout) -> tuple[bool, ...]:
    """Where two annotations hold one score, VEP's usual key is likeliest to be the lab's own."""
    return layout.key != "CSQ", "Allele" not in layout.fields, not layout.from_vep
