"""studies: this release beside the three papers that vepcal reruns, with their assertions."""

from collections.abc import Iterator

import pandas as pd

from vepcal_assets.assets import calibration, shape
from vepcal_assets.assets.analysis import ALWAYS, present
from vepcal_assets.assets.papers import COHORT, PAPERS, CalibrationPaper, Paper, ShapePaper
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.checks.check import Check, Verdict
from vepcal_assets.config.declared import declare
from vepcal_assets.config.predictors import CATALOGUE, Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.studies import both_curves
from vepcal_assets.stats.calibration import crossing
from vepcal_assets.storage.models import Column, Model, Number, about, columns
from vepcal_assets.storage.staging import Output
from vepcal_assets.storage.store import Json

STUDIES = "studies"
BY_CONSTRUCTION = (
    "These variants are simulated to follow the papers' tables, so the agreement is by construction and "
    "replicates nothing."
)
_COUNT, _PERCENT = ",.0f", ".2%"
_MOMENTS = {"mean": "mean", "sd": "SD", "skewness": "skewness", "excess_kurtosis": "excess kurtosis"}
_NARROWINGS = ("cohort.min_stars", "cohort.include_likely", "cohort.genes", "cohort.curated")
_STUDY = {"study": Column("string", "The study")}


class Assertion(Model):
    name: str = about("The check that makes it")
    claim: str = about("What the paper asserts")
    observed: str = about("What the check found")
    required: str = about("The check's bound")
    passed: bool | None = about("Null if it could not be assessed, or the settings switch the check off")

    @property
    def verdict(self) -> str:
        return {True: "holds", False: "fails", None: "not assessed"}[self.passed]

    @property
    def bound(self) -> str:
        """The bound, without repeating counts that must match."""
        return "the same" if self.required == self.observed else self.required


class Figure(Model):
    name: str = about("What is measured")
    paper: float = about("The paper's value")
    release: Number = about("This release's value")
    paper_low: Number = about("Lower end of the paper's 95% interval", default=None)
    paper_high: Number = about("Its upper end", default=None)
    release_low: Number = about("Lower end of this release's 95% interval", default=None)
    release_high: Number = about("Its upper end", default=None)
    form: str = about("How to show the values, as a Python format", default=".3f")

    @property
    def shown(self) -> tuple[str, str, str]:
        """The name, the paper's value and the release's, as text."""
        return (
            self.name,
            self._text(self.paper, self.paper_low, self.paper_high),
            self._text(self.release, self.release_low, self.release_high),
        )

    def _text(self, value: Number, low: Number, high: Number) -> str:
        if value is None:
            return "\N{EN DASH}"
        return f"{value:{self.form}}" + ("" if low is None else f" ({low:{self.form}} to {high:{self.form}})")


class Study(Model):
    name: str = about("The asset that reruns it, such as revel/calibration")
    title: str
    caveat: str = about("What a reader of the paper should know; may be empty")
    assertions: list[Assertion]
    headline: list[Figure]
    table: list[Figure]
    differences: list[str] = about("Between the paper's cohort and this release's")


class Result(Model):
    studies: list[Study]


def tally(studies: list[Study]) -> str:
    verdicts = [assertion.passed for study in studies for assertion in study.assertions]
    unassessed = f", and {verdicts.count(None)} could not be assessed" if None in verdicts else ""
    return f"{verdicts.count(True)} of {len(verdicts)} assertions hold{unassessed}"


def step(settings: Settings) -> Step:
    studied = [(paper, p) for paper in PAPERS for p in settings.panel if p.key == paper.predictor]
    panel = [p for p in settings.panel if any(p.key == paper.predictor for paper in PAPERS)]
    return Step(
        STUDIES,
        "The three studies that vepcal reruns: this release's figures beside each paper's, and the verdict "
        "on each of the paper's six assertions.",
        _build,
        declare(settings, *_NARROWINGS, panel=panel, fields={*ALWAYS, "key", "checks"}),
        Result,
        {"assertions": _STUDY | columns(Assertion), "figures": _STUDY | columns(Figure)},
        upstream=tuple(f"{p.name}/{paper.analysis}" for paper, p in studied) or (VARIANTS,),
    )


def _build(inputs: Inputs) -> Output:
    studied = [(paper, p) for paper in PAPERS for p in present(inputs) if p.key == paper.predictor]
    if not studied:
        return Output(Result(studies=[]), headline={"studies": "none, without AlphaMissense or REVEL"})
    studies = [_study(paper, predictor, inputs) for paper, predictor in studied]
    simulated = manifest_of(inputs).simulated
    curves = {
        f"{p.name}_study": both_curves(
            inputs[f"{p.name}/calibration"].table("bins"), _bins(paper), p, simulated=simulated
        )
        for paper, p in studied
        if isinstance(paper, CalibrationPaper)
    }
    assertions = [(study.title, one) for study in studies for one in study.assertions]
    figures = [(study.title, one) for study in studies for one in (*study.headline, *study.table)]
    return Output(
        Result(studies=studies),
        {
            name: pd.DataFrame({"study": title, **dict(row)} for title, row in rows)
            for name, rows in (("assertions", assertions), ("figures", figures))
        },
        {"verdict": tally(studies)} | {study.title: _summary(study) for study in studies},
        curves,
        {
            "assertions": pd.DataFrame(
                [(title, one.claim, one.verdict, one.observed, one.bound) for title, one in assertions],
                columns=["study", "assertion", "verdict", "observed", "bound"],
            ),
            "figures": pd.DataFrame(
                [(study.title, *one.shown) for study in studies for one in study.headline],
                columns=["study", "figure", "paper", "this release"],
            ),
        },
    )


