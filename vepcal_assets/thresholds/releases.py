"""What grading reads from a release besides its thresholds: its doubts about published ones."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import VepcalError
from vepcal_assets.stats.points import EVIDENCE
from vepcal_assets.storage.releases import find_release, latest_pointer
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.rules import Cuts


# The few fields of result.json that judge published thresholds. Its whole model is slow to import.
class _Band(BaseModel):
    points: int
    threshold: float
    verdict: str
    edge_verdict: str | None = None


class _Published(BaseModel):
    bands: list[_Band]


class _Evidence(BaseModel):
    published: _Published | None


class _Description(BaseModel):
    key: str


class _Predictor(BaseModel):
    predictor: _Description
    evidence: _Evidence


class _Provenance(BaseModel):
    id: str
    simulated: bool


class _Result(BaseModel):
    release: _Provenance
    predictors: dict[str, _Predictor]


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
    for found in () if result.release.simulated else result.predictors.values():
        key, judged = found.predictor.key, found.evidence.published
        contradicted = [
            EVIDENCE[band.points]
            for band in (judged.bands if judged else ())
            if "contradicted" in (band.verdict, band.edge_verdict)
            and published.get(key, {}).get(band.points) == band.threshold
        ]
        if contradicted:
            notes[key] = (
                f"Your current release, {result.release.id}, contradicts {key}'s published "
                f"{' and '.join(contradicted)}: its variants show less evidence. See its report, or "
                "use --thresholds latest."
            )
    return notes
