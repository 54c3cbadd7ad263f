"""A release of ClinVar from NCBI or a mirror, or from the cache of their downloads."""

from dataclasses import replace
from pathlib import Path

from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY
from vepcal_assets.config.sections import Source
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http
from vepcal_assets.sources.clinvar import cache, ncbi
from vepcal_assets.sources.clinvar.conversion import convert
from vepcal_assets.sources.download import download_once, md5_of
from vepcal_assets.sources.raw import Snapshot
from vepcal_assets.storage.store import Store


def probe(source: Source) -> str:
    if named := _named(source):
        return named.upstream(None)
    release = ncbi.latest(source, brief=True)
    return release.upstream(ncbi.offer(release, source, brief=True).md5)


def fetch_release(source: Source, store: Store, *, cache_if_down: bool) -> Snapshot:
    """The records of the source's dated release, or of the latest."""
    by_hand = (
        f"You can also fetch a clinvar_YYYYMMDD.vcf.gz from {ncbi.DEFAULT_URL} by hand, and name it with "
        'path = "..." under [source], or for an earlier release with earlier = "..." under [holdout].'
    )
    try:
        with http.remedy(None if source.url else by_hand):
            return _downloaded(source, store)
    except ServiceError as error:
        cached = cache.newest(source, store)
        # A release that was asked for by date has no substitute.
        if not cache_if_down or source.release or not cached:
            raise
        notice = f"{error} Using ClinVar of {cached.date}, the newest download in the cache."
        md5 = md5_of(cache.path_of(cached, source, store))
        return replace(_converted(cached, md5, source, store), notice=notice)


def _downloaded(source: Source, store: Store) -> Snapshot:
    """The release as upstream has it now, which may have corrected it under the same name."""
    release = _named(source) or ncbi.latest(source)
    path = cache.path_of(release, source, store)
    # A date in the settings works offline, and after NCBI has dropped that release.
    can_do_without = bool(source.release) and path.exists()
    try:
        offered = ncbi.offer(release, source, brief=can_do_without)
    except VepcalError:
        if not can_do_without:
            raise
        return _converted(release, None, source, store)

    def fetch(draft: Path) -> None:
        ncbi.fetch(release, source, offered, draft, cache.copies_of(release, store))

    def check(draft: Path) -> None:
        convert([draft], release.assembly, store)  # a right checksum does not show that it has records

    download_once(path, store, fetch, check, is_outdated=lambda cached: md5_of(cached) != offered.md5)
    return _converted(release, None if source.release else offered.md5, source, store)


def _named(source: Source) -> ncbi.Release | None:
    return ncbi.Release(source.release, source.assembly or DEFAULT_ASSEMBLY) if source.release else None


def _converted(release: ncbi.Release, md5: str | None, source: Source, store: Store) -> Snapshot:
    snapshot = convert([cache.path_of(release, source, store)], release.assembly, store)
    manifest = snapshot.manifest.model_copy(update={"upstream": release.upstream(md5)})
    return replace(snapshot, manifest=manifest)