def _summary(study: Study) -> str:
    return " ".join(filter(None, [f"{tally([study])}.", study.caveat, *study.differences]))


def _study(paper: CalibrationPaper | ShapePaper, predictor: Predictor, inputs: Inputs) -> Study:
    key = f"{predictor.name}/{paper.analysis}"
    if isinstance(paper, CalibrationPaper):
        found = inputs[key].result(calibration.Result)
        sizes = found.n_pathogenic, found.n_benign
        headline, table = _calibration_figures(paper, found.calibration)
    else:
        shapes = inputs[key].result(shape.Result)
        sizes = shapes.shape["pathogenic"].n, shapes.shape["benign"].n
        headline, table = _shape_figures(paper, shapes)
    verdicts = list(inputs.verdicts(key))
    return Study.of(
        name=key,
        title=f"{predictor.title} {paper.analysis}",
        caveat=paper.caveat,
        assertions=list(_assertions(paper, {check.name: verdict for check, verdict in verdicts})),
        headline=[*_cohort_figures(paper, *sizes), *headline],
        table=table,
        differences=list(_differences(paper, predictor, [check for check, _ in verdicts], inputs)),
    )


def _assertions(paper: Paper, verdicts: dict[str, Verdict]) -> Iterator[Json]:
    for name, claim in paper.assertions.items():
        row: Json = {"name": name, "claim": claim, "observed": "switched off", "required": "", "passed": None}
        if verdict := verdicts.get(name):
            observed = verdict.observed if isinstance(verdict.observed, str) else f"{verdict.observed:.4g}"
            passed = None if observed == "not assessed" else verdict.passed
            row |= {"observed": observed, "required": verdict.required, "passed": passed}
        yield row


def _figure(name: str, paper: float, release: Number, form: str = ".3f") -> Json:
    return {"name": name, "paper": paper, "release": release, "form": form}


def _cohort_figures(paper: Paper, n_pathogenic: int, n_benign: int) -> list[Json]:
    share = paper.n_pathogenic / (paper.n_pathogenic + paper.n_benign)
    return [
        _figure("Pathogenic variants", paper.n_pathogenic, n_pathogenic, _COUNT),
        _figure("Benign variants", paper.n_benign, n_benign, _COUNT),
        _figure("Pathogenic share", share, n_pathogenic / max(n_pathogenic + n_benign, 1), ".1%"),
    ]


def _bins(paper: CalibrationPaper) -> pd.DataFrame:
    bins = pd.DataFrame(paper.bins, columns=["fraction", "ci_low", "ci_high"]).div(100).round(4)
    return bins.assign(low=bins.index / 10, high=(bins.index + 1) / 10)


def _calibration_figures(
    paper: CalibrationPaper, found: calibration.Calibration
) -> tuple[list[Json], list[Json]]:
    bins = _bins(paper)
    headline = [
        _figure("End-to-end ratio", paper.end_to_end_ratio, found.end_to_end_ratio, ".1f"),
        _figure("Crosses 50%, between bin centres, at", crossing(bins, "high"), found.crossing),
    ]
    table = [
        _figure(
            f"Pathogenic in {ours.low:.1f} to {ours.high:.1f}", theirs["fraction"], ours.fraction, _PERCENT
        )
        | {"paper_low": theirs["ci_low"], "paper_high": theirs["ci_high"]}
        | {"release_low": ours.ci_low, "release_high": ours.ci_high}
        for theirs, ours in zip(bins.to_dict("records"), found.bins, strict=True)
    ]
    return headline, table


def _shape_figures(paper: ShapePaper, found: shape.Result) -> tuple[list[Json], list[Json]]:
    headline = [
        _figure(f"Bimodality, {name}", paper.bimodality[name], subset.bimodality_coefficient)
        for name, subset in found.shape.items()
    ]
    interior_modes = sum(not mode.end_bin for mode in found.shape["benign"].modes)
    table = [
        _figure(f"{name.title()} {words}", value, getattr(subset, moment))
        for name, subset in found.shape.items()
        for (moment, words), value in zip(_MOMENTS.items(), paper.moments[name], strict=True)
    ]
    return [*headline, _figure("Benign modes", paper.benign_modes, interior_modes, _COUNT)], table


def _differences(paper: Paper, predictor: Predictor, checks: list[Check], inputs: Inputs) -> Iterator[str]:
    manifest, cohort = manifest_of(inputs), inputs.settings.cohort
    if manifest.simulated:
        yield BY_CONSTRUCTION
    yield f"{COHORT} This release takes the missense variants of {manifest.origin}."
    narrowings = {
        f"needs {cohort.min_stars} or more review stars": cohort.min_stars,
        'leaves out "likely" labels': not cohort.include_likely,
        "keeps only chosen genes": cohort.genes,
        "adds curated labels": cohort.curated,
        f"leaves out {predictor.title}'s training list": predictor.training,
    }
    if applied := [words for words, applies in narrowings.items() if applies]:
        yield f"Unlike the paper, it {', and '.join(applied)}."
    yield "Fractions and combined moments move with the pathogenic share, and fewer variants widen intervals."
    papers_bounds = CATALOGUE[paper.predictor].checks
    for check in checks:
        for name, bound in check.bounds.items():
            if name in papers_bounds and bound != papers_bounds[name]:
                yield f"The settings make one bound {bound:g}, where the paper has {papers_bounds[name]:g}."
