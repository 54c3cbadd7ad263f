"""The thresholds to grade by: the published ones, a release's, or those in a lab's own table."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vepcal_assets.cohort.scope import VARIANT_COLUMNS, Scope, scope_of
from vepcal_assets.config.predictors import CATALOGUE, catalogue_key, plain_name
from vepcal_assets.config.settings import load_settings
from vepcal_assets.errors import SettingsError, VepcalError, did_you_mean
from vepcal_assets.sources.thresholds import read_thresholds
from vepcal_assets.stats.inputs import CLINGEN_PRIOR, Direction
from vepcal_assets.stats.joint import JointScale
from vepcal_assets.stats.rounding import decimals_needed
from vepcal_assets.storage.releases import Release, find_release
from vepcal_assets.storage.store import Store
from vepcal_assets.thresholds import releases
from vepcal_assets.thresholds.gene_cuts import gene_cuts
from vepcal_assets.thresholds.rules import NOT_BY_GENE, Cuts, Rules

if TYPE_CHECKING:
    from vepcal_assets.release.result import PredictorResult, Provenance

PUBLISHED = "published"
_MOST_GENES_TO_NAME = 5
_RELEASE_FACTS = {
    "id",
    "source",
    "assembly",
    "credit",
    "upstream_versions",
    "input_checksums",
    "vepcal_version",
}


@dataclass(frozen=True)
class Scale:
    """What turns one predictor's scores into points."""

    name: str
    key: str  # the catalogue's name for it; else the same as `name`
    headers: tuple[str, ...]  # that can mean only this score
    limits: tuple[float, float] | None
    rules: Rules
    source: str
    calibrated_on: str | None = None  # the column that a release read, where its settings named one
    decimals: int | None = None  # of the scores that set a release's thresholds
    notes: tuple[str, ...] = ()  # for the summary of a grading that uses this scale
    provenance: Mapping[str, Any] = field(default_factory=dict)  # where the thresholds came from, as JSON
    refusal: str | None = None  # the error for a user who asks for this predictor by name
    title: str | None = None  # from a release
    joint: JointScale | None = None  # makes this score from those of `members`
    members: tuple[Scale, ...] = ()

    @property
    def inputs(self) -> list[Scale]:
        """The predictors whose scores are read for this one: itself, unless it is a joint score."""
        return inputs_of(self.members) if self.joint else [self]

    @property
    def damaging(self) -> Direction:
        return self.rules.damaging

    @property
    def thresholds(self) -> Cuts:
        return self.rules.general

    @property
    def needs_genes(self) -> bool:
        """Whether a variant's gene bears on its points."""
        return self.rules.needs_genes

    @property
    def substitutions_only(self) -> bool:
        """Whether a score shows that the variant is missense. Unknown outside the catalogue."""
        return getattr(CATALOGUE.get(self.key), "substitutions_only", False)


def inputs_of(scales: Sequence[Scale]) -> list[Scale]:
    return list({one.name: one for scale in scales for one in scale.inputs}.values())


def named(given: str, scales: Sequence[Scale]) -> Scale:
    """The scale of a predictor that the user named, in any spelling."""
    for scale in scales:
        if plain_name(given) == plain_name(scale.name) or catalogue_key(given) == scale.key:
            if scale.refusal:
                raise VepcalError(scale.refusal)
            return scale
    names = [scale.name for scale in scales]
    # The nearest name to a known predictor is a different tool, such as mutpred2 to mutpred.
    hint = "" if catalogue_key(given) else did_you_mean(given, names)
    raise SettingsError(f"There are no thresholds for {given!r}, only for {', '.join(names)}.{hint}")


def thresholds_file(thresholds: str | os.PathLike[str]) -> Path | None:
    """The file that `--thresholds` names, unless it is "published", "latest" or a release's id."""
    if not isinstance(thresholds, str):
        return Path(thresholds)
    if re.fullmatch(rf"{PUBLISHED}|latest|\d{{4}}-\d\d-\d\d-[0-9a-f]+", thresholds, re.IGNORECASE):
        return None
    return Path(thresholds) if re.search(r"[./\\]", thresholds) or Path(thresholds).is_file() else None


def release_named(thresholds: str | os.PathLike[str]) -> str | None:
    """The release that `--thresholds` names, if it is one: "latest" or an id."""
    which = str(thresholds).lower()
    return None if thresholds_file(thresholds) or which == PUBLISHED else which


def load_scales(
    thresholds: str | os.PathLike[str], config: Path | None, by_gene: bool = False
) -> list[Scale]:
    """`thresholds` is "published", "latest", a release's id or a file."""
    if path := thresholds_file(thresholds):
        return _of_file(path, by_gene)
    if which := release_named(thresholds):
        return _of_release(find_release(Store(load_settings(config).data_dir), which), by_gene)
    if by_gene:
        raise SettingsError(
            "The published thresholds serve every gene alike. Use --by-gene with --thresholds latest."
        )
    return _published(config)


def published_scales() -> list[Scale]:
    """Each predictor's thresholds from the newest table that lists it."""
    newest = {key: entry.published[0] for key, entry in CATALOGUE.items() if entry.published}
    return [
        Scale(
            name=key,
            key=key,
            headers=CATALOGUE[key].headers,
            limits=CATALOGUE[key].limits,
            rules=Rules(CATALOGUE[key].damaging, table.thresholds),
            source=f"{table.source}, for {table.version}",
            provenance={"kind": PUBLISHED, "table": table.source, "tool_version": table.version},
        )
        for key, table in newest.items()
    ]


