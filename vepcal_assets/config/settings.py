"""vepcal.toml as typed models."""

import datetime
import os
import re
import tomllib
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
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
    ValidationError,
    ValidationInfo,
    model_validator,
)

from vepcal_assets.config.addresses import identity, web_address, without_secrets
from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly
from vepcal_assets.config.joint import LONGEST_TITLE, joint_facts, joint_title, members_first, members_of
from vepcal_assets.config.limits import MAX_PREDICTORS, MAX_REPLICATES
from vepcal_assets.config.patterns import expanded
from vepcal_assets.config.predictors import CATALOGUE, NAME_PATTERN, Predictor, catalogue_key, why_unfit
from vepcal_assets.errors import SettingsError, did_you_mean

DEFAULT_PREDICTORS = ("alphamissense", "revel")  # also the two whose publishers offer a download
# Columns of the variants' tables, and assets, that a predictor's own would overwrite.
RESERVED_NAMES = {
    *("variant", "id", "clinvar_id", "chrom", "pos", "ref", "alt", "gene", "protein", "protein_change"),
    *("label", "significance", "stars", "frequency", "evidence_eligible", "earlier", "simulated", "curated"),
    *("consequence", "review_status", "residue"),
    *("clinvar_raw", "earlier_release", "missense_variants", "comparison", "release"),
    *("transcripts", "studies", "truth"),
}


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


