"""What the report opens with: the predictor to use, and a short answer from each section."""

from collections.abc import Sequence
from dataclasses import dataclass

from vepcal_assets.release.report import judged, words
from vepcal_assets.release.result import SERIOUS_NOTICES, PredictorResult, Result
from vepcal_assets.stats.ranking import TIED_WITHIN


@dataclass(frozen=True)
class Answer:
    section: str
    question: str
    text: str
    detail: str = ""
    act: bool = False  # whether the reader has something to look into


def ranked(result: Result) -> dict[str, PredictorResult]:
    return {row.predictor: result.predictors[row.predictor] for row in result.comparison.ranking}


def headline(result: Result) -> tuple[str, str]:
    """The conclusion, and the sentence that backs it."""
    titles = {
        standing: [
            result.predictors[row.predictor].predictor.title
            for row in result.comparison.ranking
            if row.standing == standing
        ]
        for standing in ("tied", "cannot tell", "behind", "unranked")
    }
    best = next(iter(ranked(result).values()))
    title, reach = best.predictor.title, _supports(best)
    tied, untold, behind, unranked = titles.values()
    aside = f" Too few shared variants to rank: {words.listed(unranked, most=6)}." if unranked else ""
    if not (tied or untold or behind):
        return f"{title} {reach}", f"Its AUROC is {words.number(best.auroc)}.{aside}"
    if untold:
        others = words.listed(untold, last="or") if len(untold) <= 3 else f"{len(untold)} others"
        head = f"{title} ranks first, but the data cannot tell it from {others}"
    elif tied:
        others = words.listed(tied) if len(tied) <= 3 else f"{len(tied)} others"
        head = f"{title} ranks first, tied with {others}"
    else:
        head = f"{title} is the best-supported predictor"
    said = [f"{title} {reach}."]
    if behind:
        others = words.listed(behind) if len(behind) <= 3 else f"{len(behind)} other predictors"
        said.append(f"It separates the classes better than {others}, beyond chance.")
    if tied:
        said.append(f"Its AUROC is within {TIED_WITHIN} of that of {words.listed(tied, most=12)}.")
    if untold:
        said.append(f"The data do not show whether it beats {words.listed(untold, most=12, last='or')}.")
    return head, " ".join(said) + aside


def _supports(found: PredictorResult) -> str:
    sides = {code: words.strongest(found.evidence.thresholds, sign) for code, sign in words.CODES.items()}
    if set(sides.values()) == {"none"}:
        return "supports no level of evidence here"
    return "supports " + " and ".join(
        f"no {code}" if most == "none" else f"{code} up to {most}" for code, most in sides.items()
    )


def answers(result: Result) -> list[Answer]:
    best = next(iter(ranked(result).values()))
    return [_validation(best), _published(best), _by_gene(best), _warnings(result), _changes(result)]


def _of_bands(section: str, question: str, verdicts: Sequence[str], otherwise: str) -> Answer:
    if not verdicts:
        return Answer(section, question, otherwise)
    (worst, _), *others = judged.tally_parts(verdicts)
    count = verdicts.count(worst)
    verb = ("holds" if count == 1 else "hold") if worst == judged.HOLDS else worst
    text = f"{count} of {words.counted(len(verdicts), 'band')} {verb}"
    return Answer(
        section, question, text, ", ".join(part for _, part in others), worst == judged.CONTRADICTED
    )


def _validation(best: PredictorResult) -> Answer:
    question = f"{best.predictor.title} on unseen variants"
    return _of_bands("validation", question, judged.held_out_verdicts(best), "Not tested")


def _published(best: PredictorResult) -> Answer:
    published = best.evidence.published
    verdicts = [judged.verdict(band) for band in published.bands] if published else []
    return _of_bands("thresholds", "Its published thresholds", verdicts, "None published")


def _by_gene(best: PredictorResult) -> Answer:
    found, question = best.gene_thresholds, "Its thresholds by gene"
    if found and found.offered:
        return Answer(
            "genes",
            question,
            "Better than genome-wide",
            f"over {words.counted(found.n_genes, 'gene')} as a group",
        )
    return Answer("genes", question, "Not offered", "not shown to help")


def _warnings(result: Result) -> Answer:
    failed, question = len(result.failed_checks), "Checks"
    text = words.counted(failed, "warning") if failed else "No warning"
    return Answer("warnings", question, text, f"{len(result.checks) - failed:,} passed", failed > 0)


def _changes(result: Result) -> Answer:
    question = "Since the last release"
    if result.changes is None:
        return Answer("changes", question, "This is the first")
    kinds = dict.fromkeys(notice.kind for notice in result.changes.notices)
    serious = [kind for kind in kinds if kind in SERIOUS_NOTICES]
    settings = ["Settings changed"] if result.changes.setting_values else []
    text, *others = [*serious, *settings, *list(kinds)[len(serious) :]] or ["No level lost or gained"]
    return Answer("changes", question, text, ", ".join(others[:2]).lower(), bool(serious))
