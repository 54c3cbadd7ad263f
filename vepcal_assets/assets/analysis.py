"""What every per-predictor asset has in common."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from vepcal_assets.assets.step import Inputs, Outputs, Step
from vepcal_assets.assets.variants import VARIANTS, cohort_of, training_column
from vepcal_assets.checks.check import Check
from vepcal_assets.config.declared import declare
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.storage.models import Columns, Model
from vepcal_assets.storage.staging import Output

ALWAYS = (
    "title",
    "damaging",
    "training",
    "members_have_training",
)  # the fields of its predictor that every analysis reads


class Analysis(Model):
    """The result of an analysis. Its fields become keys of `predictors.NAME` in result.json."""

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        raise NotImplementedError


def analysis(
    kind: str,
    predictor: Predictor,
    settings: Settings,
    *,
    description: str,
    build: Callable[[Predictor, Inputs], Output],
    result: type[Analysis],
    tables: Mapping[str, Columns],
    reads: Collection[str] = (),
    fields: Collection[str] = (),
    after: Sequence[str] = (),
    checks: Sequence[Check] = (),
    subjects: Mapping[str, Callable[[Outputs], Any]] | None = None,
    past: Callable[[Inputs], str | None] | None = None,
) -> Step:
    """A step that reads the missense table, and is skipped for a default predictor that the source lacks.

    Its builder sees the settings in `reads`, the predictor's `fields`, and the analyses in `after`.
    """

    def unless_absent(inputs: Inputs) -> Output:
        reason = cohort_of(inputs).absent.get(predictor.name)
        return Output(skipped=reason) if reason else build(inputs.settings.panel[0], inputs)

    return Step(
        f"{predictor.name}/{kind}",
        description,
        unless_absent,
        declare(settings, *reads, panel=[predictor], fields={*ALWAYS, *fields}),
        result,
        tables,
        upstream=(VARIANTS, *(f"{predictor.name}/{other}" for other in after)),
        checks=checks,
        subjects={
            "predictor": lambda _: predictor,
            "scored": lambda outputs: scored_variants(outputs, predictor),
            **(subjects or {}),
        },
        past=past,
    )


def present(outputs: Inputs | Outputs) -> list[Predictor]:
    """The predictors that the source has."""
    absent = cohort_of(outputs).absent
    return [predictor for predictor in outputs.settings.panel if predictor.name not in absent]


def usable_scores(outputs: Inputs | Outputs, predictor: Predictor) -> pd.Series[float]:
    """Every variant's score, missing where there is none or the predictor was trained on the variant."""
    flags = [training_column(predictor)] if predictor.has_training_list else []
    rows = outputs[VARIANTS].table("variants", [predictor.name, *flags])
    return rows[predictor.name].mask(rows[flags[0]]) if flags else rows[predictor.name]


def scored_variants(
    outputs: Inputs | Outputs, predictor: Predictor, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """The label, `score` and further columns of the variants on which the predictor is judged."""
    rows = outputs[VARIANTS].table("variants", ["label", *columns])
    return rows.assign(score=usable_scores(outputs, predictor)).dropna(subset="score")
