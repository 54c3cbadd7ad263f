"""ClinVar with dbNSFP's scores, from MyVariant.info."""

from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import ServiceError
from vepcal_assets.sources import http
from vepcal_assets.sources.myvariant.cache import Cache
from vepcal_assets.sources.myvariant.service import Service, upstream_name
from vepcal_assets.sources.raw import Snapshot
from vepcal_assets.storage.store import Store


def probe(source: Source) -> str:
    service = Service(source)

    def ask() -> str:
        return upstream_name(service.build(patient=False), service.count(patient=False).total)

    return http.within(http.PROBE_TIME, service.address, ask)


def load(settings: Settings, store: Store, *, cache_if_down: bool = False) -> Snapshot:
    service = Service(settings.source)
    cache = Cache(store, service)
    with cache.lock():
        fallback = cache.latest() if cache_if_down else None
        try:
            return cache.snapshot(cache.refresh(patient=fallback is None))
        except ServiceError as error:
            if fallback is None or not fallback.exists():  # a copy found to be short is gone
                raise
            cached = cache.snapshot(fallback)
            notice = (
                f"MyVariant.info is down or unreliable, so this run uses the cached copy "
                f"({cached.manifest.upstream}). {error}"
            )
            return Snapshot(cached.records, cached.manifest, notice)
