"""How an asset makes a check of an assertion.

An assertion's docstring is its claim and then, after a blank line, what a failure means and what to do.
Its parameters are filled by name from the asset. Those after `*` are bounds, given where it is listed.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pandas as pd

from vepcal_assets.config.predictors import CATALOGUE, Predictor
from vepcal_assets.config.sections import Checks


@dataclass(frozen=True)
class Verdict:
    passed: bool
    summary: str  # one plain sentence, which names what failed
    observed: str | float
    required: str
    offending: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def of_rows(cls, offending: pd.DataFrame, summary: str, *, allowed: float = 0) -> Verdict:
        """Passes with no more offending rows than are allowed."""
        return cls(len(offending) <= allowed, summary, len(offending), f"at most {allowed:g}", offending)

    @classmethod
    def not_assessed(cls, because: str, required: str) -> Verdict:
        return cls(False, f"This was not assessed, because {because}.", "not assessed", required)


class Kind(StrEnum):
    """What a failure is about, the most serious first."""

    BLOCKING = "Faults that stop the release"
    THRESHOLDS = "Evidence that does not hold"
    INPUT = "Doubts about the input"
    FINDING = "Findings that differ from what was expected"


Assertion = Callable[..., Verdict]


@dataclass(frozen=True)
class Check:
    assertion: Assertion
    kind: Kind
    bounds: Mapping[str, Any]
    of_study: bool = False  # a paper's finding, at the paper's bound. Its failure is news, and no warning

    def __post_init__(self) -> None:
        if set(self.bounds) != set(wanted := _bound_names(self.assertion)):
            raise TypeError(f"{self.name} takes the bounds {wanted}, not {list(self.bounds)}.")
        if not self.advice:
            raise TypeError(f"{self.name}'s docstring does not say what to do about a failure.")

    @property
    def name(self) -> str:
        return self.assertion.__name__

    @property
    def blocking(self) -> bool:
        return self.kind is Kind.BLOCKING

    @property
    def claim(self) -> str:
        return " ".join((self.assertion.__doc__ or "").partition("\n\n")[0].split())

    @property
    def advice(self) -> str:
        return " ".join((self.assertion.__doc__ or "").partition("\n\n")[2].split())

    @property
    def subjects(self) -> list[str]:
        return inspect.getfullargspec(self.assertion).args


def blocks(assertion: Assertion, **bounds: Any) -> Check:
    """A check whose failure stops the release."""
    return Check(assertion, Kind.BLOCKING, bounds)


def warns(kind: Kind, assertion: Assertion, **bounds: Any) -> Check:
    return Check(assertion, kind, bounds)


def findings(predictor: Predictor, kind: Kind, *assertions: Assertion) -> list[Check]:
    """Checks whose bounds are the predictor's own. Each applies only where its bounds are set."""
    papers_bounds = CATALOGUE[predictor.key].checks if predictor.key in CATALOGUE else {}
    checks = []
    for assertion in assertions:
        names = _bound_names(assertion)
        if unknown := set(names) - Checks.model_fields.keys():
            raise TypeError(f"{assertion.__name__} takes bounds that no setting gives: {sorted(unknown)}.")
        if all(name in predictor.checks for name in names):
            bounds = {name: predictor.checks[name] for name in names}
            of_study = bool(bounds) and bounds.items() <= papers_bounds.items()
            checks.append(Check(assertion, kind, bounds, of_study))
    return checks


def _bound_names(assertion: Assertion) -> list[str]:
    return inspect.getfullargspec(assertion).kwonlyargs


def listed(names: Iterable[str], most: int = 5) -> str:
    """Names to end a sentence with, or nothing.

    >>> listed("abc", 2), listed([])
    (': a, b and 1 more', '')
    """
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f": {', '.join(names[:most])}{more}" if names else ""


def counted(count: int, noun: str) -> str:
    """A count in words.

    >>> counted(0, "bin"), counted(1, "bin"), counted(1200, "bin")
    ('no bin', '1 bin', '1,200 bins')
    """
    return f"{count:,} {noun}{'s' if count > 1 else ''}" if count else f"no {noun}"
