"""Grades a VCF by adding INFO fields with a value for each allele."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import EffectColumns
from vepcal_assets.annotation.effects import MISSENSE, consequence_effect
from vepcal_assets.annotation.headers import (
    EFFECT_HEADERS,
    Sample,
    chosen_headers,
    effect_columns_among,
    named,
    sample_of,
)
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.table import TextTable
from vepcal_assets.grading.block import REASON_TEXTS, Grades
from vepcal_assets.grading.columns import INFO, SIFT_VERDICTS, earlier_gradings
from vepcal_assets.grading.formats.vcf_header import Layout, as_key, as_value, declarations, read_header
from vepcal_assets.grading.formats.vcf_lines import Lines, Part, read_parts
from vepcal_assets.grading.formats.vcf_records import Records
from vepcal_assets.grading.grader import Fields, Grader
from vepcal_assets.grading.job import Job
from vepcal_assets.grading.lookup import assembly_of_header
from vepcal_assets.grading.splicing import SpliceColumns
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.thresholds.scales import Scale

# Each block costs some hundreds of calls, so it is as large as memory comfortably allows.
_BLOCK_BYTES, _BLOCK_RECORDS, _BLOCK_PARSED_BYTES = 64_000_000, 250_000, 8_000_000
_WRITES_MINUS_ONE = re.compile("echtvar|gnotate")  # for a variant that its source lacks


class VcfGrader:
    def __init__(self, path: Path, job: Job) -> None:
        self.header, self.job = read_header(path), job
        job.summary.unit = "alleles"
        self.layouts = sorted(self.header.layouts, key=_preference)
        with closing(read_parts(self.header, Part.whole)) as parts, streams.explained(path):
            first = next((part for part in parts if len(part.parsed)), Part.whole(Lines(b"\n", "\n")))
            self._first = Records(self.header, self.layouts, [first])
            self.grader = Grader(self._fields(), job)
            self._skips = self._can_skip()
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
        for parts in self._blocks():
            irregular += [row for part in parts for row in part.lines.irregular]
            with streams.explained(self.header.path):
                yield from self._graded(parts)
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

    def _fields(self) -> Fields:
        header = self.header
        pairs = pc.list_flatten(pc.split_pattern(self._first.infos, ";"))
        (used,) = pc.extract_regex(pairs, r"^(?P<key>[\w.+-]+)=").flatten()
        in_use = set(pc.unique(used.drop_null()).to_pylist())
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

        # An annotator names its own fields, so these need not be known by their cells.
        known = named(fields, [*EFFECT_HEADERS, "SIFT", "SIFT_score", *SIFT_VERDICTS])

        @cache
        def sample() -> Sample:
            wanted = [key for key in keys if key.removeprefix(INFO) in in_use]
            return {name: sample_of(self._first.cells(name)) for name in (*known, *wanted)}

        chosen = chosen_headers(table, self.job.request.chosen, "--column {role}=HEADER")
        effects = effect_columns_among(fields, lambda: {name: sample()[name] for name in known}, chosen)
        return Fields(
            table,
            sample,
            effects or effect_columns_among(table.columns, sample, chosen),
            earlier,
            lambda: assembly_of_header(header.lines),
            lenient=True,
            comma_lists=True,
            minus_one_is_missing=keys if _WRITES_MINUS_ONE.search("".join(header.lines)) else (),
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
        scores = [name for scale in self.job.request.scales for name in scale.headers]
        splicing = SpliceColumns.among(doubtful, EffectColumns()).headers
        no_scores_left = named(doubtful, scores) and not named(others, scores)
        if (
            no_scores_left
            or splicing
            or "Allele" in doubtful
            or effect_columns_among(doubtful, dict, {}).headers
        ):
            raise VepcalError(fault)
        self.job.summary.note(f"Some fields were not read. {fault}")

    def _can_skip(self) -> bool:
        """Whether a record without the word "missense" cannot be one."""
        consequences = self.grader.fields.effects.consequences
        if not self.layouts or consequences != ("Consequence",) or self.job.assume_missense:
            return False
        terms = self.grader.fields.sample()["Consequence"]
        # VEP's --terms display writes NON_SYNONYMOUS_CODING, and is all in capitals.
        return bool(terms) and not any(
            term.isupper() or (consequence_effect(term) == MISSENSE and "missense" not in term)
            for term in terms
        )

    def _blocks(self) -> Iterator[list[Part]]:
        parts, size, records, parsed_size = [], 0, 0, 0.0
        for part in read_parts(self.header, self._part):
            parts.append(part)
            lines = part.lines
            size, records = size + lines.size, records + len(lines.rows)
            parsed_size += lines.size * part.parsed.sum() / lines.count
            if size >= _BLOCK_BYTES or records >= _BLOCK_RECORDS or parsed_size >= _BLOCK_PARSED_BYTES:
                yield parts
                parts, size, records, parsed_size = [], 0, 0, 0.0
        if parts:
            yield parts

    def _part(self, lines: Lines) -> Part:
        if not self._skips:
            return Part.whole(lines)
        # In a graded file, earlier points are needed too, and alphamissense_note=not_missense is no sign.
        parsed = lines.info_holds(
            "[^_a]missense|[^t]_missense|_points=" if self.grader.fields.earlier else "missense"
        )
        keys = "|".join(re.escape(layout.key) for layout in self.layouts)
        return Part(lines, parsed, lines.info_holds(f"[\t;]({keys})=[^.;@]"))

    def _graded(self, parts: list[Part]) -> Iterator[bytes]:
        effect_keys = set(self.grader.fields.effects.headers).difference(
            *(one.fields for one in self.layouts)
        )
        records = Records(self.header, self.layouts, parts, effect_keys)
        grades = zip(self.grader.scales, self.grader.grade(records), strict=True)
        additions = pc.binary_join_element_wise(
            *(self._additions(*pair, records.starts) for pair in grades), ""
        )
        del records, grades
        while parts:
            part = parts.pop(0)  # its memory then serves the next block
            own, additions = additions[: len(part.parsed)], additions[len(part.parsed) :]
            yield part.lines.with_info(own, self._replaced)

    def _additions(self, scale: Scale, grades: Grades, starts: Ints) -> pa.Array:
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
            has_any = np.diff(np.append(0, np.asarray(values.is_valid()).cumsum())[offsets]) > 0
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
        return pa.concat_arrays([notes, pc.binary_join_element_wise(*fields, "")]).take(choices)


def _as_values(notes: pa.Array) -> pa.Array:
    """Within what VCF allows of a value."""
    for text, spelling in (("; ", "|"), (" ", "_"), (",", ""), ("=", "_")):
        notes = pc.replace_substring(notes, text, spelling)
    return notes


def _preference(layout: Layout) -> tuple[bool, ...]:
    """Where two annotations hold one score, VEP's usual key is likeliest to be the lab's own."""
    return layout.key != "CSQ", "Allele" not in layout.fields, not layout.from_vep
