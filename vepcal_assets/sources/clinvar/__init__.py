"""ClinVar as NCBI publishes it: a dated VCF, downloaded or local, or a local variant_summary."""

from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.clinvar.conversion import convert
from vepcal_assets.sources.raw import Snapshot
from vepcal_assets.storage.store import Store


def load(settings: Settings, store: Store, *, cache_if_down: bool) -> Snapshot:
    return load_release(settings.source, store, cache_if_down=cache_if_down)


def probe(source: Source) -> str:
    from vepcal_assets.sources.clinvar import fetching

    return fetching.probe(source)


def load_release(source: Source, store: Store, *, cache_if_down: bool) -> Snapshot:
    """The records of the source's local files, of its dated release, or of the latest."""
    if source.path:
        return convert(source.path, source.assembly, store)
    from vepcal_assets.sources.clinvar import fetching  # requests is slow to import

    return fetching.fetch_release(source, store, cache_if_down=cache_if_down)
