"""Thresholds under their genes' current symbols, by which they are matched with a variant's gene."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from vepcal_assets.config.settings import load_settings, settings_path
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.sources.transcripts import model_for
from vepcal_assets.storage.releases import find_release
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.rules import Cuts, kinds_of_ids
from vepcal_assets.thresholds.scales import Scale, release_named
from vepcal_assets.transcripts.genes import Genes, Match
from vepcal_assets.transcripts.model import Model

_MOST_TO_NAME = 20


def load_model(thresholds: str | os.PathLike[str], config: Path | None) -> Model | None:
    """The transcript model of the release that gives the thresholds, or else that of the settings."""
    if config is None and not settings_path().exists():
        return None
    try:
        settings = load_settings(config)
    except (
        SettingsError
    ):  # published thresholds do without settings, and the summary says what was not checked
        return None
    which = release_named(thresholds)
    return model_for(settings, find_release(Store(settings.data_dir), which) if which else None)


def by_current_symbols(scale: Scale, genes: Genes) -> Scale:
    """A current symbol wins over another name for its gene, and an ambiguous name matches nothing."""
    rules = scale.rules
    found = {name: genes.identify(name) for name in (*rules.own, *(rules.scope or ()))}
    current = {name: (gene.symbol or name).upper() for name, gene in found.items() if not gene.candidates}
    own: dict[str, Cuts] = {}
    for name in filter(current.__contains__, rules.own):
        if name != current[name] and current[name] in rules.own:
            continue
        if (
            own.setdefault(current[name], rules.own[name]) != rules.own[name]
            and scale.provenance["kind"] == "file"
        ):
            raise VepcalError(
                f"{scale.source}: {current[name]} has different thresholds under two of its names."
            )
    scope = (
        None if rules.scope is None else frozenset(current[name] for name in rules.scope if name in current)
    )
    limited = {current[name]: sides for name, sides in rules.limited.items() if name in current}

    notes = []
    if scale.provenance["kind"] == "file":
        unknown = [name for name, gene in found.items() if gene.match is Match.UNKNOWN]
        shared = [
            f"{name} ({' or '.join(gene.candidates)})" for name, gene in found.items() if gene.candidates
        ]
        renamed = [f"{name} as {gene.symbol}" for name, gene in found.items() if gene.match is Match.SYNONYM]
        notes += _note("The table of thresholds has genes that the transcript model does not know", unknown)
        notes += _note("The table of thresholds has ambiguous genes, whose rows were not used", shared)
        notes += _note("Former symbols in the table of thresholds were read", renamed)
    return replace(
        scale, rules=replace(rules, own=own, scope=scope, limited=limited), notes=(*scale.notes, *notes)
    )


def without_a_model(scale: Scale) -> Scale:
    """An id can then be matched only with an id of its own kind."""
    ids = [name for name in scale.rules.own if kinds_of_ids([name]) and scale.provenance["kind"] == "file"]
    notes = _note("Only a transcript model can match the ids in the table of thresholds with symbols", ids)
    return replace(
        scale, rules=replace(scale.rules, id_kinds=kinds_of_ids(ids)), notes=(*scale.notes, *notes)
    )


def _note(sentence: str, names: Collection[str]) -> list[str]:
    more = f" and {len(names) - _MOST_TO_NAME:,} more" if len(names) > _MOST_TO_NAME else ""
    return [f"{sentence}: {', '.join(sorted(names)[:_MOST_TO_NAME])}{more}."] if names else []
