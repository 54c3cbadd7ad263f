"""The protein changes that a score file gives for alleles, which ClinVar's VCF lacks."""

import pandas as pd

from vepcal_assets.config.assemblies import Assembly
from vepcal_assets.files.cells import as_text
from vepcal_assets.sources.scores.index import ScoreIndex
from vepcal_assets.sources.scores.keys import variants_key
from vepcal_assets.sources.scores.proteins import as_short, column
from vepcal_assets.sources.scores.search import Search
from vepcal_assets.storage.store import Store


def protein_changes(
    variants: pd.DataFrame, scores: ScoreIndex, assembly: Assembly | None, store: Store
) -> pd.Series[str]:
    """Each variant's changes in an index that is keyed by allele. Several are joined by semicolons."""
    search = Search(scores.files, store)
    found = search.at_sites(variants_key(variants), assembly).exact()
    described = search.describe(found.rows, with_changes=True)
    changes = as_text(as_short(column(described, "change")), variants.index[found.asked]).dropna()
    return (changes + ";").groupby(level=0).sum().str.removesuffix(";").reindex(variants.index)
