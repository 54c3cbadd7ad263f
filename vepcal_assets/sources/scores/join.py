"""Joins the cohort's variants to indexes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, UNKNOWN_EFFECT
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import as_arrow, as_text, keep_most_damaging, split_members
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.scores import index, proteins
from vepcal_assets.sources.scores.index import IndexedFile, ScoreIndex
from vepcal_assets.sources.scores.keys import variants_key
from vepcal_assets.sources.scores.search import Pairs, Search
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.storage.store import Store

Files = tuple[IndexedFile, ...]


def join_scores(
    variants: pd.DataFrame,
    indexes: Mapping[str, tuple[Predictor, ScoreIndex]],
    assembly: Assembly | None,
    store: Store,
) -> pd.DataFrame:
    """Each variant's most damaging score from each index, and a "gene" column where dbNSFP is among them."""
    for predictor, scores in indexes.values():
        _refuse_mismatch(variants, predictor, scores, assembly, store)
    distinct = {scores.files: scores for _, scores in indexes.values()}  # predictors may share their files
    searches = {files: Search(files, store) for files in distinct}
    by_allele = [files for files, scores in distinct.items() if scores.keyed_by == "allele"]
    key = variants_key(variants)
    matches = {files: searches[files].at_sites(key, assembly).exact() for files in by_allele}

    def described(files: Files, *, with_changes: bool = True) -> tuple[Ints, pa.Table]:
        rows = searches[files].describe(matches[files].rows, with_changes=with_changes)
        is_missense = np.isin(rows["effect"], [MISSENSE, UNKNOWN_EFFECT])
        return matches[files].asked[is_missense], rows.filter(is_missense)

    if by_protein := [files for files in distinct if files not in by_allele]:
        bridges = [described(files) for files in by_allele if distinct[files].gives_changes]
        _require_changes(variants, distinct[by_protein[0]], has_bridge=bool(bridges))
        matches |= _by_protein(variants, {files: searches[files] for files in by_protein}, bridges)

    joined = {name: np.full(len(variants), np.nan) for name in indexes}
    for name, (predictor, scores) in indexes.items():
        found = matches[scores.files]
        values = searches[scores.files].scores(scores.scores_file, found.rows)
        keep_most_damaging(joined[name], found.asked, values, predictor.damaging)
    result = pd.DataFrame(joined, index=variants.index)
    dbnsfp = [
        described(files, with_changes=False) for files in by_allele if all(f.has_symbols for f in files)
    ]
    return result.assign(gene=_genes(dbnsfp, variants.index)) if dbnsfp else result


def _by_protein(
    variants: pd.DataFrame, searches: Mapping[Files, Search], bridges: list[tuple[Ints, pa.Table]]
) -> dict[Files, Pairs]:
    """Matches by the variants' own protein changes or, where those find nothing, by what `bridges` give."""
    genes, accessions, changes = (as_arrow(variants[name]) for name in ("gene", "protein", "protein_change"))
    bridged_genes = [proteins.genes_of(rows, asked, rows, genes) for asked, rows in bridges]
    matches = {}
    for files, search in searches.items():
        found = search.by_protein([accessions], genes, changes, np.arange(len(variants)))
        for (asked, rows), settled in zip(bridges, bridged_genes, strict=True):
            # Without an accession, a change can only be in the variant's own gene.
            owners = pc.if_else(
                proteins.accessions(rows).is_null(), pc.coalesce(settled, genes.take(asked)), settled
            )
            more = proteins.through_changes(search, asked, rows, owners)
            found = Pairs.joined([found, more[~np.isin(more.asked, found.asked)]])
        matches[files] = found
    return matches


def _require_changes(variants: pd.DataFrame, scores: ScoreIndex, *, has_bridge: bool) -> None:
    if len(variants) and variants["protein_change"].isna().all() and not has_bridge:
        raise VepcalError(
            f"{scores.label} is keyed by protein change, which the variants lack, as ClinVar's VCF does. Add "
            "[predictors.alphamissense], or another score file that gives each allele's protein change. Or "
            "take the variants from variant_summary.txt.gz or a table with protein changes."
        )


