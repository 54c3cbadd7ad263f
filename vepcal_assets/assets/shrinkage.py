"""What shrank, vanished or grew older since the last release like this one."""

import datetime
from collections.abc import Mapping

import pandas as pd

from vepcal_assets.assets.past import Past, past_releases
from vepcal_assets.assets.raw import RAW, manifest_of
from vepcal_assets.assets.step import Outputs
from vepcal_assets.files.cells import is_among
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.sources.raw import FEW_VALUES, Manifest, clinvar_date_in
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.staging import Staged, read_parquet
from vepcal_assets.storage.store import Json, Store

_SAME_KIND = {"source": ("kind",)}
_SAME_COHORT = {"source": ("kind", "labels"), "cohort": ("min_stars", "include_likely", "genes", "curated")}
_SAME_FILES = {"source": ("path", "assembly", "release", "columns")}


def _same(before: Json, now: Json, keys: Mapping[str, tuple[str, ...]]) -> bool:
    # A key that a later vepcal added is no change of settings.
    return all(
        now.get(section, {}).get(key, value) == value
        for section, names in keys.items()
        for key, value in before.get(section, {}).items()
        if key in names
    )


def _last_with(
    store: Store, settings: Json, *same: Mapping[str, tuple[str, ...]]
) -> tuple[Release, Past] | None:
    """The last release that has today's values for all of these settings."""
    for release, past in past_releases(store):
        if all(_same(past.release.settings, settings, keys) for keys in same):
            return release, past
    return None


def shrinkage(
    store: Store, settings: Json, sizes: Mapping[str, int], coverage: Mapping[str, float | None]
) -> pd.DataFrame:
    """A row per measure. A fall `blocks` if it is in the whole cohort or a coverage, from the same files."""
    rows: list[tuple[str, float | None, float, bool]] = []
    release, last = (
        _last_with(store, settings, _SAME_COHORT, _SAME_FILES)
        or _last_with(store, settings, _SAME_COHORT)
        or (None, None)
    )
    if last:
        then = last.release.settings
        same_files = _same(then, settings, _SAME_FILES)
        before = {"pathogenic": last.cohort.pathogenic, "benign": last.cohort.benign}
        rows.append(("cohort size", sum(before.values()), sum(sizes.values()), same_files))
        rows += [(f"the {name} class", before[name], sizes[name], False) for name in before]
        for name, share in coverage.items():
            if name in last.predictors:
                same_scores = _same(then["predictors"], settings["predictors"], {name: ("column", "file")})
                share_before = last.predictors[name].coverage["combined"]
                rows.append((f"coverage of {name}", share_before, share or 0, same_files and same_scores))
    table = pd.DataFrame(rows, columns=["measure", "before", "now", "blocks"]).astype({"blocks": bool})
    return table.assign(fall=1 - table["now"] / table["before"], since=release.id if release else None)


def _last_of_the_source(outputs: Outputs) -> tuple[Release, Past] | None:
    """The release to compare the source with. A change under [cohort] does not leave it without one."""
    store, settings = outputs.store, outputs.settings.recorded()
    return (
        # The one that `shrinkage` blocks by comes first, so that one id accepts every loss.
        _last_with(store, settings, _SAME_COHORT, _SAME_FILES)
        or _last_with(store, settings, _SAME_KIND, _SAME_FILES)
        or _last_with(store, settings, _SAME_KIND)
    )


def _clinvar_date(past: Past) -> datetime.date | None:
    return clinvar_date_in(past.release.upstream_versions.get("ClinVar", ""))


def clinvar_dates(outputs: Outputs) -> pd.DataFrame:
    """ClinVar's date in the last release from the same files, and now. Empty if either is unknown."""
    release, last = _last_of_the_source(outputs) or (None, None)
    rows = []
    if release and last and _same(last.release.settings, outputs.settings.recorded(), _SAME_FILES):
        rows.append((_clinvar_date(last), manifest_of(outputs).clinvar_date, release.id))
    return pd.DataFrame(rows, columns=["before", "now", "since"]).dropna()


def vanished(outputs: Outputs, cohort: Staged) -> pd.DataFrame:
    """How many of the last release's variants the source has lost: in all, by chromosome and by gene.

    Each variant counts under the gene that it had then, so a new symbol loses nothing.
    """
    manifest = manifest_of(outputs)
    release, last = _last_of_the_source(outputs) or (None, None)
    if not (release and last and _can_be_followed(last, manifest)):
        return pd.DataFrame(columns=["part", "name", "before", "vanished", "blocks", "since"]).astype(
            {"blocks": bool}
        )
    then = release.variants(["variant", "chrom", "pos", "gene", "curated"])
    then = then[~then["curated"]] if "curated" in then else then
    is_gone = ~is_among(then["variant"], cohort.table("variants", ["variant"])["variant"])
    if is_gone.any():
        is_gone &= ~is_among(then["variant"], _classified_at(then["pos"][is_gone], outputs))
    counts = _counted_by_part(then.assign(vanished=is_gone))

    source_then = last.release.settings["source"]
    both_downloaded = outputs.settings.source.is_live and not source_then.get("path")
    is_same_source = both_downloaded or _same(last.release.settings, outputs.settings.recorded(), _SAME_FILES)
    # A table may leave out what is no longer pathogenic or benign, so scattered losses only warn.
    blocks = is_same_source & ((counts["part"] != "cohort") | manifest.is_public)
    return counts.assign(blocks=blocks, since=release.id)


def _can_be_followed(last: Past, manifest: Manifest) -> bool:
    """Whether the source should still have a release's alleles, as an older ClinVar need not."""
    before, now = _clinvar_date(last), manifest.clinvar_date
    is_older = before is not None and now is not None and now < before
    return not is_older and (last.release.assembly, last.cohort.told_apart_by) == (
        manifest.assembly,
        "allele",
    )


def _classified_at(positions: pd.Series[int], outputs: Outputs) -> pd.Series[str]:
    """The alleles at these positions whose records explain why they are not in the cohort."""
    effects = ["consequence", "protein_change"]
    columns = [*ALLELE, "significance", *effects]
    records = read_parquet(outputs[RAW].tables["records"], columns, read_dictionary=FEW_VALUES)
    records = records[records["pos"].isin(positions)].dropna(subset="significance")
    if manifest_of(outputs).is_public:  # a table need not give effects
        records = records.dropna(subset=effects, how="all")
    return allele_names(records)


def _counted_by_part(variants: pd.DataFrame) -> pd.DataFrame:
    names = {
        "cohort": pd.Series("", variants.index),
        "chromosome": variants["chrom"],
        "gene": variants["gene"],
    }
    counts = {
        part: variants["vanished"].groupby(name).agg(before="size", vanished="sum")
        for part, name in names.items()
    }
    table: pd.DataFrame = pd.concat(counts, names=["part", "name"]).reset_index()
    return table.sort_values("vanished", ascending=False, kind="stable")
