"""One grading of one file: what was asked for, and what has been found so far."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vepcal_assets.annotation.survey import Survey
from vepcal_assets.cohort.placement import Placer
from vepcal_assets.config.assemblies import ASSEMBLIES, Assembly
from vepcal_assets.errors import SettingsError
from vepcal_assets.grading.changes import Changes
from vepcal_assets.grading.codons import Allele
from vepcal_assets.grading.columns import Request
from vepcal_assets.grading.scores import Judgement
from vepcal_assets.grading.summary import Summary
from vepcal_assets.storage.releases import LATEST
from vepcal_assets.thresholds.genes import by_current_symbols, load_model, without_a_model
from vepcal_assets.thresholds.scales import load_scales, release_named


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
    placer: Placer | None
    summary: Summary = field(default_factory=Summary)
    hindsight: dict[str, Hindsight] = field(default_factory=dict)  # by file or sheet
    in_cis: defaultdict[str, set[Allele]] = field(default_factory=lambda: defaultdict(set))  # likewise

    @classmethod
    def of(
        cls,
        *,
        thresholds: str | os.PathLike[str],
        config: Path | None,
        columns: Mapping[str, str],
        predictors: Collection[str],
        by_gene: bool,
        assembly: str | None,
        assume_missense: bool,
        list_changes: bool = False,
    ) -> Job:
        """From the options that `vepcal grade` and `vepcal explain` share."""
        if assembly and assembly.lower() not in ASSEMBLIES:
            raise SettingsError(f"--assembly should be GRCh37 or GRCh38, not {assembly!r}.")
        scales, model = load_scales(thresholds, config, by_gene), load_model(thresholds, config)
        if model:
            scales = [
                by_current_symbols(scale, model.genes) if scale.needs_genes else scale for scale in scales
            ]
        else:
            scales = [*map(without_a_model, scales)]
        return cls(
            Request.of(scales, columns, predictors),
            config,
            release_named(thresholds) or LATEST,
            ASSEMBLIES[assembly.lower()] if assembly else None,
            assume_missense,
            Changes(listed=list_changes),
            Placer(model) if model else None,
        )

    def again(self) -> Job:
        return replace(self, changes=Changes(self.changes.listed), summary=Summary())
