"""The standings and verdicts that a predictor's results hold, as the report reads them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from vepcal_assets.assets.bands import BandAndEdge
from vepcal_assets.assets.genes import Genes
from vepcal_assets.assets.trials import Trial
from vepcal_assets.checks import standing
from vepcal_assets.checks.standing import CONTRADICTED, HOLDS, INCONCLUSIVE, INDEPENDENT, Standing
from vepcal_assets.release.report import words
from vepcal_assets.release.result import PredictorResult
from vepcal_assets.stats.points import LEVELS
from vepcal_assets.storage.store import Json

PUBLISHED, OWN, BY_GENE = "published", "this release", "this release, by gene"


def standings(found: PredictorResult) -> dict[str, dict[int, Standing]]:
    """By whose thresholds, and then by points. An older release's are worked out from its trials."""
    every = [Standing(**dict(band)) for band in found.standings] or standing.standings(found.model_dump())
    sets: dict[str, dict[int, Standing]] = {}
    for band in every:
        sets.setdefault(band.thresholds, {})[band.points] = band
    return sets


def verdicts(found: PredictorResult, whose: str) -> list[str]:
    return [band.standing for band in standings(found).get(whose, {}).values()]


def contradicted(found: PredictorResult, whose: str) -> list[int]:
    bands = standings(found).get(whose, {})
    return [points for points, band in bands.items() if band.standing == CONTRADICTED]


def general_cuts(found: PredictorResult, whose: str) -> dict[int, float]:
    """The published thresholds, or else the release's for a gene that has none of its own."""
    if whose == PUBLISHED and found.evidence.published:
        cuts = found.evidence.published.thresholds
        return {points: cuts[f"{points:+}"] for points in LEVELS if f"{points:+}" in cuts}
    return found.shown()


def gene_cuts(row: Json) -> dict[int, float]:
    return {points: row[f"threshold_{points:+}"] for points in LEVELS}


def on_truth(found: PredictorResult, name: str) -> list[Trial]:
    return [trial for trial in found.validation if trial.scheme == INDEPENDENT + name]


def worst_first(bands: Iterable[BandAndEdge]) -> list[BandAndEdge]:
    return sorted(bands, key=lambda band: CONTRADICTED not in (band.verdict, band.edge_verdict))


def short_within_genes(found: PredictorResult) -> list[int]:
    """The genome-wide levels that fail the test that gene thresholds must pass."""
    bands = found.gene_thresholds.bands if found.gene_thresholds else []
    return sorted(
        band.points for band in bands if band.thresholds == "genome-wide" and band.verdict == CONTRADICTED
    )


def gene_verdict(word: str) -> str:
    return INCONCLUSIVE if word == "too few" else word


def gene_verdicts(genes: Genes) -> Counter[str]:
    return Counter({gene_verdict(word): count for word, count in genes.verdicts.items()})


def offers_gene_thresholds(found: PredictorResult) -> bool:
    return found.gene_thresholds is not None and found.gene_thresholds.offered


def tally_parts(found: Sequence[str] | Counter[str]) -> list[tuple[str, str]]:
    """Each verdict that occurs, the worst first, with its count in words. None is ever shown as "0".

    >>> tally_parts(["holds", "contradicted", "holds"])
    [('contradicted', '1 contradicted'), ('holds', '2 hold')]
    """
    counts = Counter(found)
    return [
        (word, f"{words.count(counts[word])} {'hold' if word == HOLDS and counts[word] > 1 else word}")
        for word in (CONTRADICTED, HOLDS, INCONCLUSIVE)
        if counts[word]
    ]
