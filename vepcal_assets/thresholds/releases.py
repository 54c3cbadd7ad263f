"""What grading reads from a release besides its result: each gene's thresholds, and its doubts."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel

from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import VepcalError
from vepcal_assets.stats.inputs import Direction
from vepcal_assets.stats.points import EVIDENCE, LEVELS
from vepcal_assets.stats.rounding import threshold_text
from vepcal_assets.storage.releases import Release, find_release, latest_pointer
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.rules import Cuts


@cache
def _rounded(cut: float, points: int, damaging: Direction) -> float:
    return float(threshold_text(cut, points, damaging))


def as_shown(cuts: Mapping[int, float | None], damaging: Direction) -> Cuts:
    """Grading applies the very numbers that the report and the export show."""
    return {points: _rounded(cut, points, damaging) for points, cut in cuts.items() if cut is not None}


def gene_cuts(release: Release, name: str, damaging: Direction) -> dict[str, Cuts]:
    """Each gene's thresholds for one predictor, by upper-case symbol."""
    types = {"gene": pa.string()} | {f"threshold_{points:+}": pa.float64() for points in LEVELS}
    table = pyarrow.csv.read_csv(
        release.file(f"tables/{name}_gene_thresholds.csv"),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    return {
        gene.removeprefix("'").upper(): as_shown(dict(zip(LEVELS, cuts, strict=True)), damaging)
        for gene, *cuts in zip(*table.to_pydict().values(), strict=True)
    }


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
