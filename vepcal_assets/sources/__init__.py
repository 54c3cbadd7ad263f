"""One module per source. Each yields the raw columns of `raw.py`."""

from importlib import import_module
from typing import Protocol, cast

from vepcal_assets.config.sections import Source
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.raw import Snapshot
from vepcal_assets.storage.store import Store


class Loader(Protocol):
    def load(self, settings: Settings, store: Store, *, cache_if_down: bool) -> Snapshot:
        """The records. With `cache_if_down`, a live source falls back on its cache, with a notice."""

    def probe(self, source: Source) -> str:
        """Live sources only: names upstream's current release, from its metadata alone."""


def loader(kind: str) -> Loader:
    """The module named after the kind, imported only when it is needed."""
    return cast(Loader, import_module(f"{__name__}.{kind}"))
