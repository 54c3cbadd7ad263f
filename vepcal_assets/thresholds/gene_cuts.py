"""A release's thresholds as grading applies them: rounded as shown, and for each gene within its limit."""

from dataclasses import dataclass
from itertools import compress

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel

from vepcal_assets.cohort.residues import residue_sites
from vepcal_assets.stats.gene_calibration import THRESHOLD_COLUMNS
from vepcal_assets.stats.gene_limit import limit_leniency
from vepcal_assets.stats.inputs import Direction, Ints, sign
from vepcal_assets.stats.points import LEVELS
from vepcal_assets.stats.rounding import as_shown
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.store import Json

_CUTS = list(THRESHOLD_COLUMNS.values())
_LIMITED = ["pp3_limited", "bp4_limited"]


class _Result(BaseModel):
    predictors: Json


@dataclass(frozen=True)
class GeneCuts:
    cuts: dict[int, float]  # points -> inclusive score, for the levels that the gene reaches
    limited: tuple[str, ...]  # "PP3" or "BP4" where the limit took evidence away; keys of WHY_LIMITED


def gene_cuts(release: Release, name: str, damaging: Direction) -> dict[str, GeneCuts]:
    """Each gene's thresholds for one predictor, by upper-case symbol."""
    types = {"gene": pa.string()} | dict.fromkeys(_CUTS, pa.float64())
    table = pyarrow.csv.read_csv(
        release.file(f"tables/{name}_gene_thresholds.csv"),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types),
    ).to_pandas()
    table["gene"] = table["gene"].str.removeprefix("'").str.upper()
    if "pp3_limited" not in table:
        table = _with_limit(table, release, name, damaging)
    decimals = release.result(_Result).predictors[name]["evidence"].get("decimals")
    rows = zip(*(table[column].to_numpy().tolist() for column in ("gene", _CUTS, _LIMITED)), strict=True)
    return {
        gene: GeneCuts(
            as_shown(dict(zip(LEVELS, cuts, strict=True)), damaging, decimals),
            tuple(compress(("PP3", "BP4"), limited)),
        )
        for gene, cuts, limited in rows
    }


def _with_limit(table: pd.DataFrame, release: Release, name: str, damaging: Direction) -> pd.DataFrame:
    """The table of a release from before the limit on lenient thresholds, with that limit applied."""
    direction = sign(damaging)
    genome_wide = table.reindex(columns=[f"genome_wide_{points:+}" for points in LEVELS]).to_numpy(float)[0]
    pathogenic, benign = _labelled_residues(release, name, table["gene"])
    limited = limit_leniency(
        direction * table[_CUTS].to_numpy(float),
        direction * genome_wide,
        pathogenic=pathogenic,
        benign=benign,
    )
    cuts = dict(zip(_CUTS, direction * limited.cuts.T + 0.0, strict=True))
    return table.assign(**cuts, pp3_limited=limited.pp3, bp4_limited=limited.bp4)


def _labelled_residues(release: Release, name: str, genes: pd.Series[str]) -> tuple[Ints, Ints]:
    """Each gene's residues with a pathogenic label, and with a benign one, among those that set thresholds.

    The gene table counts variants, and three of those can share a residue.
    """
    trained = f"in_training:{name}"
    variants = release.variants(
        ["gene", "protein_change", "chrom", "pos", "label", "evidence_eligible", name, trained]
    )
    variants = variants.assign(site=residue_sites(variants), gene=variants["gene"].str.upper())
    used = variants["evidence_eligible"] & variants[name].notna()
    if trained in variants:
        used &= ~variants[trained]
    pathogenic, benign = (
        variants[used & of_class].groupby("gene")["site"].nunique().reindex(genes, fill_value=0).to_numpy()
        for of_class in (variants["label"], ~variants["label"])
    )
    return pathogenic.astype(int), benign.astype(int)
