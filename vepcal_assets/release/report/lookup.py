"""The data of the gene search: every gene's figures and discordant variants, for every predictor."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vepcal_assets.release.report import judged, words
from vepcal_assets.release.report.packing import Column, Pack
from vepcal_assets.release.report.reach import Reach
from vepcal_assets.release.result import PredictorResult
from vepcal_assets.stats.points import required_ratio
from vepcal_assets.storage.store import Json

Tables = Mapping[str, pd.DataFrame]
SIDES = {"pp3": 1, "bp4": -1}
_SHIFT = partial(words.number, form="+z.2f")
_SIDE_TEXTS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("pathogenic", "benign"), words.count),
    **dict.fromkeys(("likelihood_ratio", "low", "high"), words.ratio),
    "q": words.chance,
    "verdict": judged.gene_verdict,
}
_TEXTS: dict[str, Callable[[Any], str]] = {
    "answer": str,
    "n_pathogenic": words.count,
    "n_benign": words.count,
    "auroc": partial(words.number, form=".2f"),
    **{f"{side}_{name}": text for side in SIDES for name, text in _SIDE_TEXTS.items()},
}
_RANK_TEXTS: dict[str, Callable[[Any], Any]] = {
    "place": int,
    "rank": int,
    "standing": str,
    **dict.fromkeys(("difference", "adjusted_low", "adjusted_high"), partial(words.number, form="+z.3f")),
    **dict.fromkeys(("shared_pathogenic", "shared_benign"), words.count),
}


def gene_names(names: Sequence[str], tables: Tables) -> pd.Index[str]:
    """Every gene of the release, the best-covered first."""
    found = [tables[f"{name}_genes"] for name in names if f"{name}_genes" in tables]
    if not found:
        return pd.Index([], dtype="str")
    counts = pd.concat(table[["gene", "n_pathogenic", "n_benign"]] for table in found).groupby("gene").max()
    order = counts.assign(smaller=counts.min(axis="columns"))
    return order.sort_values(["smaller", *counts], ascending=False, kind="stable").index


def gene_test(found: PredictorResult) -> Json:
    """The thresholds that are tested in each gene, and the ratio that each has to reach."""
    prior = (found.evidence.published or found.evidence).prior
    cuts = {"pp3": found.genes.pp3_threshold, "bp4": found.genes.bp4_threshold}
    damaging = found.predictor.damaging
    return {
        "tested": {side: words.rule(cuts[side], points, damaging) for side, points in SIDES.items()},
        "needs": {side: words.needs(required_ratio(points, prior), points) for side, points in SIDES.items()},
    }


def lookup_data(
    predictors: Mapping[str, PredictorResult],
    tables: Tables,
    genes: pd.Index[str],
    levels: Sequence[int],
    reach: Reach,
    own_reach: Mapping[str, Reach],
) -> dict[str, str]:
    """Each predictor's columns have a row for each of `genes`."""
    pack = Pack()
    described = [
        {
            "title": found.predictor.title,
            "thresholds_from": words.short_source(found.genes.thresholds_from),
            **gene_test(found),
            "scope": None if (scope := own_reach[name].scope.genes) is None else sorted(scope),
            "reach": own_reach[name].text() if scope is not None else "genome-wide",
            "offered": judged.offers_gene_thresholds(found),
            "genome_wide": {
                f"{points:+}": words.rule(cut, points, found.predictor.damaging)
                for points, cut in found.evidence.reached.items()
            },
            "genes": _gene_columns(pack, name, found, tables, genes, levels)
            | _rank_columns(pack, name, tables, genes),
        }
        for name, found in predictors.items()
    ]
    index = {
        "genes": genes.tolist(),
        "levels": [f"{points:+}" for points in levels],
        "missing": words.UNDEFINED,
        "if_absent": f"Its thresholds apply {reach.applies()}.",
        "predictors": described,
    }
    return pack.embedded(index | _discordant_columns(pack, predictors, tables))


def _gene_columns(
    pack: Pack,
    name: str,
    found: PredictorResult,
    tables: Tables,
    genes: pd.Index[str],
    levels: Sequence[int],
) -> dict[str, Column]:
    def by_gene(table: str, columns: list[str]) -> pd.DataFrame:
        rows = tables.get(f"{name}_{table}", pd.DataFrame(columns=["gene"]))
        return rows.set_index("gene").reindex(index=genes, columns=columns)

    tested = by_gene("genes", list(_TEXTS))
    columns = {column: pack.column(tested[column], text) for column, text in _TEXTS.items()}
    shifts, cuts = ["shift", "shift_low", "shift_high"], {p: f"threshold_{p:+}" for p in levels}
    own = by_gene("gene_thresholds", [*shifts, *cuts.values()])
    columns |= {column: pack.column(own[column], _SHIFT) for column in shifts}
    if judged.offers_gene_thresholds(found):
        columns["has_thresholds"] = pack.column(own["shift"].notna(), bool)
        for points, column in cuts.items():
            rule = partial(words.rule, points=points, damaging=found.predictor.damaging)
            columns[f"{points:+}"] = pack.column(own[column], rule)
    return columns


def _rank_columns(pack: Pack, name: str, tables: Tables, genes: pd.Index[str]) -> dict[str, Column]:
    """The predictor's place in each gene's own ranking."""
    rows = tables.get("comparison_gene_ranking", pd.DataFrame(columns=["gene", "predictor"]))
    rows = rows.rename(columns={"n_pathogenic": "shared_pathogenic", "n_benign": "shared_benign"})
    rows = rows.assign(place=rows.groupby("gene").cumcount())
    own = rows[rows["predictor"] == name].set_index("gene").reindex(index=genes, columns=list(_RANK_TEXTS))
    return {column: pack.column(own[column], text) for column, text in _RANK_TEXTS.items()}


def _discordant_columns(pack: Pack, predictors: Mapping[str, PredictorResult], tables: Tables) -> Json:
    """Each discordant variant once, with the place of its predictors' calls in a second table."""
    calls = pd.concat(
        tables[f"{name}_genes_discordant"].assign(predictor=found.predictor.title)
        for name, found in predictors.items()
    )
    calls = calls.dropna(subset="gene").reset_index(drop=True)
    calls["calls"] = calls.groupby("variant")["variant"].transform("size")
    calls = calls.sort_values(["gene", "calls", "stars", "variant"], ascending=[True, False, False, True])
    variants = calls.assign(first_call=np.arange(len(calls))).drop_duplicates("variant")
    # A variant in several genes is listed under each.
    variants = variants.assign(gene=variants["gene"].astype("str").str.split("|")).explode("gene")
    texts: dict[str, Callable[[Any], Any]] = {"stars": words.count, "calls": int, "first_call": int}
    names = ["gene", "variant", "protein_change", "label", "clinvar", *texts]
    return {
        "variants": {name: pack.column(variants[name], texts.get(name, str)) for name in names},
        "calls": {
            "predictor": pack.column(calls["predictor"]),
            "points": pack.column(calls["points"], words.signed),
            "score": pack.column(calls["score"], words.score),
        },
    }
