"""What a grading did, for the user to check."""

from collections import Counter
from dataclasses import dataclass, field

from vepcal_assets.grading.scales import EVIDENCE


@dataclass
class Graded:
    column: str
    source: str
    counts: Counter[int] = field(default_factory=Counter)  # points -> rows


@dataclass
class Summary:
    predictors: dict[str, Graded]
    effect_columns: list[str]  # that told missense variants from others; with none, all are taken to be
    notes: list[str]
    unit: str  # what is counted: a table's "rows" or a VCF's "alleles"
    total: int = 0
    missense: int = 0
    unknown_effect: int = 0
    unassigned: int = 0  # multi-allelic records with a score that could not be given to one allele

    def __str__(self) -> str:
        if self.effect_columns:
            columns = " and ".join(map(repr, self.effect_columns))
            lines = [f"{self.missense:,} of {self.total:,} {self.unit} are missense, going by {columns}."]
        else:
            lines = [
                f"All {self.total:,} {self.unit} were taken to be missense, as no column gives a consequence "
                "or a protein change. If one does, add --column consequence=HEADER."
            ]
        if self.unknown_effect:
            lines.append(f"Not graded, as nothing gives their effect: {self.unknown_effect:,} {self.unit}.")
        if self.unassigned:
            lines.append(
                f"Not fully graded, as their scores are not tied to one allele: {self.unassigned:,} "
                "multi-allelic records. Split them (bcftools norm -m-) and then annotate them again."
            )
        for name, graded in self.predictors.items():
            levels = [f"{label} {n:,}" for points, label in EVIDENCE.items() if (n := graded.counts[points])]
            unscored = self.missense - graded.counts.total()
            lines.append(f"{name}: column {graded.column!r}; {graded.source}")
            lines.append("  " + ", ".join([*levels, f"no score {unscored:,}"]))
        lines += [f"Note: {note}" for note in self.notes]
        if len(self.predictors) > 1:
            lines.append("Use one predictor, chosen in advance. Never add up points across predictors.")
        return "\n".join(lines)
