"""vepcal measures how far missense predictors can be trusted against ClinVar."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
__all__ = ["__version__", "evaluate", "open_release"]

_MODULES = {"evaluate": "running", "open_release": "opening"}

if TYPE_CHECKING:
    from vepcal_assets.api.opening import open_release
    from vepcal_assets.api.running import evaluate
else:

    def __getattr__(name):
        """Imports each function when it is asked for, so that the command starts without pandas."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.api.{_MODULES[name]}"), name)
