"""The data of the gene search: for each gene and predictor, the advised thresholds and their tests."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vepcal_assets.checks.standing import CONTRADICTED
from vepcal_assets.config.predictors import CATALOGUE
from vepcal_assets.release.report import conclusion, judged, words
from vepcal_assets.release.report.packing import Column, Pack
from vepcal_assets.release.report.reach import Reach
from vepcal_assets.release.result import PredictorResult, Result
from vepcal_assets.stats.points import required_ratio
from vepcal_assets.stats.rounding import threshold_text
from vepcal_assets.storage.store import Json

Tables = Mapping[str, pd.DataFrame]
SIDES = {"pp3": 1, "bp4": -1}
_SIDE_TEXTS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("pathogenic", "benign"), words.count),
    "verdict": judged.gene_verdict,
}
_TEXTS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("n_pathogenic", "n_benign"), words.count),
    **{f"{side}_{name}": text for side in SIDES for name, text in _SIDE_TEXTS.items()},
}
_RANK_TEXTS: dict[str, Callable[[Any], Any]] = {
    "place": int,
    "rank": int,
    "standing": str,
    **dict.fromkeys(("difference", "adjusted_low", "adjusted_high"), partial(words.number, form="+z.3f")),
    **dict.fromkeys(("shared_pathogenic", "shared_benign"), words.count),
}


def gene_names(names: Iterable[str], tables: Tables) -> pd.Index[str]:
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
    result: Result, tables: Tables, genes: pd.Index[str], levels: Sequence[int], reach: Mapping[str, Reach]
) -> dict[str, str]:
    """Each predictor's columns have a row for each gene: `genes`, then those that only a truth set has."""
    pack, predictors = Pack(), conclusion.ranked(result)
    truth = {name: _truth(found, list(result.truth)) for name, found in predictors.items()}
    known = set(genes.str.upper())
    others = {gene for own in truth.values() for rows in own.values() for gene in rows} - known
    genes = genes.append(pd.Index(sorted(others), dtype="str"))
    described = [
        {
            "title": found.predictor.title,
            "high": found.predictor.damaging == "high",
            "limits": found.predictor.range or getattr(CATALOGUE.get(found.predictor.key), "limits", None),
            "advice": _advice(found, result.release.id, reach[name]),
            "truth": truth[name],
            "genes": _gene_columns(pack, name, found, tables, genes, levels)
            | _rank_columns(pack, name, tables, genes),
        }
        for name, found in predictors.items()
    ]
    best = next(iter(predictors))
    index = {
        "genes": genes.tolist(),
        "levels": [{"points": points, "strength": words.STRENGTHS[abs(points)]} for points in levels],
        "missing": words.UNDEFINED,
        "release": f"vepcal {result.release.vepcal_version}, release {result.release.id}",
        "simulated": result.release.simulated,
        "if_absent": f"The release's own thresholds apply {reach[best].applies()}.",
        "predictors": described,
    }
    return pack.embedded(index | _discordant_columns(pack, predictors, tables))


def _advice(found: PredictorResult, release_id: str, reach: Reach) -> Json | None:
    if found.advice is None:
        return None
    whose, damaging = found.advice.thresholds, found.predictor.damaging
    published = found.evidence.published if whose == judged.PUBLISHED else None
    scope = None if published else reach.scope.genes
    return {
        "name": conclusion.advised_name(found),
        "because": found.advice.because,
        "published": published is not None,
        "prior": (published or found.evidence).prior,
        "options": conclusion.grading_options(whose, release_id),
        "scope": None if scope is None else sorted(scope),
        "cuts": {
            points: threshold_text(cut, points, damaging)
            for points, cut in judged.general_cuts(found, whose).items()
        },
        "contradicted": _contradicted(found, judged.OWN if whose == judged.BY_GENE else whose),
        "contradicted_by_gene": _contradicted(found, judged.BY_GENE),
    }


def _contradicted(found: PredictorResult, whose: str) -> dict[int, str]:
    bands = judged.standings(found).get(whose, {})
    return {points: band.because for points, band in bands.items() if band.standing == CONTRADICTED}


def _truth(found: PredictorResult, names: Sequence[str]) -> dict[str, dict[str, list[Json]]]:
    """The advised thresholds' bands, by truth set and upper-case gene."""
    bands: dict[str, dict[str, list[Json]]] = {name: {} for name in names}
    for name in names:
        for trial in judged.on_truth(found, name):
            advised = found.advice and trial.thresholds == found.advice.thresholds
            for band in trial.by_gene or () if advised else ():
                bands[name].setdefault(band.gene.upper(), []).append(
                    {
                        "points": band.points,
                        "verdict": band.verdict,
                        "counts": f"{band.n_pathogenic:,} pathogenic, {band.n_benign:,} benign",
                    }
                )
    return bands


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

    tested = by_gene("genes_advised", list(_TEXTS))
    columns = {column: pack.column(tested[column], text) for column, text in _TEXTS.items()}
    if found.advice and found.advice.thresholds == judged.BY_GENE:
        own = by_gene("gene_thresholds", ["answer", *(f"threshold_{points:+}" for points in levels)])
        columns["answer"] = pack.column(own["answer"])
        shown = partial(threshold_text, damaging=found.predictor.damaging, decimals=found.evidence.decimals)
        for points in levels:
            columns[str(points)] = pack.column(own[f"threshold_{points:+}"], partial(shown, points=points))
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
            "score": pack.column(calls["score"], words.score),
        },
    }
