"""What grading reads from a release besides its thresholds: its doubts about published ones."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from vepcal_assets.checks.standing import CONTRADICTED, read_standings
from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import VepcalError
from vepcal_assets.stats.points import EVIDENCE
from vepcal_assets.storage.releases import find_release, latest_pointer
from vepcal_assets.storage.store import Json, Store
from vepcal_assets.thresholds.rules import Cuts


class _Provenance(BaseModel):
    id: str
    simulated: bool


class _Result(BaseModel):
    """The whole model of result.json is slow to import."""

    release: _Provenance
    predictors: Json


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
