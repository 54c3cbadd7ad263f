"""truth/NAME: labels that ClinVar did not make, with the studies' tables repeated on them."""

from functools import partial

import pandas as pd

from vepcal_assets.assets import calibration, shape
from vepcal_assets.assets.analysis import present
from vepcal_assets.assets.raw import READING, manifest_of
from vepcal_assets.assets.rows import Counts
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.truth_variants import TRUTH_REASONS, truth_variants
from vepcal_assets.assets.variants import VARIANTS, Outcome
from vepcal_assets.config.declared import declare
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.bars import bars
from vepcal_assets.sources.raw import RAW_COLUMNS
from vepcal_assets.storage.models import Column, Model, Number, about, columns
from vepcal_assets.storage.staging import Output

_PREDICTOR = {"predictor": Column("string", "The predictor's name")}


class Scored(Counts):
    auroc: Number
    calibration: calibration.Calibration
    shape: shape.Shape


class TruthSet(Model):
    origin: str = about("Where the labels are")
    input: int = about("Rows, which the classes and the exclusions add up to")
    pathogenic: int
    benign: int
    excluded: dict[str, int] = about("Rows by reason")
    matched_by: list[str] = about("The keys by which the variants that set the thresholds were found")
    notes: list[str]
    predictors: dict[str, Scored] = about("Those that score both classes")


def truth_key(name: str) -> str:
    return f"truth/{name}"


def step(name: str, settings: Settings) -> Step:
    alone = settings.model_copy(update={"truth": {name: settings.truth[name]}})
    reads = ("truth", "evidence.prior", "cohort.genes")
    return Step(
        truth_key(name),
        "Independent labels, less the variants that set the thresholds. Thresholds are tested on them, and "
        "never moved by them.",
        partial(_build, name),
        declare(alone, *reads, panel=settings.panel, fields=READING | {"training", "cutoffs"}),
        TruthSet,
        {
            "variants": {
                "variant": Column("string", "The variant's key"),
                "label": Column("bool", "Pathogenic (true) or benign"),
                "gene": RAW_COLUMNS["gene"],
                **{p.name: Column("double", f"Its {p.title} score", required=False) for p in settings.panel},
            },
            "funnel": columns(Outcome),
            "calibration": _PREDICTOR | columns(calibration.Bin),
            "shape": _PREDICTOR | dict(shape.TABLES["subsets"]),
        },
        upstream=(VARIANTS,),
    )


def _build(name: str, inputs: Inputs) -> Output:
    found = truth_variants(name, inputs.settings.truth[name], inputs)
    variants, simulated = found.selection.variants, manifest_of(inputs).simulated
    sizes = {"pathogenic": int(variants["label"].sum()), "benign": int((~variants["label"]).sum())}
    excluded = {reason: count for reason, count in found.selection.excluded.items() if count}
    funnel = pd.DataFrame(
        [
            (why, TRUTH_REASONS.get(why, why.title()), n, why in excluded)
            for why, n in (excluded | sizes).items()
        ],
        columns=list(Outcome.model_fields),
    )
    counts = dict(zip(funnel["meaning"], funnel["records"], strict=True))
    figures = {f"{name}_funnel": bars(f"Where each row of {name} went", counts, simulated=simulated)}

    scored, bins, subsets = {}, [], []
    for predictor in present(inputs):
        if predictor.name not in variants:
            continue
        rows = variants[["label"]].assign(score=variants[predictor.name]).dropna()
        titled = predictor.model_copy(update={"title": f"{predictor.title} on {name}"})
        curve = calibration.calibrate(rows, titled, inputs.settings.evidence.prior, simulated=simulated)
        shapes = shape.describe(rows, titled, simulated=simulated)
        scored[predictor.name] = curve.fields | shapes.fields
        bins.append(curve.tables["bins"].assign(predictor=predictor.name))
        subsets.append(shapes.tables["subsets"].assign(predictor=predictor.name))
        figures[f"{name}_{predictor.name}_calibration"] = curve.figure
        figures[f"{name}_{predictor.name}_shape"] = shapes.figure

    result = TruthSet.of(
        origin=found.origin,
        input=found.rows,
        **sizes,
        excluded=excluded,
        matched_by=found.matched_by,
        notes=found.selection.notes,
        predictors=scored,
    )
    tables = {
        "variants": variants[["variant", "label", "gene", *scored]],
        "funnel": funnel,
        "calibration": pd.concat(bins),
        "shape": pd.concat(subsets),
    }
    headline = sizes | {"excluded": sum(excluded.values()), "notes": " ".join(result.notes) or None}
    return Output(result, tables, headline, figures)
