"""<predictor>/evidence: the scores that earn PP3 and BP4 points."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from vepcal_assets.assets.analysis import Analysis, analysis, scored_variants, usable_scores
from vepcal_assets.assets.bands import (
    BandAndEdge,
    Edge,
    Threshold,
    bands_preview,
    shown_ratios,
    shown_thresholds,
)
from vepcal_assets.assets.lab import lab_bands, lab_thresholds
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.rows import Counts, Ratio
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.variants import VARIANTS, cohort_of
from vepcal_assets.checks.check import counted
from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.config.predictors import TO_READ_SCORES, Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.figures.evidence import local_posterior
from vepcal_assets.files.cells import parse_scores
from vepcal_assets.files.opening import open_table
from vepcal_assets.stats import evidence as method
from vepcal_assets.stats.bands import band_table
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Floats
from vepcal_assets.stats.rounding import as_shown, score_decimals
from vepcal_assets.storage.models import Model, Number, about, columns
from vepcal_assets.storage.staging import Output
from vepcal_assets.storage.store import Json

FEWEST_IN_POPULATION = 100
SETTINGS = ("evidence.prior", "evidence.replicates", "evidence.seed")
FIELDS = ("step", "decimals", "published", "thresholds", "population", *TO_READ_SCORES)


class Level(Edge, Counts, Ratio, Threshold):
    published: Number = about("The published threshold")
    point_estimate: Number = about("The threshold on the full data, without a margin")
    bootstrap_threshold: Number = about("ClinGen's bound: its one-sided 95% limit")
    edge_threshold: Number = about("The score from which the ratio itself is shown to hold", default=None)
    set_by: str = about("The stricter of the two bounds: bootstrap or edge", default="")
    reason: str = about("Why the level is not reached")


class CurvePoint(Model):
    score: float = about("A score")
    posterior: Number = about("Probability of pathogenicity in its window, at the stated prior")
    half_window: float = about("Half the window's width")


class Given(Model):
    """Thresholds from a paper or a lab, judged on this cohort."""

    source: str
    version: str
    thresholds: dict[str, float]
    prior: float = about("At which the levels' ratios are required", default=CLINGEN_PRIOR)
    bands: list[BandAndEdge]


class Evidence(Counts):
    thresholds: dict[str, Number] = about('Exact and inclusive, keyed "+1" to "-8"; null where not reached')
    levels: list[Level]
    why_no_level: str = about("Empty if any level is reached", default="")
    published: Given | None
    lab: Given | None = about("The table that the setting `thresholds` names", default=None)
    not_eligible: int
    inclusion_rules: dict[str, int | None] | None = about("Variants left out by each; null if not applied")
    population: Literal["given", "stand-in", "none"]
    constant: int = about("The likelihood ratio of 8 points")
    step: float
    prior: float
    replicates: int
    seed: int
    decimals: int | None = about(
        "Of the scores. Thresholds are shown and applied at these, or else at five digits", default=None
    )

    @property
    def reached(self) -> dict[int, float]:
        return {int(points): cut for points, cut in self.thresholds.items() if cut is not None}


class Result(Analysis):
    evidence: Evidence

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        return analysis(
            "evidence",
            predictor,
            settings,
            description=f"The {predictor.title} scores that earn PP3 and BP4 points.",
            build=_build,
            result=Result,
            tables={"thresholds": columns(Level), "curve": columns(CurvePoint)}
            | dict.fromkeys(("published", "lab"), columns(BandAndEdge)),
            reads=SETTINGS,
            fields=FIELDS,
        )


def evidence_of(inputs: Inputs, predictor: Predictor) -> Evidence:
    return inputs[f"{predictor.name}/evidence"].result(Result).evidence


def eligible_variants(inputs: Inputs, predictor: Predictor) -> pd.DataFrame:
    """The scored variants that pass ClinGen's inclusion rules, indexed by their row of the missense table."""
    offered = pq.read_schema(inputs[VARIANTS].tables["variants"]).names
    wanted = [name for name in ("evidence_eligible", "gene", "earlier") if name in offered]
    scored = scored_variants(inputs, predictor, wanted)
    return scored[scored["evidence_eligible"]]


def fitter(inputs: Inputs, predictor: Predictor) -> partial[method.Evidence]:
    """`evidence_thresholds` with this predictor's settings. It takes the scores and the labels."""
    return partial(
        method.evidence_thresholds,
        damaging=predictor.damaging,
        step=predictor.step,
        population=_population_scores(predictor.population, predictor) if predictor.population else None,
        **dict(inputs.settings.evidence),
    )


def _signed(thresholds: Mapping[int, float | None]) -> dict[str, float | None]:
    return {f"{level:+}": cut for level, cut in thresholds.items()}