def _published(config: Path | None) -> list[Scale]:
    scales = published_scales()
    notes = releases.doubts(config, {scale.key: scale.thresholds for scale in scales})
    return [replace(scale, notes=(notes[scale.key],)) if scale.key in notes else scale for scale in scales]


def _of_file(path: Path, by_gene: bool) -> list[Scale]:
    if not path.is_file():
        raise SettingsError(
            f"{path} is not a file. Give --thresholds published, latest, a release's id or a table."
        )
    tables = read_thresholds(path)
    if by_gene and not any(own.by_gene for own in tables):
        raise SettingsError(f"{path} names no genes. Leave out --by-gene, or fill in its column of genes.")
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    name = re.sub(r"[^\w.+-]+", "_", path.name)  # it goes into cells and a VCF's header
    # A column that bears a joint score's name may be on any release's scale, so none is read for it.
    unusable = {
        own.name: f"{own.name} is a joint score of {own.combine}, which {name} cannot compute, so its "
        "thresholds there are not used. Give --thresholds the release's id."
        for own in tables
        if own.combine
    }
    if len(unusable) == len(tables):
        raise VepcalError("\n".join(unusable.values()))
    return [
        Scale(own.name, own.name, (), None, Rules(own.damaging, {}), name, refusal=unusable[own.name])
        if own.combine
        else Scale(
            name=own.name,
            key=own.name,
            headers=CATALOGUE[own.name].headers
            if own.name in CATALOGUE
            else (own.name, own.column or own.name),
            limits=own.limits,
            rules=Rules(own.damaging, own.general, own=own.by_gene),
            source=f"own thresholds in {name} (SHA-256 {checksum[:8]}), for {own.name}",
            calibrated_on=own.column,
            notes=tuple(unusable.values()),
            provenance={"kind": "file", "name": path.name, "sha256": checksum},
        )
        for own in tables
    ]


def _of_release(stored: Release, by_gene: bool) -> list[Scale]:
    from vepcal_assets.release.result import Result  # slow to import, and published thresholds do without

    result = stored.result(Result)
    if result.release.simulated:
        raise VepcalError(
            f"Release {stored.id} was made from simulated data, so its thresholds say nothing about real "
            "variants. Use --thresholds published, or a release made from real data."
        )
    variants = stored.variants([*VARIANT_COLUMNS, *result.predictors])
    scales: list[Scale] = []
    for name, found in result.predictors.items():
        scope = scope_of(variants[variants[name].notna()], result.release.settings["cohort"]["genes"])
        scale = _genome_wide(name, found, result.release, scope)
        scale = replace(scale, decimals=decimals_needed(variants[name].to_numpy()))
        if found.joint:  # a release lists its members before it
            members = tuple(
                one for member in found.joint.members for one in scales if one.name == member.name
            )
            scale = replace(scale, headers=(), joint=found.joint.scale, members=members)
        scales.append(_by_gene(scale, found, stored) if by_gene else scale)
    if all(scale.refusal for scale in scales):
        raise VepcalError("\n".join(dict.fromkeys(str(scale.refusal) for scale in scales)))
    return scales


def _genome_wide(name: str, found: PredictorResult, release: Provenance, scope: Scope) -> Scale:
    predictor, entry = found.predictor, CATALOGUE.get(found.predictor.key)
    cuts = found.shown()
    source = f"vepcal release {release.id}, for {predictor.title}"
    if scope.genes is not None:
        few = 0 < len(scope.genes) <= _MOST_GENES_TO_NAME
        source += f" in {' '.join(sorted(scope.genes)) if few else f'{len(scope.genes)} genes'} only"
    if (prior := release.settings["evidence"]["prior"]) != CLINGEN_PRIOR:
        source += f", at the prior {prior}"
    note = scope.note if cuts else f"Release {release.id} reached no level for {name}, so it gives no grades."
    return Scale(
        name=name,
        key=predictor.key,
        headers=entry.headers if entry else (name, predictor.column or name),
        limits=predictor.range or (entry.limits if entry else None),
        rules=Rules(predictor.damaging, cuts, scope.genes),
        source=source,
        calibrated_on=predictor.column,
        title=predictor.title,
        notes=(note,) if note else (),
        provenance={
            "kind": "release",
            **release.model_dump(mode="json", include=_RELEASE_FACTS),
            **found.evidence.model_dump(include={"prior", "replicates", "seed", "n_pathogenic", "n_benign"}),
        },
    )


def _by_gene(scale: Scale, found: PredictorResult, release: Release) -> Scale:
    genes = found.gene_thresholds
    if not genes or not genes.offered:
        lack = (
            f"offers no gene thresholds for {scale.name}. {genes.reason}"
            if genes
            else "has no gene thresholds."
        )
        instead = "Leave out --by-gene to use its genome-wide ones."
        if not scale.thresholds:
            instead = "It reached no genome-wide level either, so use the published thresholds."
        refusal = f"Release {release.id} {lack} {instead}"
        withheld = Rules(scale.damaging, {}, without_levels=NOT_BY_GENE)
        return replace(scale, rules=withheld, refusal=refusal, notes=(refusal,))
    scope_notes = scale.notes if scale.thresholds else ()
    stored = gene_cuts(release, scale.name, scale.damaging)
    own = {gene: one.cuts for gene, one in stored.items()}
    limited = {gene: one.limited for gene, one in stored.items() if one.limited}
    return replace(
        scale,
        rules=replace(scale.rules, own=own, limited=limited),
        source=f"{scale.source}, by gene",
        notes=(*scope_notes, *genes.limits),
    )