class Settings(Section):
    data_dir: File = Field(Path("data"), validate_default=True)
    source: Source
    transcripts: Transcripts = Transcripts()
    truth: dict[str, Truth] = {}
    cohort: Cohort = Cohort()
    evidence: Evidence = Evidence()
    holdout: Holdout = Holdout()
    predictors: dict[str, PredictorSettings] = Field({}, max_length=MAX_PREDICTORS)
    schedule: Schedule = Schedule()
    history: History = History()
    reports: Reports = Reports()
    cluster: Cluster = Cluster()

    @property
    def reports_port(self) -> int:
        """Fixed for a data folder, so that links from any run work, and two projects can be open at once."""
        return self.reports.port or 20_000 + zlib.crc32(bytes(self.data_dir.resolve())) % 10_000

    @property
    def reports_url(self) -> str:
        own = self.reports.url and without_secrets(self.reports.url).rstrip("/")
        return own or f"http://127.0.0.1:{self.reports_port}"

    @cached_property
    def panel(self) -> tuple[Predictor, ...]:
        """The predictors under study. A joint one comes after its members, which need not be listed."""
        members = {
            name: members_of(name, own.combine, self.predictors)
            for name, own in self.predictors.items()
            if own.combine is not None
        }
        unasked = CATALOGUE if self.source.all_predictors else () if self.predictors else DEFAULT_PREDICTORS
        listed = set(map(catalogue_key, self.predictors))
        names = [*self.predictors, *(key for key in unasked if key not in listed), *chain(*members.values())]
        panel = {name: self._predictor(name) for name in names if name not in members}
        for name in members_first(members):
            panel[name] = self._predictor(name, [panel[member] for member in members[name]])
        return tuple(panel.values())

    def _predictor(self, name: str, members: Sequence[Predictor] = ()) -> Predictor:
        own = self.predictors.get(name, PredictorSettings())
        if not re.fullmatch(NAME_PATTERN, name) or name.lower() in RESERVED_NAMES:
            raise ValueError(
                f"{name!r} cannot name a predictor. Use up to 50 letters, digits, - and _, other than a "
                'column of the missense table, and give its header as column = "..."'
            )
        key = catalogue_key(name)
        known: dict[str, Any] = CATALOGUE[key].model_dump() if key else {"title": name}
        if key is None and own.damaging is None and not members:
            raise ValueError(
                f'[predictors.{name}] is not in the catalogue, so it needs damaging = "high" or "low".'
                + did_you_mean(name, CATALOGUE)
            )
        for fact in ("damaging", "range"):
            if known.get(fact) and getattr(own, fact) not in (None, known[fact]):
                raise ValueError(
                    f"[predictors.{name}] {fact} contradicts the catalogue's {known[fact]}, on which the "
                    "published thresholds rest. Give rescaled scores a predictor name of their own"
                )
        if key and own.column and (reason := why_unfit(own.column, key)):
            raise ValueError(
                f"[predictors.{name}] cannot read {own.column!r}: {reason}. To study that column, give it a "
                "predictor name of its own"
            )
        indexed = bool(own.file) or (self.source.kind == "clinvar" and not members)
        if indexed and not own.file and key not in DEFAULT_PREDICTORS:
            raise ValueError(f'[predictors.{name}] needs file = "...", because ClinVar holds no scores')
        if members:
            known["title"] = joint_title(name, members)
            known["checks"] = {"min_coverage": False}  # the members' own checks say whose scores are few
        is_default = self.source.all_predictors or key in DEFAULT_PREDICTORS
        bounds = dict(Checks.model_validate(known.get("checks", {}))) | own.checks.model_dump(
            exclude_unset=True
        )
        return Predictor.model_validate(
            known
            | own.model_dump(exclude={"file", "columns", "checks"}, exclude_none=True)
            | {
                "name": name,
                "key": key or name,
                "files": expanded(own.file),
                "optional": is_default and name not in self.predictors,
                "indexed": indexed,
                "key_columns": own.columns.model_dump(exclude_none=True),
                "checks": {
                    k: bound for k, bound in bounds.items() if bound is not None and bound is not False
                },
            }
            | (joint_facts(members) if members else {})
        )

    @model_validator(mode="after")
    def _predictors_differ(self) -> Self:
        seen: dict[str, str] = {}
        for predictor in self.panel:
            twin = seen.setdefault(predictor.key.lower().replace("-", "_"), predictor.name)
            if twin != predictor.name:
                raise ValueError(f"{twin!r} and {predictor.name!r} name the same predictor; keep one")
        titles = [predictor.title for predictor in self.panel]
        for own in self.predictors.values():
            if own.title and titles.count(own.title) > 1:
                raise ValueError(f"Two predictors have the title {own.title!r}; change one")
        return self

    @model_validator(mode="after")
    def _truth_is_well_named(self) -> Self:
        seen: dict[str, str] = {}
        for name in self.truth:
            if not re.fullmatch(NAME_PATTERN, name):
                raise ValueError(f"{name!r} cannot name a truth set. Use up to 50 letters, digits, - and _")
            if (twin := seen.setdefault(name.lower().replace("-", "_"), name)) != name:
                raise ValueError(f"The truth sets {twin!r} and {name!r} are named too much alike")
        return self

    def recorded(self) -> dict[str, Any]:
        """The settings that a release records: those that bear on results, and no secret."""
        return self.model_dump(mode="json", exclude={"data_dir", "schedule", "history", "reports", "cluster"})


def settings_path(path: Path | None = None) -> Path:
    return (path or Path(os.environ.get("VEPCAL_CONFIG") or "vepcal.toml")).absolute()


def load_settings(path: Path | None = None) -> Settings:
    path = settings_path(path)
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
        return Settings.model_validate(given, context={"folder": path.parent})
    except FileNotFoundError:
        raise SettingsError(
            f"{path} does not exist. Write one with `vepcal init`, or use --config."
        ) from None
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, Windows paths in single "
            "quotes, and write decimals with a point."
        ) from None
    except ValidationError as error:
        raise SettingsError(f"{path}: {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    # Pydantic's location also names the arm of a union, which means nothing to the user.
    where = ".".join(part for part in fault["loc"] if isinstance(part, str) and "[" not in part)
    message = fault["msg"].removeprefix("Value error, ")
    return f"{where}{': ' if where else ''}{message}{'' if message[-1] in '.?' else '.'}"
