"""The transcript model of the settings: its files, downloaded once, and their conversion in the cache."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from vepcal_assets.config.addresses import identity, without_secrets
from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY, Assembly, one_assembly
from vepcal_assets.config.sections import Transcripts
from vepcal_assets.config.settings import Settings
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.store import Store, fingerprint
from vepcal_assets.transcripts import stored
from vepcal_assets.transcripts.model import Model

IN_RELEASE = "transcripts.parquet"
_FORMAT = 1  # raise it when a GTF would be converted differently
_MANE = "https://ftp.ncbi.nlm.nih.gov/refseq/MANE/MANE_human/release_1.5/MANE.GRCh38.v1.5"
SUMMARY_URL = f"{_MANE}.summary.txt.gz"
GTF_URLS: dict[Assembly, str] = {
    "GRCh38": f"{_MANE}.refseq_genomic.gtf.gz",
    "GRCh37": "https://ftp.ncbi.nlm.nih.gov/genomes/all/annotation_releases/9606/GCF_000001405.25-RS_2024_09/"
    "GCF_000001405.25_GRCh37.p13_genomic.gtf.gz",
}


class Converted(NamedTuple):
    path: Path
    checksums: dict[str, str]  # of the files that it was made from


def is_on(settings: Settings) -> bool:
    """Whether the settings name a model, or already download from a publisher's own address.

    Settings with only local files and mirrors may be meant for a machine without the internet.
    """
    source, holdout = settings.source, settings.holdout
    if settings.transcripts.file or settings.transcripts.url:
        return True
    has_mirror = holdout.url or (source.kind == "clinvar" and source.url)
    downloads = [
        source.is_live and not source.url,
        holdout.earlier and not isinstance(holdout.earlier, tuple) and not has_mirror,
        *(predictor.indexed and not predictor.files and not predictor.url for predictor in settings.panel),
    ]
    return source.kind != "demo" and any(downloads)


def model_for(settings: Settings | None, release: Release | None = None) -> Model | None:
    """The model to grade with: the release's own, or else that of the settings. Nothing is downloaded."""
    if release and IN_RELEASE in (release.checksums or ()):
        return Model.load(release.file(IN_RELEASE))
    if settings is None or not is_on(settings):
        return None
    own, store = settings.transcripts, Store(settings.data_dir)
    stated = settings.source.assembly
    for assembly in [stated] if stated else GTF_URLS:
        gtf_url, summary_url = _addresses(own, assembly)
        gtf = own.file or _download_path(gtf_url, store)
        summary = _download_path(summary_url, store) if summary_url else own.summary
        if own.file or gtf.exists():
            return Model.load(_convert(gtf, summary, stated, store))
    return None


def prepare(own: Transcripts, assembly: Assembly | None, store: Store) -> Converted:
    """The stored model, downloaded and converted unless it is cached. It must be on `assembly`, if given."""
    gtf_url, summary_url = _addresses(own, assembly or DEFAULT_ASSEMBLY)
    summary = own.summary
    if summary_url:
        from vepcal_assets.transcripts.build import read_summary  # which imports pandas

        summary = _downloaded(summary_url, "summary", store, read_summary)
    gtf = own.file or _downloaded(
        gtf_url, "file", store, lambda draft: _convert(draft, summary, assembly, store)
    )
    return Converted(
        _convert(gtf, summary, assembly, store), store.checksums([gtf, *filter(None, [summary])])
    )


def _addresses(own: Transcripts, assembly: Assembly) -> tuple[str, str | None]:
    """The GTF's address, and the summary's if that is to be downloaded too."""
    return own.url or GTF_URLS[assembly], None if own.file or own.url or own.summary else SUMMARY_URL


def _download_path(url: str, store: Store) -> Path:
    name = Path(urlsplit(url).path).name.strip(".") or "transcripts.gtf"
    return store.cache / "downloads" / fingerprint(identity(url), name) / name


def _downloaded(url: str, setting: str, store: Store, check: Callable[[Path], object]) -> Path:
    # Grading only looks for the file, and requests is slow to import.
    from vepcal_assets.sources import http
    from vepcal_assets.sources.download import download, download_once

    path = _download_path(url, store)
    by_hand = (
        f'You can also fetch {url} by hand, and name it with {setting} = "{path.name}" under [transcripts].'
    )

    def fetch(draft: Path) -> None:
        print(f"Downloading transcripts from {without_secrets(url)}.", file=sys.stderr, flush=True)
        with http.remedy(by_hand if url in (SUMMARY_URL, *GTF_URLS.values()) else None):
            download(url, draft, md5=None)  # NCBI publishes none for MANE; gzip has a checksum of its own

    return download_once(path, store, fetch, check)


def _convert(gtf: Path, summary: Path | None, assembly: Assembly | None, store: Store) -> Path:
    name = fingerprint(_FORMAT, gtf.name, store.checksum(gtf), summary and store.checksum(summary))
    path = store.cache / "transcripts" / f"{name}.parquet"
    if not path.exists():
        from vepcal_assets.transcripts.build import build  # which imports pandas

        content = build(gtf, summary)
        with store.atomically(path) as draft:
            stored.write(content, draft)
    one_assembly({"the source": assembly, f"{gtf.name} under [transcripts]": stored.read(path).assembly})
    return path
