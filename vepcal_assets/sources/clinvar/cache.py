"""Where downloads of ClinVar are kept, and for how long."""

import datetime
import shutil
from collections.abc import Collection
from pathlib import Path

from vepcal_assets.config.addresses import query_digest
from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY
from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.clinvar import ncbi
from vepcal_assets.storage.store import Store


def _downloads(source: Source, store: Store) -> Path:
    """Mirrors share a folder, as a dated file is the same on all. A query may choose other files."""
    assembly, query = source.assembly or DEFAULT_ASSEMBLY, query_digest(source.url or "")
    return store.cache / "clinvar" / (f"{assembly}-{query}" if query else assembly)


def path_of(release: ncbi.Release, source: Source, store: Store) -> Path:
    return _downloads(source, store) / str(release.date) / release.name


def copies_of(release: ncbi.Release, store: Store) -> list[Path]:
    """The downloads of a release, from any address."""
    return list(store.cache.glob(f"clinvar/{release.assembly}*/{release.date}/{release.name}"))


def newest(source: Source, store: Store) -> ncbi.Release | None:
    names = " ".join(path.name for path in _downloads(source, store).glob("*/*"))
    return max(ncbi.releases_in(names, source), default=None)


def prune(settings: Settings, store: Store, *, names_in_use: Collection[str], conversion: Path) -> None:
    """Deletes old downloads and conversions, but for those in use and those that the settings name."""
    home, keep = store.cache / "clinvar", settings.history.keep_clinvar
    earlier = settings.holdout.earlier
    named_dates = [day for day in (settings.source.release, earlier) if isinstance(day, datetime.date)]
    named_files = [*settings.source.path, *(earlier if isinstance(earlier, tuple) else ())]

    downloads = list(home.glob("GRCh*/????-??-??/clinvar_*.vcf.gz"))
    dates = sorted({path.parent.name for path in downloads})
    kept_dates = {*dates[-keep:], *map(str, named_dates)}
    kept_folders = {path.resolve().parent for path in named_files}
    for path in downloads:
        is_kept = path.parent.name in kept_dates or path.parent.resolve() in kept_folders
        if not is_kept and path.name not in names_in_use:
            shutil.rmtree(path.parent, ignore_errors=True)

    # A conversion is made again in seconds, so none is kept for being named.
    for path in sorted(home.glob("*.parquet"), key=lambda path: path.stat().st_mtime_ns)[:-keep]:
        if path != conversion:
            path.unlink(missing_ok=True)
            path.with_suffix(".json").unlink(missing_ok=True)
