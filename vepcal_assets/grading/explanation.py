"""What `vepcal explain` says, as JSON and as text."""

import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.grading.job import Job
from vepcal_assets.stats.points import EVIDENCE
from vepcal_assets.thresholds.releases import tests_of_band
from vepcal_assets.thresholds.rules import Cuts
from vepcal_assets.thresholds.scales import Scale

_METHOD = "Pejaver et al. 2022"
_CAP = 4  # points, for PP3 and PM1 together
_PM1 = 2  # points, at its usual strength


@dataclass(frozen=True)
class Band:
    """The scores that earn some points. An open end is None."""

    low: float | None
    high: float | None
    includes_low: bool
    includes_high: bool

    @classmethod
    def of(cls, cuts: Cuts, points: int, scale: Scale) -> Band:
        """A band includes its own threshold, and stops short of the next level's."""
        above = [cut for level, cut in sorted(cuts.items()) if level > max(points, 0)]
        below = [cut for level, cut in sorted(cuts.items(), reverse=True) if level < min(points, 0)]
        mildest = cuts[points] if points > 0 else next(iter(below), None)
        gravest = cuts[points] if points < 0 else next(iter(above), None)
        if scale.damaging == "high":
            return cls(mildest, gravest, points > 0, points < 0)
        return cls(gravest, mildest, points < 0, points > 0)

    def __str__(self) -> str:
        ends = []
        if self.low is not None:
            ends.append(f"{'at least' if self.includes_low else 'over'} {_number(self.low)}")
        if self.high is not None:
            ends.append(f"{'at most' if self.includes_high else 'under'} {_number(self.high)}")
        return " and ".join(ends)


@dataclass(frozen=True)
class Evidence:
    title: str
    score: float | None
    points: int | None
    note: str | None  # as `grade` writes it
    source: str
    evidence: str | None = None
    band: Band | None = None
    tests: str | None = None  # what the release's tests say of the band
    sentence: str | None = None  # for the patient's report
    cap: str | None = None

    def lines(self) -> list[tuple[str, str | None]]:
        score = "no score" if self.score is None else _number(self.score)
        if self.points is None:
            return [(self.title, f"{score}; no points: {self.note}" if self.note != score else score)]
        return [
            (self.title, f"{score}: {self.evidence}, {_points(self.points)}"),
            ("  Band", f"{self.band}; {self.source}"),
            ("  Note", self.note),
            ("  Tests", self.tests),
            ("  Report", self.sentence),
            ("  Cap", self.cap),
        ]


@dataclass(frozen=True)
class Explained:
    allele: str | None
    assembly: str | None
    gene: str | None
    transcript: str | None
    protein_change: str | None
    splicing: str
    predictors: dict[str, Evidence] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """For a report. A change such as A/T, without its residue's number, names nothing."""
        is_numbered = any(map(str.isdigit, self.protein_change or ""))
        if self.gene and is_numbered:
            # Without the allele, the transcript may be only a guess.
            on = f" ({self.transcript})" if self.transcript and self.allele else ""
            return f"{self.gene} {self.protein_change}{on}"
        name = self.allele or "this variant"
        if self.allele and self.assembly:
            name += f" ({self.assembly})"
        return f"{name} in {self.gene}" if self.gene else name

    def __str__(self) -> str:
        allele = self.allele and f"{self.allele} ({self.assembly or 'assembly not given'})"
        head = [("Allele", allele), ("Gene", self.gene), ("Transcript", self.transcript)]
        head += [("Protein change", self.protein_change), ("Splicing", self.splicing)]
        return "\n\n".join(
            _aligned(lines) for lines in (head, *(one.lines() for one in self.predictors.values()))
        )


@dataclass(frozen=True)
class Explanation:
    variants: list[Explained]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        parts = [f"{len(self.variants)} alleles give this change."] * (len(self.variants) > 1)
        parts += [*map(str, self.variants), *(_aligned([("Note", note)]) for note in self.notes)]
        if len(self.variants[0].predictors) > 1:
            parts.append("Use one predictor, chosen in advance. Never add up points across predictors.")
        return "\n\n".join(parts)


def evidence_of(
    scale: Scale,
    variant: Explained,
    score: float | None,
    points: int | None,
    note: str | None,
    job: Job,
    spliceai: float | None,
) -> Evidence:
    title = scale.title or (CATALOGUE[scale.key].title if scale.key in CATALOGUE else scale.name)
    if points is None or score is None:
        return Evidence(title, score, None, note, scale.source)
    cuts = scale.rules.choose(variant.gene or "", "").cuts
    if points and points not in cuts:  # the thresholds went by a protein's accession
        return Evidence(title, score, points, note, scale.source, EVIDENCE[points])
    band = Band.of(cuts, points, scale)
    by_gene = cuts is not scale.thresholds
    finding = f"meets {EVIDENCE[points]}, for {_points(points)}" if points else "meets neither PP3 nor BP4"
    method = f", by the method of {_METHOD}" if scale.provenance["kind"] == "release" else ""
    if by_gene and method:
        method += " with vepcal's adjustment for the gene"
    which = "; the genome-wide thresholds were used" if scale.rules.own and not by_gene else ""
    sentence = (
        f"The {title} score of {variant.name} is {_number(score)}. A score of {band} {finding} "
        f"({scale.source}{method}{which})."
    )
    if not variant.protein_change:
        sentence += " This holds only if the variant is missense."
    if spliceai is not None:
        sentence += f" Its SpliceAI score is {_number(spliceai)}."
    elif points < 0:
        sentence += " No prediction of splicing was considered."
    cap = None
    if points + _PM1 > _CAP:
        left = f"may add at most {_points(_CAP - points)}" if points < _CAP else "adds nothing"
        cap = f"PP3 and PM1 together may not exceed Strong ({_METHOD}), so PM1 {left}."
    tests = tests_of_band(scale, points, job.config, by_gene=by_gene) if points else None
    return Evidence(title, score, points, note, scale.source, EVIDENCE[points], band, tests, sentence, cap)


def _number(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _points(points: int) -> str:
    return f"{points:+} point{'s' * (abs(points) != 1)}" if points else "0 points"


def _aligned(lines: list[tuple[str, str | None]]) -> str:
    return "\n".join(
        textwrap.fill(
            text, 110, initial_indent=f"{label:<15} ", subsequent_indent=" " * 16, break_on_hyphens=False
        )
        for label, text in lines
        if text
    )
