"""The two score files that their publishers offer for download."""

import sys
from collections.abc import Callable
from pathlib import Path

from vepcal_assets.config.addresses import identity, without_secrets
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import ServiceError
from vepcal_assets.storage.store import Store, fingerprint

_ALPHAMISSENSE = "https://storage.googleapis.com/dm_alphamissense"
_REVEL = (
    "https://zenodo.org/records/7072866/files/revel-v1.3_all_chromosomes.zip",
    "3ea2bc33e6b5455fc7e9899da863b5fe",
)
# The address and the MD5.
PUBLISHED: dict[tuple[str, Assembly], tuple[str, str]] = {
    ("alphamissense", "GRCh38"): (
        f"{_ALPHAMISSENSE}/AlphaMissense_hg38.tsv.gz",
        "9fd167735f16a1b87da6eb3e4c25fcb5",
    ),
    ("alphamissense", "GRCh37"): (
        f"{_ALPHAMISSENSE}/AlphaMissense_hg19.tsv.gz",
        "3f14fba08c60b09a90a2ae14b7802e4c",
    ),
    ("revel", "GRCh38"): _REVEL,
    ("revel", "GRCh37"): _REVEL,
}
# Where else the same file is, for when a default address fails. Zenodo often refuses scripts.
SECOND_ADDRESSES = {_REVEL[0]: "https://rothsj06.dmz.hpc.mssm.edu/revel-v1.3_all_chromosomes.zip"}


def download_path(predictor: Predictor, assembly: Assembly, store: Store) -> Path:
    """Where the publisher's file is kept, once it is downloaded."""
    default_url = PUBLISHED[predictor.key, assembly][0]
    name = default_url.rpartition("/")[2]
    return store.cache / "downloads" / fingerprint(identity(predictor.url or default_url), name) / name


def published_file(
    predictor: Predictor, assembly: Assembly, store: Store, check: Callable[[Path], object]
) -> Path:
    """The publisher's file, downloaded unless it is cached. `check` raises if a download is unusable."""
    # Grading only looks for the file, and requests is slow to import.
    from vepcal_assets.sources import http
    from vepcal_assets.sources.download import download, download_once

    default_url, md5 = PUBLISHED[predictor.key, assembly]
    path = download_path(predictor, assembly, store)
    url = predictor.url or default_url
    by_hand = (
        f"You can also fetch {default_url} by hand (its MD5 is {md5}), and name it with "
        f'file = "{path.name}" under [predictors.{predictor.name}].'
    )

    def fetch_from(address: str, draft: Path) -> None:
        print(
            f"Downloading {predictor.title} from {without_secrets(address)}. Terms of use: {predictor.terms}",
            file=sys.stderr,
            flush=True,
        )
        download(address, draft, md5=md5 if url == default_url else None)

    def fetch(draft: Path) -> None:
        if url != default_url:
            return fetch_from(url, draft)
        faults = []
        for address in filter(None, [url, SECOND_ADDRESSES.get(url)]):
            try:
                return fetch_from(address, draft)
            except (ServiceError, http.RefusedError) as error:
                faults.append(http.cause_of(error))
        raise ServiceError(" ".join([*faults, by_hand]))

    return download_once(path, store, fetch, check)
