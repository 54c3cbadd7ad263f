"""How a run went, in plain words."""

import traceback
from dataclasses import dataclass, field
from pathlib import Path

from vepcal_assets.checks.check import Kind, counted
from vepcal_assets.errors import VepcalError, plain_os_error


@dataclass(frozen=True)
class Fault:
    text: str
    for_alerts: str  # without the user's cells

    @classmethod
    def of(cls, error: Exception) -> Fault:
        if isinstance(error, OSError):
            error = plain_os_error(error)
        if isinstance(error, VepcalError):
            return cls(str(error), error.for_alerts)
        # A library's message may hold any cell, so an alert gets only the error's kind and place.
        bug = "This is a fault in vepcal; please report it."
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        return cls(
            f"{bug}\n{''.join(traceback.format_exception(error))}",
            f"{bug} The run's log has the {type(error).__name__} at {where}.",
        )


@dataclass(frozen=True)
class FailedCheck:
    asset: str
    name: str
    kind: Kind
    description: str
    advice: str
    of_study: bool = False

    @property
    def blocking(self) -> bool:
        return self.kind is Kind.BLOCKING


@dataclass
class Outcome:
    materialized: list[str] = field(default_factory=list)
    release: str | None = None
    release_outcome: str = ""
    release_warnings: int = 0  # of all its assets, whether or not this run made them
    checks: int = 0
    failed_checks: list[FailedCheck] = field(default_factory=list)  # the most serious kind first
    notices: list[str] = field(default_factory=list)
    errors: list[Fault] = field(default_factory=list)

    @property
    def warnings(self) -> list[FailedCheck]:
        return [check for check in self.failed_checks if not (check.blocking or check.of_study)]

    @property
    def tally(self) -> str:
        """The checks that passed, and those that did not, counted as the report counts them."""
        findings = sum(check.of_study for check in self.failed_checks)
        parts = [f"{self.checks - len(self.failed_checks)} of {self.checks} passed"]
        if not self.errors:
            parts.append(counted(len(self.warnings), "warning"))
        if findings:
            parts.append(f"{counted(findings, 'finding')} of the studies did not recur")
        return ", ".join(parts)
