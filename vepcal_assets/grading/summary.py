"""What a grading did, for the user to check."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.columns import Columns
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.grading.block import Block, Grades
from vepcal_assets.grading.points import SPLICING_UNKNOWN
from vepcal_assets.stats.inputs import Bools, Ints
from vepcal_assets.stats.points import EVIDENCE

_ADD_A_MODEL = "To check them, name a GTF under [transcripts] in the settings."
_NO_SCORE = str(Reason.NO_SCORE.words)


@dataclass
class Graded:
    column: str  # or, where the scores were looked up, the file that they came from
    source: str
    looked_up: bool = False
    counts: Counter[int] = field(default_factory=Counter)  # points -> rows
    reasons: Counter[str] = field(default_factory=Counter)  # why there are no points -> rows
    genome_wide: int = 0  # rows graded by genome-wide thresholds, where other genes have their own
    bp4_unchecked: int = 0  # rows with BP4 whose note says that nothing is known about splicing
    changed: int | None = None  # rows whose points differ from an earlier grading's, if there was one

    def count(self, grades: Grades, counted: Bools) -> None:
        has_points = ~np.isnan(grades.points)
        levels, counts = np.unique(grades.points[counted & has_points].astype(int), return_counts=True)
        self.counts.update(dict(zip(levels.tolist(), counts.tolist(), strict=True)))
        notes = np.bincount(grades.notes[counted & ~has_points], minlength=len(grades.texts))
        reasons = (
            pa.table({"why": grades.texts, "rows": notes})
            .filter(notes > 0)
            .group_by("why", use_threads=False)
        )
        self.reasons.update(
            {one["why"]: one["rows_sum"] for one in reasons.aggregate([("rows", "sum")]).to_pylist()}
        )

        def noting(words: str) -> Bools:
            has_them = np.asarray(pc.match_substring(grades.texts, words).fill_null(False))
            return has_them[grades.notes] & counted

        self.genome_wide += int((noting("genome-wide thresholds as") & has_points).sum())
        self.bp4_unchecked += int((noting(SPLICING_UNKNOWN) & (grades.points < 0)).sum())

    def lines(self, name: str) -> list[str]:
        origin = f"looked up in {self.column}" if self.looked_up else f"column {self.column!r}"
        levels = [f"{label} {n:,}" for points, label in EVIDENCE.items() if (n := self.counts[points])]
        lines = [f"{name}: {origin}; {self.source}"]
        lines.append("  " + ", ".join([*levels, f"{_NO_SCORE} {self.reasons[_NO_SCORE]:,}"]))
        if others := [f"{why} {n:,}" for why, n in self.reasons.most_common() if why != _NO_SCORE]:
            lines.append("  No points: " + ", ".join(others))
        if self.genome_wide:
            lines.append(
                f"  Graded by the genome-wide thresholds, for want of the gene's own: {self.genome_wide:,}"
            )
        if self.bp4_unchecked:
            lines.append(f"  BP4 where exon ends could not be checked: {self.bp4_unchecked:,}")
        if self.changed is not None:
            lines.append(f"  Points changed since the earlier grading: {self.changed:,}")
        return lines


@dataclass
class Summary:
    predictors: dict[str, Graded] = field(default_factory=dict)
    all_looked_up: bool = True  # no score, nor any member's of a joint one, is the file's own
    effect_columns: list[str] = field(default_factory=list)  # that told missense variants from others
    mark_columns: list[str] = field(default_factory=list)  # of MANE and canonical transcripts
    splicing_columns: list[str] = field(default_factory=list)
    transcripts: str | None = None  # the version of the model against which exon ends were checked
    why_no_transcripts: str = _ADD_A_MODEL
    notes: list[str] = field(default_factory=list)
    unit: str = "rows"  # what is counted: a table's "rows" or a VCF's "alleles"
    total: int = 0
    missense: int = 0  # known or taken to be
    unknown_effect: int = 0
    unassigned: int = 0  # records with a score that could not be given to one allele

    def note(self, *notes: str | None) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note and note not in self.notes]

    def reads(self, columns: Columns) -> None:
        for known, read in (
            (self.effect_columns, columns.of_effects),
            (self.mark_columns, columns.of_marks),
            (self.splicing_columns, (*columns.predictions, *columns.regions)),
        ):
            known += [header for header in dict.fromkeys(read) if header not in known]

    def count(self, block: Block, reasons: Ints, grades: Mapping[str, Grades]) -> None:
        """`reasons` are those that bar a row from every predictor."""
        self.total += int(block.counted.sum())
        self.missense += int((reasons[block.counted] == Reason.NONE).sum())
        unknown, unassigned = (
            np.any([given.notes == reason for given in grades.values()], axis=0) & block.counted
            for reason in (Reason.UNKNOWN_EFFECT, Reason.UNASSIGNED)
        )
        self.unknown_effect += int(unknown.sum())
        self.unassigned += len(np.unique(block.numbers[unassigned]))
        for name, given in grades.items():
            self.predictors[name].count(given, block.counted)

    def count_irregular(self, count: int) -> None:
        """Lines that are too broken to carry a note."""
        self.total += count
        for graded in self.predictors.values():
            graded.reasons[str(Reason.IRREGULAR.words)] += count

    def as_json(self) -> dict[str, Any]:
        """The same fields as plain lists and dictionaries."""
        predictors = {
            name: {
                **vars(graded),
                "counts": {
                    str(points): graded.counts[points] for points in EVIDENCE if graded.counts[points]
                },
                "reasons": dict(graded.reasons.most_common()),
            }
            for name, graded in self.predictors.items()
        }
        return asdict(self) | {"predictors": predictors}

    def __str__(self) -> str:
        share = f"{self.missense:,} of {self.total:,} {self.unit}"
        if self.effect_columns:
            lines = [f"{share} are missense, going by {' and '.join(map(repr, self.effect_columns))}."]
        elif self.all_looked_up:
            lines = [f"{share} are missense, going by the score files."]
        else:
            lines = [
                f"{share} were taken to be missense, as no column gives a consequence or a protein change. "
                "If one does, add --column consequence=HEADER."
            ]
        marks, splicing = (
            ", ".join(map(repr, read)) or "none" for read in (self.mark_columns, self.splicing_columns)
        )
        lines.append(f"MANE or canonical marks: {marks}. Splicing predictions: {splicing}.")
        if self.transcripts:
            lines.append(f"Exon ends were checked against {self.transcripts}.")
        else:
            lines.append(f"Exon ends were not checked, beyond what the file says. {self.why_no_transcripts}")
        if self.unknown_effect:
            lines.append(
                f"{self.unit.title()} not fully graded, for want of an effect: {self.unknown_effect:,}. "
                "If you know that they are missense, add --assume-missense."
            )
        if self.unassigned:
            lines.append(
                f"Records not fully graded, as their scores are not tied to one allele: {self.unassigned:,}. "
                "Split multi-allelic records (bcftools norm -m-) before you annotate them."
            )
        for name, graded in self.predictors.items():
            lines += graded.lines(name)
        lines += [f"Note: {note}" for note in self.notes]
        if len(self.predictors) > 1:
            lines.append("Use one predictor, chosen in advance. Never add up points across predictors.")
        return "\n".join(lines)
