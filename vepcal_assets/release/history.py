"""What changed since the last release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from vepcal_assets.assets.raw import RAW
from vepcal_assets.assets.step import Outputs
from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.cohort.funnel import by_value
from vepcal_assets.cohort.labels import classify
from vepcal_assets.files.keys import ALLELE, allele_names
from vepcal_assets.release.gene_changes import gene_moves, gene_notices, gene_tables
from vepcal_assets.release.notices import notices
from vepcal_assets.release.report.judged import offers_gene_thresholds
from vepcal_assets.release.result import Changes, Move, NoticeKind, PredictorResult, Result, SettingChange
from vepcal_assets.storage.releases import newest_first
from vepcal_assets.storage.staging import read_parquet
from vepcal_assets.storage.store import Json

_CLASSES = {True: "pathogenic", False: "benign"}
_NAMES = ["gene", "protein_change"]


def changes(result: Result, outputs: Outputs) -> tuple[Changes | None, pd.DataFrame | None]:
    """How a new release differs from the current one, and the variants that differ."""
    release = next(newest_first(outputs.store), None)
    if release is None:
        return None, None
    last = release.result(Result)
    shared = [name for name in result.predictors if name in last.predictors]
    variants, counts, rescored = None, {}, {}
    if not (not_assessed := _why_variants_differ(last, result)):
        columns = ["variant", "label", *_NAMES, *shared]
        old, new = (
            rows.set_index("variant")
            for rows in (release.variants(columns), outputs[VARIANTS].table("variants", columns))
        )
        old, new = old.align(new, join="outer", axis="index")
        variants = _variant_changes(old, new, outputs[RAW].tables["records"])
        counts = {kind: (variants["change"] == kind).sum() for kind in ("added", "removed", "reclassified")}
        counts["removed_as_uncertain_or_conflicting"] = (
            variants["now"].isin(["uncertain", "conflicting"]).sum()
        )
        # Each release scales a joint score anew. Only a change in its members' scores is news.
        rescored = _rescored(old, new, [name for name in shared if not result.predictors[name].joint])
    then, now = last.release.settings, result.release.settings
    values = _setting_changes(then, now)
    sections = {change.setting.partition(".")[0] for change in values}
    if then["predictors"].keys() != now["predictors"].keys():
        sections.add("predictors")
    by_gene = {
        name: gene_moves(*gene_tables(release, outputs, name))
        for name in shared
        if offers_gene_thresholds(last.predictors[name]) and offers_gene_thresholds(result.predictors[name])
    }
    noticed = notices(last, result, rescored)
    for name, levels in by_gene.items():
        noticed += gene_notices(result.predictors[name].predictor.title, levels)
    found = Changes.of(
        since=release.id,
        since_simulated=last.release.simulated,
        vepcal_version=last.release.vepcal_version,
        notices=sorted(noticed, key=lambda notice: list(NoticeKind).index(notice.kind)),
        settings=[name for name in now if name in sections],
        setting_values=values,
        predictors={name: _movement(last.predictors[name], result.predictors[name]) for name in shared},
        gene_thresholds={name: levels for name, levels in by_gene.items() if levels},
        not_assessed=not_assessed,
        **counts,
    )
    return found, variants


def _setting_changes(then: Json, now: Json) -> list[SettingChange]:
    """The settings that differ. A predictor that was added or dropped has a notice of its own instead."""
    in_both = then["predictors"].keys() & now["predictors"].keys()
    before, after = (
        dict(_flat(side | {"predictors": {n: one for n, one in side["predictors"].items() if n in in_both}}))
        for side in (then, now)
    )
    return [
        SettingChange(setting=name, before=before.get(name), now=after.get(name))
        for name in before | after
        # Versions of vepcal record a setting that is not set as null, 0 or false, or not at all.
        if before.get(name) != after.get(name) and (before.get(name) or after.get(name))
    ]


def _flat(settings: Json, section: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flat(value, f"{section}{key}.") if isinstance(value, dict) else [(section + key, value)]


def _rescored(old: pd.DataFrame, new: pd.DataFrame, names: list[str]) -> dict[str, int]:
    """For each predictor, how many of the variants in both releases changed, gained or lost their score."""
    in_both = old["label"].notna() & new["label"].notna()
    same = (old[names] == new[names]) | (old[names].isna() & new[names].isna())
    return {name: int((in_both & ~same[name]).sum()) for name in names}


def _variant_changes(old: pd.DataFrame, new: pd.DataFrame, raw: Path) -> pd.DataFrame:
    """The variants added, removed or moved between classes. A removed one shows its present label."""
    moved = old["label"] != new["label"]
    names = new.loc[moved, _NAMES].fillna(old.loc[moved, _NAMES]).reset_index()
    was, is_now = (
        pd.Series(side["label"][moved].to_numpy()).map(_CLASSES).astype("str") for side in (old, new)
    )
    change = pd.Series("reclassified", names.index).mask(was.isna(), "added").mask(is_now.isna(), "removed")
    if is_now.isna().any():
        is_now = is_now.fillna(_classifications(raw, names["variant"][is_now.isna()]))
    return names.assign(change=change, before=was, now=is_now)[
        ["variant", "change", "before", "now", *_NAMES]
    ]


def _classifications(raw: Path, variants: pd.Series[Any]) -> pd.Series[str]:
    records = read_parquet(raw, [*ALLELE, "significance"], read_dictionary=["significance"])
    positions = pd.to_numeric(variants.str.extract(r":(\d{1,9}):", expand=False))
    records = records[records["pos"].isin(positions.dropna())]
    kinds = pd.Series(by_value(records["significance"], classify), allele_names(records), dtype="str")
    return kinds[~kinds.index.duplicated()].reindex(variants).set_axis(variants.index)


def _why_variants_differ(last: Result, result: Result) -> str | None:
    """Why two releases' variants cannot be matched, if they cannot."""
    if last.release.simulated != result.release.simulated:
        return "One of the two releases is simulated."
    if last.release.assembly != result.release.assembly:
        return "The two releases are on different assemblies."
    ways = {last.cohort.told_apart_by, result.cohort.told_apart_by}
    return "The variants have no key in common." if len(ways) > 1 or "row" in ways else None


def _movement(before: PredictorResult, now: PredictorResult) -> dict[str, Move]:
    def numbers(found: PredictorResult) -> dict[str, float | None]:
        return {
            "scored": found.n_pathogenic + found.n_benign,
            "coverage": found.coverage.combined,
            "auroc": found.auroc,
            "end_to_end_ratio": found.calibration.end_to_end_ratio,
            "crossing": found.calibration.crossing,
            **{f"threshold {level}": found.shown().get(int(level)) for level in found.evidence.thresholds},
        }

    then = numbers(before)
    return {name: Move(before=then[name], now=value) for name, value in numbers(now).items()}
