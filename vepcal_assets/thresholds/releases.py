"""What grading reads from a release besides its thresholds: its doubts about published ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from vepcal_assets.checks.standing import CONTRADICTED, read_standings
from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import VepcalError
from vepcal_assets.stats.points import EVIDENCE
from vepcal_assets.storage.releases import LATEST, find_release, latest_pointer
from vepcal_assets.storage.store import Json, Store
from vepcal_assets.thresholds.rules import Cuts

if TYPE_CHECKING:
    from vepcal_assets.thresholds.scales import Scale


class _Provenance(BaseModel):
    id: str
    simulated: bool


class _Result(BaseModel):
    """The whole model of result.json is slow to import."""

    release: _Provenance
    predictors: Json


def tests_of_band(scale: Scale, points: int, config: Path | None, *, by_gene: bool) -> str | None:
    """What a release's tests say of a band: those of the release that set it, or else of the current one."""
    kind = scale.provenance["kind"]
    if kind == "file" or (not config and not settings_path().exists()):
        return None
    try:
        store = Store(load_settings(config).data_dir)
        if kind != "release" and not latest_pointer(store):
            return None
        result = find_release(store, scale.provenance.get("id", LATEST)).result(_Result)
    except (VepcalError, OSError) as fault:
        return f"Your release could not be read. {fault}"
    whose = "published" if kind != "release" else "this release, by gene" if by_gene else "this release"
    for name, found in () if result.release.simulated else result.predictors.items():
        bands = read_standings(dict(result), name, whose)
        if found["predictor"]["key"] == scale.key and points in bands:
            pooled = ", over all genes" if by_gene else ""
            return f"Release {result.release.id}{pooled}: {bands[points].because}"
    return None


def doubts(config: Path | None, published: Mapping[str, Cuts]) -> dict[str, str]:
    """For each predictor whose published thresholds the current release contradicts, a note that says so.

    Published thresholds need no settings and no release, so a fault in either is only noted.
    """
    if not config and not settings_path().exists():
        return {}
    try:
        store = Store(load_settings(config).data_dir)
        if not latest_pointer(store):
            return {}
        result = find_release(store).result(_Result)
    except (VepcalError, OSError) as fault:
        return dict.fromkeys(
            published, f"The thresholds were not compared with your current release. {fault}"
        )
    notes = {}
    for name, found in () if result.release.simulated else result.predictors.items():
        key = found["predictor"]["key"]
        judged = (found["evidence"]["published"] or {}).get("thresholds", {})
        contradicted = [
            band
            for points, band in read_standings(dict(result), name, "published").items()
            if band.standing == CONTRADICTED and published.get(key, {}).get(points) == judged[f"{points:+}"]
        ]
        if contradicted:
            levels = "; ".join(
                f"{EVIDENCE[band.points]}, on {band.tested_on} ({band.variants:,} in the band)"
                for band in contradicted
            )
            notes[key] = (
                f"Your current release, {result.release.id}, contradicts {key}'s published {levels}. "
                "Its report says which thresholds stand best."
            )
    return notes
