"""A simulated cohort, built from the counts that the three studies publish.

Its calibration agrees with theirs by construction, so it replicates nothing. Genes, positions, review
statuses and frequencies are invented.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import STANDARD_RESIDUES
from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY
from vepcal_assets.config.settings import Settings
from vepcal_assets.sources.raw import Manifest, Snapshot, as_raw, score_column
from vepcal_assets.stats.inputs import Floats, Ints
from vepcal_assets.storage.store import Store

SEED = 2026
GENES = 15_000
# Each pair is pathogenic, then benign.
RECORDS = (178_509, 194_418)
MISSENSE = (77_000, 190_500)  # not published; a little above the number that either predictor scores
ALPHAMISSENSE = (
    np.array([1372, 3541, 2793, 2569, 2580, 2810, 3242, 4317, 7051, 44653]),
    np.array([87944, 51869, 15661, 8434, 5635, 4130, 3512, 3056, 3208, 4970]),
)
# The share of each tenth in its lower half. The published modes fix some, and the rest follow the slope.
ALPHAMISSENSE_LOWER_HALF = (
    np.array([0.02, 2092 / 3541, 0.51, 0.505, 0.497, 0.487, 0.48, 0.455, 0.42, 0.16]),
    np.array([1 - 85505 / 87944, 0.68, 0.59, 0.56, 0.55, 0.53, 0.52, 0.505, 1618 / 3208, 0.39]),
)
# REVEL's counts are not published, only its percentages, its class sizes and intervals that imply these.
REVEL_SIZES = np.array([65_000, 39_000, 27_000, 18_000, 14_000, 12_500, 11_900, 13_100, 18_100, 30_200])
REVEL_FRACTIONS = np.array([1.09, 3.82, 8.07, 15.37, 24.84, 38.06, 55.00, 71.19, 86.03, 96.40]) / 100
REVEL_SCORED = (75_717, 182_171)
REVIEW_STATUSES = {
    "no assertion criteria provided": 0.10,
    "criteria provided, single submitter": 0.62,
    "criteria provided, multiple submitters, no conflicts": 0.26,
    "reviewed by expert panel": 0.02,
}


def load(settings: Settings, store: Store, *, cache_if_down: bool = False) -> Snapshot:
    random = np.random.default_rng(SEED)
    gene_size, gene_risk = random.lognormal(0, 1.2, GENES), random.normal(0, 1, GENES)
    rows = pd.concat([_class(random, kind, gene_size, gene_risk) for kind in (0, 1)], ignore_index=True)
    count, gene = len(rows), rows["gene"].to_numpy()
    base = random.integers(4, size=count)
    records = as_raw(
        rows.assign(
            chrom=_pick([str(number) for number in range(1, 23)], gene % 22),
            pos=(gene // 22 + 1) * 200_000 + rows.groupby("gene").cumcount(),
            ref=_pick(list("ACGT"), base),
            alt=_pick(list("ACGT"), (base + random.integers(1, 4, count)) % 4),
            gene=_pick([f"SIMULATED{number}" for number in range(GENES)], gene),
            review_status=_pick(
                list(REVIEW_STATUSES), random.choice(4, count, p=[*REVIEW_STATUSES.values()])
            ),
        )
    )
    manifest = Manifest(
        source="demo",
        origin="the simulated cohort",
        assembly=settings.source.assembly or DEFAULT_ASSEMBLY,
        records=count,
        checksums={},
        versions={"simulation seed": str(SEED)},
        simulated=True,
        credit="Simulated from the counts in clawRxiv 2604.01882 and 2604.01888 and their REVEL companion.",
    )
    return Snapshot(records, manifest)


def _class(random: np.random.Generator, kind: int, gene_size: Floats, gene_risk: Floats) -> pd.DataFrame:
    """The pathogenic (0) or benign (1) records: missense first, then stop-gains, which have no score."""
    count, missense = RECORDS[kind], MISSENSE[kind]
    weights = gene_size * np.exp(gene_risk * (-0.3 if kind else 0.8))
    gene = random.choice(GENES, count, p=weights / weights.sum())
    damage = 0.4 * gene_risk[gene[:missense]] + random.normal(size=missense)  # what the predictors agree on

    def spread(counts: Ints, lower_half: Floats, scale: int) -> Floats:
        """Scores with exactly these counts in each tenth, ranked by a noisy view of `damage`."""
        lower = np.round(counts * lower_half).astype(int)
        twentieth = np.repeat(np.arange(20), np.column_stack([lower, counts - lower]).ravel())
        values = (
            np.sort(twentieth * (scale // 20) + random.integers(scale // 20, size=len(twentieth))) / scale
        )
        chosen = random.permutation(missense)[: len(values)]
        scores = np.full(count, np.nan)
        scores[chosen[np.argsort(damage[chosen] + random.normal(size=len(chosen)))]] = values
        return scores

    revel = _revel_counts()[kind]
    residue = random.integers(20, size=count)
    other = np.where(np.arange(count) < missense, (residue + random.integers(1, 20, count)) % 20, 20)
    letters = pa.array([*STANDARD_RESIDUES, "X"])
    position = pc.cast(pa.array(random.integers(2, 600, count)), pa.string())
    frequency = 10 ** np.minimum(random.normal(-3.8 if kind else -5, 1.1 if kind else 0.5, count), -0.3)
    names = ["Benign", "Likely benign"] if kind else ["Pathogenic", "Likely pathogenic"]
    return pd.DataFrame(
        {
            "gene": gene,
            "protein_change": pc.binary_join_element_wise(
                letters.take(residue), position, letters.take(other), ""
            ).to_pandas(),
            "significance": _pick(names, random.integers(2, size=count)),
            "frequency": np.where(random.random(count) < (0.8 if kind else 0.25), frequency, np.nan),
            score_column("alphamissense"): spread(
                ALPHAMISSENSE[kind], ALPHAMISSENSE_LOWER_HALF[kind], 10_000
            ),
            score_column("revel"): spread(revel, 0.5 - np.gradient(np.log(revel)) / 8, 1000),
        }
    )


def _revel_counts() -> Ints:
    """Each class's count in each tenth: the implied sizes, tilted until both classes add up."""
    shares = np.array([REVEL_FRACTIONS, 1 - REVEL_FRACTIONS])
    tilt = np.linalg.solve((shares * REVEL_SIZES) @ shares.T, REVEL_SCORED) @ shares
    return np.asarray(np.diff(np.round((shares * REVEL_SIZES * tilt).cumsum(axis=1)), prepend=0), np.int64)


def _pick(words: list[str], positions: Ints) -> pd.Series[str]:
    return pd.Series(pd.array(words, dtype="str").take(positions))
