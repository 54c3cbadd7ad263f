"""Joins the cohort's variants to indexes."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from vepcal_assets.annotation.decide import decide
from vepcal_assets.annotation.effects import MISSENSE
from vepcal_assets.annotation.entries import Entries
from vepcal_assets.annotation.joining import joined
from vepcal_assets.annotation.rows import genes_of_rows, scores_of_rows
from vepcal_assets.cohort.placement import Placer, sites_of
from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import streams
from vepcal_assets.files.cells import as_arrow
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.scores import index, proteins
from vepcal_assets.sources.scores.entries import IndexReader
from vepcal_assets.sources.scores.index import ScoreIndex
from vepcal_assets.sources.scores.keys import variants_key
from vepcal_assets.storage.store import Store

BLOCK_VARIANTS = 30_000  # so that memory is used again, and one block is decided while another is read


def join_scores(
    variants: pd.DataFrame,
    indexes: Mapping[str, tuple[Predictor, ScoreIndex]],
    assembly: Assembly | None,
    store: Store,
    placer: Placer | None = None,
    *,
    has_effects: bool = True,
) -> pd.DataFrame:
    """Each missense variant's score from each index, as grading would take it; and its gene, if known.

    `has_effects` says that their source calls them missense, and they are not just taken to be.
    """
    for predictor, scores in indexes.values():
        _refuse_mismatch(variants, predictor, scores, assembly, store)
    by_protein = [scores for _, scores in indexes.values() if scores.keyed_by == "protein"]
    if by_protein:
        _require_changes(
            variants, by_protein[0], has_bridge=any(s.gives_changes for _, s in indexes.values())
        )
    reader = IndexReader(indexes, [scores for _, scores in indexes.values()], assembly, store)
    positions = variants["pos"].to_numpy(np.int64, na_value=0)
    order = np.lexsort((positions, pd.factorize(variants["chrom"])[0]))  # as an index has them
    # A protein's gene is learned from all of its variants, so those stay together.
    blocks = np.array_split(order, 1 if by_protein else len(variants) // BLOCK_VARIANTS + 1)
    join = partial(_joined_block, reader=reader, placer=placer, has_effects=has_effects)
    needed = variants[[*ALLELE, "gene", "protein", "protein_change"]]
    return pd.concat(streams.in_threads(join, map(needed.take, blocks))).take(np.argsort(order))


def _joined_block(
    variants: pd.DataFrame, reader: IndexReader, placer: Placer | None, has_effects: bool
) -> pd.DataFrame:
    indexes = reader.indexes.values()
    genes, numbers = as_arrow(variants["gene"]), np.arange(len(variants))
    if not placer:  # which tidies them itself
        genes = proteins.tidy_genes(genes)
    accessions, changes = (as_arrow(variants[name]) for name in ("protein", "protein_change"))
    own = Entries.of(numbers, row=numbers, gene=genes, protein=accessions, change=changes, effect=MISSENSE)

    hits = reader.hits(reader.at_sites(variants_key(variants)))
    # A file of proteins may be keyed by genes that no other file names.
    if not placer and any(scores.keyed_by == "protein" for scores in indexes):
        hits = [
            one.with_genes(proteins.genes_of(one.described, one.asked, one.described, genes)) for one in hits
        ]
    sources = [own, *map(reader.entries, hits)]
    if placer:
        sites = sites_of(variants) if reader.assembly == placer.model.assembly else None
        sources = placer.identified(sources, sites, placer.entries(sites) if sites else None)
    entries = reader.with_protein_scores(
        joined(sources, file_gives_effects=has_effects), placer, own_changes=True
    )
    decision = decide(entries, len(variants))

    found = {
        name: scores_of_rows(decision, name, predictor.damaging)
        for name, (predictor, _) in reader.wanted.items()
    }
    result = pd.DataFrame(found, index=variants.index)
    if placer or any(file.has_symbols for scores in indexes for file in scores.files):
        result["gene"] = genes_of_rows(decision).set_axis(variants.index)
    return result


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
