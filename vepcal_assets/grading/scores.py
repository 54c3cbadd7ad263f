"""A file's own columns of scores. Every predictor's is read, since each can show a fault in another's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT
from vepcal_assets.annotation.entries import Entries, Flaw
from vepcal_assets.annotation.lists import codes, filled, least
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.annotation.scores import ScoreColumn, Scores
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_text, keep_most_damaging, parse_scores
from vepcal_assets.files.commas import Commas, comma_signs
from vepcal_assets.files.stretches import holds_any
from vepcal_assets.grading.block import Block, Form
from vepcal_assets.grading.columns import Found
from vepcal_assets.grading.plausibility import Finding, Plausibility, zeros_for_missing
from vepcal_assets.stats.inputs import Bools, Floats, Ints

Judgement = tuple[Commas, Finding]  # of a column


class FileScores:
    def __init__(
        self,
        form: Form,
        found: Mapping[str, Found],
        graded: Collection[str],
        known: Mapping[str, Judgement] | None,
    ) -> None:
        """`known` is from an earlier reading of the whole file. Without it, the blocks so far are judged."""
        self._form, self._found, self._graded, self._known = form, found, graded, known
        self._entries = {name: one.entry for name, one in found.items()}
        self._plausibility = Plausibility(self._entries, [name for name, one in found.items() if one.of_vep])
        self._comma_signs: defaultdict[str, set[str]] = defaultdict(set)
        self._commas_used: set[tuple[str, Commas]] = set()
        self._findings_used: set[tuple[str, Finding]] = set()
        self._filled, self._unreadable = Counter[str](), Counter[str]()
        self._blocks = 0
        self._first_faults: dict[str, VepcalError] = {}
        self.findings: dict[str, Finding] = {}  # by which the last block was read

    def read(
        self, block: Block, lines: Ints, reading: Reading, own: Entries
    ) -> tuple[dict[str, Scores], dict[str, Ints]]:
        """The graded predictors' scores in `own`, and the rows whose score may be another allele's."""
        if not self._found:
            return {}, {}
        rows, effects = own.row, own.effect
        gravest = (
            least(effects, rows, len(block.numbers), UNKNOWN_EFFECT) if reading.columns.of_effects else None
        )
        scores, unassigned = {}, {}
        for name, found in self._found.items():
            cells, unassigned[name] = block.scores(found.header, gravest)
            cells = cells.take(lines)
            resolved = reading.spread(found.header, self._with_decimal_points(name, cells))
            scores[name] = Scores.of(
                ScoreColumn.of(found.header, found.key, found.entry.damaging, found.limits), resolved
            )
            if found.verdicts:
                self._plausibility.add_verdicts(name, scores[name].values, reading.column(found.verdicts))
            if name in self._graded:
                as_written = as_text(cells.take(reading.lines), pd.Index(block.numbers[rows])).rename(
                    found.header
                )
                self._count_unreadable(name, scores[name], as_written, effects == MISSENSE)

        values = {name: one.values for name, one in scores.items()}
        self._judge(values, own)
        # A tool that wrote -1 where that cannot be a score means the same by it in its other columns.
        coded = [
            np.asarray(pc.starts_with(s.cells, "-1").fill_null(False)) & (s.flaws == Flaw.CODE_FOR_MISSING)
            for s in scores.values()
        ]
        has_minus_one, zeros = np.any(coded, axis=0), zeros_for_missing(values, self._entries)
        graded = {}
        for name in self._graded:
            minus_one_is_missing = self._found[name].header in self._form.minus_one_is_missing
            is_code = (values[name] == -1) & (has_minus_one | minus_one_is_missing)
            is_code |= zeros[name] | ((values[name] == 0) & self.findings[name].zero_is_missing)
            graded[name] = scores[name].without_codes(is_code)
        return graded, unassigned

    def judgements(self) -> dict[str, Judgement]:
        """What all the blocks so far show."""
        if not self._found:
            return {}
        return {
            name: (self._commas(name), finding) for name, finding in self._plausibility.findings().items()
        }

    def was_misread(self) -> bool:
        """Whether the whole file shows that a block was read in the wrong way."""
        final = self.judgements()
        return any(final[name][0] != commas for name, commas in self._commas_used) or any(
            final[name][1] != finding for name, finding in self._findings_used
        )

    def notes(self) -> list[str]:
        """Where unreadable cells are the rule, the others are in doubt too, and the file is refused."""
        notes = []
        for name, fault in self._first_faults.items():
            if self._unreadable[name] > 1 and self._unreadable[name] * 2 >= self._filled[name]:
                raise VepcalError(
                    f"{fault} Half the column or more is so. Is it a percentage, or another score?"
                )
            notes.append(f"Some scores were unreadable and got no points. The first: {fault}")
        for name, finding in sorted(self._findings_used, key=lambda used: used[0]):
            notes += _notes_on(self._found[name], finding)
        return notes

    def _commas(self, name: str) -> Commas:
        form, signs = self._form, self._comma_signs[name]
        return Commas.meant_by(
            signs, self._found[name].limits, decimal_comma=form.table.decimal_comma, lists=form.comma_lists
        )

    def _with_decimal_points(self, name: str, cells: pa.Array) -> pa.Array:
        coded = pc.dictionary_encode(cells)
        self._comma_signs[name] |= comma_signs(coded.dictionary)
        if not holds_any(coded.dictionary, ","):
            return cells
        commas = self._known[name][0] if self._known else self._commas(name)
        self._commas_used.add((name, commas))
        text, ambiguous = commas.resolved(coded.dictionary)
        return pc.if_else(ambiguous, "?", text).take(coded.indices)

    def _judge(self, values: Mapping[str, Floats], own: Entries) -> None:
        variants = codes(pa.array(own.variant))

        def of_variants(name: str, among: Bools | bool) -> Floats:
            scores = np.full(variants.max(initial=-1) + 1, np.nan)
            keep_most_damaging(
                scores, variants, np.where(among, values[name], np.nan), self._entries[name].damaging
            )
            return scores

        of_missense = {name: of_variants(name, own.effect == MISSENSE) for name in values}
        self._plausibility.add({name: of_variants(name, True) for name in values}, of_missense)
        self._blocks += 1
        if self._blocks.bit_count() == 1:  # ever more seldom, as the whole file has the last word
            self.findings = {
                name: finding for name, (_, finding) in (self._known or self.judgements()).items()
            }
        self._findings_used |= {
            (name, self.findings[name]) for name in self._graded if not np.isnan(of_missense[name]).all()
        }

    def _count_unreadable(
        self, name: str, scores: Scores, as_written: pd.Series[str], is_missense: Bools
    ) -> None:
        """One odd cell from an annotator is no reason to stop. In a table that a person made, it is."""
        unreadable = is_missense & (scores.flaws == Flaw.UNREADABLE)
        self._filled[name] += int((is_missense & filled(scores.cells)).sum())
        self._unreadable[name] += int(unreadable.sum())
        if unreadable.any() and name not in self._first_faults:
            try:
                parse_scores(
                    self._form.table.path,
                    as_written[unreadable].iloc[: 1 if self._form.of_annotator else None],
                    limits=scores.column.limits,
                    commas=self._commas(name),
                )
            except VepcalError as fault:
                if not self._form.of_annotator:
                    raise
                self._first_faults[name] = fault


def _notes_on(found: Found, finding: Finding) -> list[str]:
    column, title = repr(found.header), found.entry.title
    steps = " or ".join(f"{10**-decimals:g}" for decimals in finding.rounded_to)
    notes = {
        f"{column} is rounded to steps of {steps}, in all or some rows. A rounded score got only the points "
        "that every score which rounds to it would earn.": steps,
        f"The file has 0 for absent scores, so a 0 in {column} got no points.": finding.zero_is_missing,
        f"The values in {column} are not on the scale of {title}, so they got no points. They may be ranks, "
        "or rescaled.": finding.doubt == Reason.OTHER_SCALE,
        f"{column} runs against the file's other predictors or its own verdicts, so it got no points. One "
        "column may have been turned round, as 1 - SIFT often is. Correct or remove it.": finding.doubt
        == Reason.REVERSED,
    }
    return [note for note, applies in notes.items() if applies]
