"""Earlier releases, as far as assets compare themselves with them."""

from collections.abc import Iterator
from functools import lru_cache

from pydantic import BaseModel

from vepcal_assets.assets.joint import Joint
from vepcal_assets.sources.raw import Manifest
from vepcal_assets.storage.releases import RESULT, Release, newest_first
from vepcal_assets.storage.store import Json, Store, file_signature


class Origin(BaseModel):
    simulated: bool
    assembly: str | None
    input_checksums: dict[str, str]
    upstream_versions: dict[str, str]
    settings: Json


class Cohort(BaseModel):
    pathogenic: int
    benign: int
    told_apart_by: str


class Description(BaseModel):
    key: str
    damaging: str
    column: str | None


class Evidence(BaseModel):
    thresholds: dict[int, float | None]
    prior: float


class PastPredictor(BaseModel):
    predictor: Description
    coverage: dict[str, float | None]
    evidence: Evidence
    joint: Joint | None = None


class Past(BaseModel):
    """A few keys of result.json. The whole model is made of the assets' own, so they cannot import it."""

    release: Origin
    cohort: Cohort
    predictors: dict[str, PastPredictor]


@lru_cache(maxsize=64)  # every step of a run asks again
def _read(release: Release, _signature: tuple[int, ...]) -> Past:
    return release.result(Past)


def past_releases(store: Store) -> Iterator[tuple[Release, Past]]:
    """The current release first. Each is read only when it is reached."""
    for release in newest_first(store):
        yield release, _read(release, file_signature(release.file(RESULT)))


def previous_release(store: Store, manifest: Manifest, told_apart_by: str) -> tuple[Release, Past] | None:
    """The last release that was made from other records, and whose variants can be matched with these.

    Releases of the same records are passed over, so the answer stays the same once this one is published.
    """
    for release, past in past_releases(store) if told_apart_by != "row" else ():
        then = past.release
        same_keys = (then.assembly, past.cohort.told_apart_by) == (manifest.assembly, told_apart_by)
        same_records = manifest.checksums.items() <= then.input_checksums.items()
        if same_keys and then.simulated == manifest.simulated and not same_records:
            return release, past
    return None