def _population_scores(path: Path, predictor: Predictor) -> Floats:
    names = [*predictor.headers, "score"]
    table = open_table(path, names, header_optional=True)
    option = "a file that has only the population's scores"
    header = table.find(names, option=option)
    cells = table.read([header or table.columns[0]]).iloc[:, 0]
    if not header and (len(table.columns) > 1 or re.search("[A-Za-z]{2}", str(cells.iloc[0]))):
        raise VepcalError(
            f'{path} has no column of {predictor.title} scores. Head it "score", or give a bare list.'
        )
    scores = parse_scores(
        path, cells, damaging=predictor.damaging, limits=predictor.limits, decimal_comma=table.decimal_comma
    )
    if (count := np.count_nonzero(~np.isnan(scores))) < FEWEST_IN_POPULATION:
        raise VepcalError(
            f"{path} has {count} scores, and a population needs {FEWEST_IN_POPULATION} or more. "
            "Give more, or remove the setting to use the stand-in."
        )
    return scores


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    options, rows = inputs.settings.evidence, eligible_variants(inputs, predictor)
    found = fitter(inputs, predictor)(rows["score"], rows["label"])
    published = predictor.published[0].thresholds if predictor.published else {}
    levels = found.levels.copy()
    levels.insert(2, "published", levels["points"].map(published).astype(float))
    given = _given(predictor, rows, options.prior)
    not_eligible = usable_scores(inputs, predictor).count() - len(rows)
    decimals = score_decimals(rows["score"].to_numpy(), predictor.decimals)
    why_no_level = found.why_no_level
    if why_no_level and not_eligible:
        why_no_level += f" ClinGen's inclusion rules leave out {counted(not_eligible, 'scored variant')}."
    result = {
        "thresholds": _signed(found.thresholds),
        "levels": levels,
        "why_no_level": why_no_level,
        **{name: given.get(name) for name in ("published", "lab")},
        "n_pathogenic": rows["label"].sum(),
        "n_benign": (~rows["label"]).sum(),
        "not_eligible": not_eligible,
        "inclusion_rules": cohort_of(inputs).inclusion_rules,
        "population": found.population,
        "constant": found.constant,
        "step": found.step,
        "decimals": decimals,
        **dict(options),
    }
    shown = as_shown(found.thresholds, predictor.damaging, decimals)
    headline = {f"threshold {level:+}": shown.get(level) for level in found.thresholds}
    figure = local_posterior(
        found.curve, rows, shown, predictor, options.prior, simulated=manifest_of(inputs).simulated
    )
    bands = {name: table["bands"] for name, table in given.items()}
    return Output(
        Result.of(evidence=result),
        {"thresholds": levels, "curve": found.curve, **bands},
        headline | {"eligible": len(rows)},
        {"evidence": figure},
        {"thresholds": _preview(levels, predictor, decimals)}
        | {
            name: bands_preview(
                table, predictor.damaging, *table.filter(["gene"]).dropna(axis=1, how="all").columns
            )
            for name, table in bands.items()
        },
    )


def _given(predictor: Predictor, rows: pd.DataFrame, prior: float) -> dict[str, Json]:
    """The published thresholds and the lab's, where there are any."""
    given: dict[str, Json] = {}
    for paper in predictor.published[:1]:
        genes = gene_codes(rows["gene"])[0]
        given["published"] = {
            "source": paper.source,
            "version": paper.version,
            "thresholds": _signed(paper.thresholds),
            "prior": CLINGEN_PRIOR,  # which the paper used, whatever this release's is
            "bands": band_table(
                rows["score"], rows["label"], paper.thresholds, damaging=predictor.damaging, genes=genes
            ),
        }
    if predictor.thresholds:
        table = lab_thresholds(predictor.thresholds, predictor)
        given["lab"] = {
            "source": predictor.thresholds.name,
            "version": predictor.title,
            "thresholds": _signed(table.general),
            "prior": prior,
            "bands": lab_bands(table, rows, prior),
        }
    return given


def _preview(levels: pd.DataFrame, predictor: Predictor, decimals: int | None) -> pd.DataFrame:
    shown = partial(shown_thresholds, levels, predictor.damaging)
    return pd.DataFrame(
        {
            "points": levels["points"],
            "threshold": shown("threshold", decimals),
            "set by": levels["set_by"],
            "ClinGen's bound": shown("bootstrap_threshold"),
            "published": shown("published"),
            "ratio at the threshold": shown_ratios(levels, *Edge.model_fields),
            "needed": levels["required_ratio"],
            "why not reached": levels["reason"],
        }
    )