def _refuse_mismatch(
    variants: pd.DataFrame, predictor: Predictor, scores: ScoreIndex, assembly: Assembly | None, store: Store
) -> None:
    file = f"{scores.label} ({predictor.title})"
    if not scores.is_cached(store):
        raise VepcalError(
            f"The index of {file} is gone from the cache. Run {predictor.name}/score_index again."
        )
    if scores.keyed_by == "protein":
        return
    if len(variants) and variants["pos"].isna().all():
        raise VepcalError(
            f"{file} is keyed by allele, but the variants have none. Give them chromosome, position, "
            "reference and alternate allele, or use a score file keyed by protein change."
        )
    if scores.assemblies and assembly is None:
        raise VepcalError(
            f"{file} is on {' and '.join(scores.assemblies)}, but nothing says which assembly the variants "
            'are on. Give assembly = "GRCh37" or "GRCh38" under [source].'
        )
    if scores.assemblies and assembly not in scores.assemblies:
        remedy = (
            "Use files on one assembly" if predictor.files else f'Give assembly = "{assembly}" under [source]'
        )
        raise VepcalError(
            f"The assemblies disagree: the variants are on {assembly}, and {file} is on "
            f"{scores.assemblies[0]}. {remedy}; vepcal does not lift over."
        )


def _genes(matches: list[tuple[Ints, pa.Table]], variants: pd.Index[int]) -> pd.Series[str]:
    """Each variant's distinct symbols, sorted and joined by "|"."""
    listed = pa.concat_tables(pa.table({"owner": asked, "genes": rows["gene"]}) for asked, rows in matches)
    symbols, parents = split_members(listed["genes"].combine_chunks(), ";")
    pairs = pa.table({"owner": listed["owner"].take(parents), "symbol": symbols}).drop_null()
    distinct = pairs.group_by(["owner", "symbol"]).aggregate([]).sort_by("symbol")
    lists = distinct.group_by("owner", use_threads=False).aggregate([("symbol", "list")])
    genes = pc.binary_join(lists["symbol_list"], "|")
    return as_text(genes.take(pc.index_in(np.arange(len(variants)), lists["owner"])), variants)


def likely_cause(scores: ScoreIndex, variants: pd.DataFrame) -> str:
    """One sentence on why an index may have matched few of the variants, or none."""
    if scores.keyed_by == "protein" and variants["protein_change"].isna().all():
        return (
            "The variants took their protein changes from another score file. This file may cover other "
            "genes, or name or number its proteins otherwise: "
            f"its keys look like {scores.files[0].example!r}."
        )
    parts = ALLELE if scores.keyed_by == "allele" else ["protein_change"]
    keyed = variants.dropna(subset=parts)
    if len(keyed) * 2 <= len(variants):
        lack = "an allele" if scores.keyed_by == "allele" else "a protein change"
        return f"{len(variants) - len(keyed):,} of the {len(variants):,} variants lack {lack} to join on."
    first = keyed.iloc[0][ALLELE if scores.keyed_by == "allele" else [*index.PROTEIN_KEYS, *parts]]
    examples = f"its keys look like {scores.files[0].example!r}, the variants' like {_spaced(first)!r}"
    if scores.keyed_by == "protein":
        return (
            "The file may name its proteins, or number their residues, by other transcripts than the "
            f"variants do: {examples}."
        )
    if not scores.assemblies:
        return (
            "The file does not state its assembly, so it may be on the other one, count positions from 0, "
            f"or cover other genes: {examples}."
        )
    if scores.scored_rows * 2 < scores.rows:
        return f"Only {scores.scored_rows:,} of the file's {scores.rows:,} missense rows have this score."
    return (
        f"The file's {scores.rows:,} missense rows may cover other genes or chromosomes, or it or the "
        f"variants may not be on the stated assembly: {examples}."
    )


def _spaced(row: pd.Series[str]) -> str:
    return " ".join(map(str, row.dropna()))
