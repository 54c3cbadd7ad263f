"""result.json as one model, made of the assets' own. `python -m` on this module prints its JSON Schema."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from pydantic import ConfigDict

from vepcal_assets.assets import comparison, variants
from vepcal_assets.assets.plan import Analyses
from vepcal_assets.assets.studies import Study
from vepcal_assets.assets.transcripts import Transcripts
from vepcal_assets.assets.truth import TruthSet
from vepcal_assets.checks.check import Kind
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.sources.raw import Manifest
from vepcal_assets.stats.inputs import Direction
from vepcal_assets.stats.rounding import as_shown
from vepcal_assets.storage.models import Model, Number, about, unless_none
from vepcal_assets.storage.store import FORMAT, Json


class Provenance(Model):
    id: str = about("The UTC date, and a fingerprint of the inputs, the settings and the code")
    source: str
    simulated: bool
    curated: bool = about("A user's own selection, to which ClinGen's inclusion rules are not applied")
    assembly: Assembly | None
    origin: str
    credit: str
    upstream_versions: dict[str, str]
    input_checksums: dict[str, str] = about("SHA-256 by file name")
    earlier_release: Manifest | None
    transcripts: Transcripts | None = about("The model in transcripts.parquet, if any", default=None)
    settings: Json
    vepcal_version: str
    libraries: dict[str, str] = about("Versions of those whose arithmetic decides the results", default={})
    notes: list[str]


class Description(Model):
    key: str = about("The catalogue's name for the predictor, or else the user's")
    title: str
    damaging: Direction
    range: tuple[float, float] | None
    column: str | None
    terms: str
    trained_on: str
    date: str | None
    training_verified: bool


class ScoreFiles(Model):
    """What a score index held. Its further keys describe the cache, and may change."""

    model_config = ConfigDict(extra="allow")

    checksums: dict[str, str]
    rows: int
    credit: str
    notes: list[str]


class PredictorResult(Analyses):
    predictor: Description
    score_index: ScoreFiles | None = unless_none("Only for scores that were joined from a file")

    def shown(self, cuts: Mapping[int, float | None] | None = None) -> dict[int, float]:
        """The release's thresholds, or else a gene's `cuts`, as they are shown, exported and applied."""
        exact = self.evidence.reached if cuts is None else cuts
        return as_shown(exact, self.predictor.damaging, self.evidence.decimals)


class CheckResult(Model):
    asset: str
    name: str
    passed: bool
    blocking: bool
    kind: Kind = Kind.FINDING
    of_study: bool = about(
        "A paper's finding at the paper's bound, whose failure is no warning", default=False
    )
    description: str = about("What was found")
    advice: str = about("What a failure means, and what to do", default="")
    observed: str | int | Number
    required: str
    offending: list[dict[str, Any]]


class Move(Model):
    before: int | Number
    now: int | Number


class GeneMoves(Model):
    """What became of one level of a predictor's thresholds by gene."""

    points: int
    before: int = about("Genes that had the level")
    now: int = about("Genes that have it")
    moved: int = about("Genes that kept it, at another score")
    lost: int = about("Genes that had it, and have not")
    gained: int = about("Genes that have it, and had not")


class NoticeKind(StrEnum):
    """What changed, the most important first."""

    LEVEL_LOST = "Level lost"
    CONTRADICTED = "Newly contradicted"
    WITHDRAWN = "Gene thresholds withdrawn"
    DROPPED = "Predictor dropped"
    SCORES = "Scores changed"
    FILES = "Files changed"
    FIRST_PLACE = "First place changed"
    LEVEL_GAINED = "Level gained"
    CLEARED = "Not contradicted this time"
    OFFERED = "Gene thresholds offered"
    ADDED = "Predictor added"
    VERSIONS = "Versions changed"


SERIOUS_NOTICES = frozenset(list(NoticeKind)[: list(NoticeKind).index(NoticeKind.FILES)])


class Notice(Model):
    kind: NoticeKind
    text: str


class SettingChange(Model):
    setting: str = about("Its dotted name, such as evidence.prior")
    before: Any
    now: Any


class Changes(Model):
    since: str = about("The release that was current before")
    since_simulated: bool
    vepcal_version: str = about("That made it")
    notices: list[Notice] = about("The most important first", default=[])
    settings: list[str] = about("The sections that changed")
    setting_values: list[SettingChange] = about("Each setting that changed", default=[])
    predictors: dict[str, dict[str, Move]]
    gene_thresholds: dict[str, list[GeneMoves]] = about(
        "The levels that differ, for each predictor whose gene thresholds both releases offer", default={}
    )
    not_assessed: str | None = about("Why the variants were not compared")
    added: int | None = unless_none("Variants")
    removed: int | None = unless_none("Variants")
    reclassified: int | None = unless_none("Variants that moved between pathogenic and benign")
    removed_as_uncertain_or_conflicting: int | None = unless_none("Variants")

    @property
    def thresholds_moved(self) -> bool:
        moves = (item for numbers in self.predictors.values() for item in numbers.items())
        return any(name.startswith("threshold") and move.before != move.now for name, move in moves)


class Result(Model):
    """A vepcal release. `null` stands for an undefined or unbounded number."""

    format: int = FORMAT
    release: Provenance
    cohort: variants.Cohort
    studies: list[Study] = about("Those of the three whose predictor is present", default=[])
    truth: dict[str, TruthSet] = about("Independent labels. Their trials are in `validation`", default={})
    predictors: dict[str, PredictorResult]
    skipped_predictors: dict[str, str] = about("Default predictors that the source lacks")
    comparison: comparison.Result
    checks: list[CheckResult]
    changes: Changes | None = about("Null in a data folder's first release", default=None)

    @property
    def failed_checks(self) -> list[CheckResult]:
        """The most serious kind first."""
        failed = (check for check in self.checks if not check.passed)
        return sorted(failed, key=lambda check: list(Kind).index(check.kind))

    @property
    def warnings(self) -> list[CheckResult]:
        """The failed checks, without the studies' findings, which stand with their studies."""
        return [check for check in self.failed_checks if not check.of_study]


def schema_text() -> str:
    return json.dumps(Result.model_json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
