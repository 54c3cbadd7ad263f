"""One grading of one file: what was asked for, and what has been found so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.grading.changes import Changes
from vepcal_assets.grading.columns import Request
from vepcal_assets.grading.scores import Judgement
from vepcal_assets.grading.summary import Summary


class StartAgain(Exception):
    """A later block showed that an earlier one was read in the wrong way."""


@dataclass(frozen=True)
class Hindsight:
    """What a reading of a whole file, or sheet, has shown."""

    survey: Survey
    scores: Mapping[str, Judgement] | None  # None if other columns turned out to be the right ones


@dataclass(frozen=True)
class Job:
    request: Request
    config: Path | None
    release: str  # whose variants name the genes of scores that are looked up
    assembly: Assembly | None
    assume_missense: bool
    changes: Changes
    summary: Summary = field(default_factory=Summary)
    hindsight: dict[str, Hindsight] = field(default_factory=dict)  # by file or sheet

    def again(self) -> Job:
        return replace(self, changes=Changes(self.changes.listed), summary=Summary())
