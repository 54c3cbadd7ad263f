"""vepcal.toml as a whole: loading it, and the predictors that it calls for."""

import os
import re
import tomllib
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

from pydantic import (
    Field,
    ValidationError,
    model_validator,
)

from vepcal_assets.config.addresses import without_secrets
from vepcal_assets.config.joint import joint_facts, joint_title, members_first, members_of
from vepcal_assets.config.limits import MAX_PREDICTORS
from vepcal_assets.config.patterns import expanded
from vepcal_assets.config.predictors import CATALOGUE, NAME_PATTERN, Predictor, catalogue_key, why_unfit
from vepcal_assets.config.sections import (
    Checks,
    Cluster,
    Cohort,
    Evidence,
    File,
    History,
    Holdout,
    PredictorSettings,
    Reports,
    Schedule,
    Section,
    Source,
    Transcripts,
    Truth,
)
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
