"""The report's one vocabulary of verdicts, and the verdicts that a predictor's results hold."""

from collections import Counter
from collections.abc import Iterable, Sequence

from vepcal_assets.assets.bands import Band, BandAndEdge
from vepcal_assets.assets.evidence import Given
from vepcal_assets.assets.genes import Genes
from vepcal_assets.assets.trials import Trial
from vepcal_assets.checks.standing import INDEPENDENT
from vepcal_assets.release.report import words
from vepcal_assets.release.result import PredictorResult

CONTRADICTED, HOLDS, INCONCLUSIVE = "contradicted", "holds", "inconclusive"
THRESHOLDS = {
    "this release": "this release's thresholds",
    "this release, by gene": "this release's gene thresholds",
    "previous release": "the previous release's thresholds",
    "published": "the published thresholds",
    "lab": "the lab's thresholds",
    "lab, by gene": "the lab's thresholds by gene",
}
_SCHEMES = {
    "held-out genes": "on held-out genes",
    "held-out variants": "on held-out variants",
    "since earlier release": "on variants labelled since the earlier ClinVar release",
    "since previous release": "on variants labelled since the previous release",
}


def tested_on(scheme: str) -> str:
    return _SCHEMES.get(scheme) or f"on the truth set {scheme.removeprefix(INDEPENDENT)}"


def on_cohort(found: PredictorResult) -> list[Trial]:
    return [trial for trial in found.validation if not trial.scheme.startswith(INDEPENDENT)]


def on_truth(found: PredictorResult, name: str) -> list[Trial]:
    return [trial for trial in found.validation if trial.scheme == INDEPENDENT + name]


def verdict(band: Band) -> str:
    """A band's verdict, unless it is contradicted at its own threshold."""
    return (
        CONTRADICTED if isinstance(band, BandAndEdge) and band.edge_verdict == CONTRADICTED else band.verdict
    )


def verdicts(tested: Trial | Given | None) -> list[str]:
    """Those of a trial or of given thresholds, if there are any."""
    return [verdict(band) for band in tested.bands] if tested else []


def contradicted(bands: Iterable[Band]) -> list[int]:
    return list(dict.fromkeys(band.points for band in bands if verdict(band) == CONTRADICTED))


def worst_first(bands: Iterable[Band]) -> list[Band]:
    return sorted(bands, key=lambda band: verdict(band) != CONTRADICTED)


def held_out_verdicts(found: PredictorResult) -> list[str]:
    """One for each level of this release: the cross-validation's, unless a later trial contradicts it."""
    first = {band.points: band.verdict for band in reversed(_own_bands(found))}
    return list((first | dict.fromkeys(contradicted_on_unseen(found), CONTRADICTED)).values())


def contradicted_on_unseen(found: PredictorResult) -> list[int]:
    return contradicted(_own_bands(found))


def _own_bands(found: PredictorResult) -> list[Band]:
    return [band for trial in found.validation if trial.thresholds == "this release" for band in trial.bands]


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
