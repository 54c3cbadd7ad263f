"""The part of the settings that one asset declares. Its builder sees nothing else."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from vepcal_assets.config.addresses import identity
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings

Section = TypeVar("Section", bound=BaseModel)


def declare(
    settings: Settings, *keys: str, panel: Sequence[Predictor] = (), fields: Collection[str] = ()
) -> Settings:
    """A copy with only these keys, such as "evidence.prior", and these fields of these predictors.

    Reading anything else from it raises AttributeError, so a fingerprint cannot miss a setting.
    """
    declared = _only(settings, keys)
    vars(declared)["panel"] = tuple(_only(predictor, ["name", *sorted(fields)]) for predictor in panel)
    return declared


def _only[Section: BaseModel](section: Section, keys: Collection[str]) -> Section:
    kept = {}
    for name in dict.fromkeys(key.partition(".")[0] for key in keys):
        inner = [key.partition(".")[2] for key in keys if key.startswith(f"{name}.")]
        kept[name] = vars(section)[name] if name in keys else _only(vars(section)[name], inner)
    copy = section.model_copy()
    vars(copy).clear()
    vars(copy).update(kept)
    return copy


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, BaseModel):
        for name, inner in vars(value).items():
            if name == "panel":
                for predictor in inner:
                    yield from _leaves(predictor, f"predictors.{predictor.name}")
            elif not type(value).model_fields[name].exclude:  # such as workers, which changes no result
                yield from _leaves(inner, f"{key}.{name}".lstrip("."))
    elif key == "truth":
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name}")
    else:
        yield key, value


def _shown(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_shown(member) for member in value]
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Path):
        return value.name
    return value.isoformat() if hasattr(value, "isoformat") else value


def declared_values(declared: Settings) -> dict[str, Any]:
    """Each declared value by its dotted key, with no folder and no password."""
    return {
        key: identity(value) if key.endswith(".url") and value else _shown(value)
        for key, value in _leaves(declared)
    }


def declared_files(declared: Settings) -> tuple[Path, ...]:
    values = (value if isinstance(value, tuple) else (value,) for _, value in _leaves(declared))
    return tuple(dict.fromkeys(member for value in values for member in value if isinstance(member, Path)))
