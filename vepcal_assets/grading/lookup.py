"""Scores for a file that has alleles and lacks them, from the indexes that `vepcal run` built."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings, load_settings, settings_path
from vepcal_assets.errors import VepcalError
from vepcal_assets.grading.lookup_assembly import assembly_of_header
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds.scales import Scale

if TYPE_CHECKING:
    from vepcal_assets.grading.lookup_finder import Finder
    from vepcal_assets.sources.scores import ScoreIndex

__all__ = ["Lookup", "assembly_of_header", "open_lookup"]

# On the wrong assembly, three in four disagree. On the right one, only a slip of the hand does.
MOST_DISAGREEING = 0.1


@dataclass
class Lookup:
    labels: dict[str, str] = field(default_factory=dict)  # scale -> its score file
    notes: list[str] = field(default_factory=list)
    finder: Finder | None = None

    def finish(self) -> None:
        """Refuses a file whose reference bases show that it is not on the indexes' assembly."""
        if not self.finder or not self.finder.disagreeing:
            return
        finder = self.finder
        fault = (
            f"{finder.disagreeing:,} of the {finder.compared:,} substitutions at scored positions have "
            f"another reference base than {finder.reader.assembly} has there "
            f"(first: {finder.first_disagreeing!r})."
        )
        if finder.disagreeing > max(1, MOST_DISAGREEING * finder.compared):
            raise VepcalError(
                f"{fault} The file may be on another assembly, count positions from 0, or give alleles "
                "on the gene's strand. Check it, and --assembly."
            )
        self.notes.append(f"{fault} They got no points.")


def open_lookup(
    scales: Sequence[Scale],
    config: Path | None,
    assembly: Callable[[], Assembly | None],
    *,
    required: Collection[str],
    release: str | None,
    unasked: Sequence[Scale] = (),
) -> Lookup | None:
    """Looks up those of `scales` for which the settings give a score file; None if no file has a say.

    What stands in the way of a scale in `required` is an error. For another scale it is a note, so that a
    file with scores of its own is graded whatever the state of the data folder. The variants of `release`
    name the genes of scores that have none. The `unasked` would be looked up by default, so their files
    still say what each variant is.
    """
    if not (scales or unasked) or (config is None and not settings_path().exists()):
        return None
    try:
        settings = load_settings(config)
    except VepcalError as error:
        if any(scale.name in required for scale in scales):
            raise
        return Lookup(notes=[f"No scores were looked up. {error}"]) if scales else None
    indexed = {predictor.key: predictor for predictor in settings.panel if predictor.indexed}
    wanted = {scale.name: indexed[scale.key] for scale in scales if scale.key in indexed}
    consulted = {indexed[scale.key].name for scale in (*scales, *unasked) if scale.key in indexed}
    return _open(wanted, consulted, settings, cache(assembly), required, release) if consulted else None


def _open(
    wanted: dict[str, Predictor],
    consulted: set[str],
    settings: Settings,
    assembly: Callable[[], Assembly | None],
    required: Collection[str],
    release: str | None,
) -> Lookup:
    from vepcal_assets.grading.lookup_finder import Finder
    from vepcal_assets.grading.lookup_genes import ReleaseGenes
    from vepcal_assets.sources.scores.entries import IndexReader

    usable: dict[str, ScoreIndex] = {}
    faults: dict[str, VepcalError] = {}
    # Those that are not graded still tell an allele's effect, protein change and gene.
    for predictor in (predictor for predictor in settings.panel if predictor.indexed):
        try:
            usable[predictor.name] = _usable_index(predictor, settings, assembly)
        except VepcalError as error:
            faults[predictor.name] = error
    if not any(index.gives_changes for index in usable.values()):
        for name in [name for name, index in usable.items() if index.keyed_by == "protein"]:
            faults[name] = next(iter(faults.values()), None) or VepcalError(
                f"{usable[name].label} is keyed by protein change, and no other score file gives each "
                'allele\'s. Add [predictors.alphamissense] to the settings, and run "vepcal run".'
            )
    lookup, served = Lookup(), {}
    for name, predictor in wanted.items():
        if predictor.name not in faults:
            served[name], lookup.labels[name] = (
                (predictor, usable[predictor.name]),
                usable[predictor.name].label,
            )
        elif name in required:
            raise faults[predictor.name]
        else:
            lookup.notes.append(f"{predictor.title} scores were not looked up. {faults[predictor.name]}")
    if consulted - faults.keys() and (on := assembly()):
        store = Store(settings.data_dir)
        lookup.finder = Finder(
            IndexReader(served, usable.values(), on, store), ReleaseGenes(store, release) if release else None
        )
    return lookup


def _usable_index(
    predictor: Predictor, settings: Settings, assembly: Callable[[], Assembly | None]
) -> ScoreIndex:
    from vepcal_assets.sources.scores import cached_index

    index = cached_index(predictor, settings, Store(settings.data_dir))
    if index is None:
        raise VepcalError(
            f"{predictor.title} has no score index in {settings.data_dir}, or its score file or vepcal "
            f'changed after the index was built. Run "vepcal run --select {predictor.name}/score_index".'
        )
    if not (on := assembly()):
        raise VepcalError(
            "Nothing says which assembly the variants are on, so their scores cannot be looked up. "
            "Add --assembly GRCh38 or --assembly GRCh37."
        )
    source = settings.source
    of_source = source.assembly or ("GRCh38" if source.kind == "clinvar" and source.is_live else None)
    assemblies = index.assemblies or ((of_source,) if of_source else ())
    if index.keyed_by == "allele" and not assemblies:
        raise VepcalError(
            f'Nothing says which assembly {index.label} is on. Give assembly = "GRCh38" or "GRCh37" under '
            f"[predictors.{predictor.name}]."
        )
    if index.keyed_by == "allele" and on not in assemblies:
        raise VepcalError(
            f"The assemblies disagree: the variants are on {on}, and {index.label} ({predictor.title}) is "
            f"on {assemblies[0]}. vepcal does not lift over. Use settings with score files on {on}, or "
            "choose other predictors with --predictor."
        )
    return index
