"""The sections of vepcal.toml, as typed models."""

import datetime
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from vepcal_assets.config.addresses import identity, web_address
from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly
from vepcal_assets.config.joint import LONGEST_TITLE
from vepcal_assets.config.limits import MAX_REPLICATES
from vepcal_assets.errors import did_you_mean


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    # Messages print a path whole, and an address may hold a password.
    if re.match(r"(https?|ftp):", str(path), re.IGNORECASE):
        raise ValueError("must name a file on this machine. Give a mirror's address as url")
    return (Path((info.context or {}).get("folder", ".")) / path.expanduser()).absolute()


def _date_or_paths(value: object) -> object:
    if isinstance(value, str):
        return datetime.date.fromisoformat(value) if re.fullmatch(r"\d{4}-?\d\d-?\d\d", value) else [value]
    return value


def _one_line(title: str) -> str:
    if not (0 < len(title.strip()) <= LONGEST_TITLE and title.isprintable()):
        raise ValueError(f"must be one line of up to {LONGEST_TITLE} characters")
    return title.strip()


# Releases are passed around, so they record a file's name and not the folders of the user's machine.
File = Annotated[Path, AfterValidator(_beside_settings), PlainSerializer(lambda p: p.name, when_used="json")]
Files = Annotated[tuple[File, ...], BeforeValidator(lambda v: [v] if isinstance(v, str | Path) else v)]
Url = Annotated[str, AfterValidator(web_address), PlainSerializer(identity, when_used="json")]
Title = Annotated[str, AfterValidator(_one_line)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
AnyAssembly = Annotated[Assembly, BeforeValidator(lambda v: ASSEMBLIES.get(str(v).strip().lower(), v))]
AnyCase = BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)
# The number comes first, since 0 would pass for `false`.
Bound = (
    Annotated[Annotated[float, Field(strict=True)] | Literal[False], Field(union_mode="left_to_right")] | None
)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}.{did_you_mean(key, cls.model_fields, cutoff=0)}")
        return given


class Columns(Section):
    label: str | None = None
    chrom: str | None = None
    pos: str | None = None
    ref: str | None = None
    alt: str | None = None
    id: str | None = None
    gene: str | None = None
    protein: str | None = None
    protein_change: str | None = None
    consequence: str | None = None
    review_status: str | None = None
    frequency: str | None = None


class Labels(Section):
    """A table's own words for its two classes."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # as in pathogenic = [4, 5]

    pathogenic: tuple[str, ...] = Field(min_length=1)
    benign: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        pathogenic, benign = ({word.strip().casefold() for word in words} for _, words in self)
        if both := pathogenic & benign:
            raise ValueError(f"{min(both)!r} is listed as both pathogenic and benign")
        return self


class Source(Section):
    kind: Annotated[Literal["demo", "table", "myvariant", "clinvar"], AnyCase]
    path: Files = ()
    assembly: AnyAssembly | None = None
    url: Url | None = None
    release: datetime.date | None = None
    workers: int = Field(3, ge=1, le=4, exclude=True)
    columns: Columns = Columns()
    labels: Labels | None = None
    all_predictors: bool = False

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "table" and not self.path:
            raise ValueError('a table needs its file, as in path = "variants.csv"')
        for key, kinds in {
            "path": ("table", "clinvar"),
            "url": ("myvariant", "clinvar"),
            "release": ("clinvar",),
            "labels": ("table",),
            "all_predictors": ("table", "myvariant"),
        }.items():
            if getattr(self, key) and self.kind not in kinds:
                raise ValueError(f"{key} has no use with kind = {self.kind!r}; remove it, or change the kind")
        if self.path and self.release:
            raise ValueError("give either path (local files) or release (a date to download), not both")
        return self

    @property
    def is_live(self) -> bool:
        """Whether the records are downloaded."""
        return self.kind in ("myvariant", "clinvar") and not self.path


class Transcripts(Section):
    file: File | None = None
    url: Url | None = None
    summary: File | None = None  # MANE's summary.txt.gz, for Ensembl's gene ids


class Truth(Section):
    file: File
    assembly: AnyAssembly | None = None
    columns: Columns = Columns()
    labels: Labels | None = None


class Cohort(Section):
    min_stars: int = Field(0, ge=0, le=4)
    include_likely: bool = True
    genes: Annotated[tuple[str, ...], Field(min_length=1)] | File | None = None
    curated: File | None = None
    max_unknown_share: float = Field(0.05, ge=0, le=1)


class Evidence(Section):
    prior: float = Field(0.0441, ge=1e-6, lt=0.9)  # from 0.9, a variant is likely pathogenic without evidence
    replicates: int = Field(10_000, ge=20, le=MAX_REPLICATES)
    seed: int = Field(0, ge=0)


class Holdout(Section):
    earlier: Annotated[datetime.date | tuple[File, ...] | None, BeforeValidator(_date_or_paths)] = None
    url: Url | None = None


class Checks(Section):
    """Bounds of a predictor's findings. `false` switches one off."""

    max_clear_falls: Bound = 0
    max_falls: Bound = None
    max_overlaps: Bound = None
    min_ratio: Bound = None
    min_bimodality: Bound = None
    min_mean_gap: Bound = None
    min_benign_modes: Bound = None
    max_pathogenic_skewness: Bound = None
    min_coverage: Bound = 0.5


class PredictorSettings(Section):
    title: Title | None = Field(None, exclude_if=lambda value: value is None)
    combine: Names | None = Field(None, exclude_if=lambda value: value is None)
    column: str | None = None
    damaging: Annotated[Literal["high", "low"], AnyCase] | None = None
    range: tuple[float, float] | None = None
    file: Files = ()
    url: Url | None = None
    assembly: AnyAssembly | None = None
    columns: Columns = Columns()
    training: File | None = None
    population: File | None = None
    thresholds: File | None = None
    step: float | None = Field(None, gt=0)
    cutoffs: tuple[float, ...] | None = None
    checks: Checks = Checks()

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must run from the lowest score to the highest")
        return self

    @model_validator(mode="after")
    def _keys_suit_a_joint_score(self) -> Self:
        others = sorted(self.model_fields_set - {"combine", "title", "cutoffs", "checks"})
        if self.combine is not None and others:
            raise ValueError(
                f"{others[0]} has no use beside combine, as each release makes this score from its "
                "members. Remove it, or give it to a member"
            )
        return self


class Schedule(Section):
    cron: str = "0 6 10 * *"  # ClinVar's first-Thursday release is out by the 7th
    enabled: bool = True
    stale_after_days: int = Field(35, ge=2)
    webhook: SecretStr | None = None


class History(Section):
    accept_drop_from: str | None = None
    keep_clinvar: int = Field(3, ge=1)  # cached releases of ClinVar, besides those that the settings name


class Reports(Section):
    url: Url | None = None  # at which a team serves the folder of releases
    port: int | None = Field(None, ge=1, le=65535)


class Cluster(Section):
    broker: SecretStr | None = None
