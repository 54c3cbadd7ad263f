"""What the report opens with: the predictor to use, and a short answer from each section."""

from dataclasses import dataclass

from vepcal_assets.checks.standing import CONTRADICTED, HOLDS, THRESHOLDS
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
    title = best.predictor.title
    tied, untold, behind, unranked = titles.values()
    aside = f" Too few shared variants to rank: {words.listed(unranked, most=6)}." if unranked else ""
    if not (tied or untold or behind):
        return f"{title} has an AUROC of {words.number(best.auroc)}", aside
    if untold:
        others = words.listed(untold, last="or") if len(untold) <= 3 else f"{len(untold)} others"
        head = f"{title} ranks first, but the data cannot tell it from {others}"
    elif tied:
        others = words.listed(tied) if len(tied) <= 3 else f"{len(tied)} others"
        head = f"{title} ranks first, tied with {others}"
    else:
        head = f"{title} is the best-supported predictor"
    said = []
    if behind:
        others = words.listed(behind) if len(behind) <= 3 else f"{len(behind)} other predictors"
        said.append(f"It separates the classes better than {others}, beyond chance.")
    if tied:
        said.append(f"Its AUROC is within {TIED_WITHIN} of that of {words.listed(tied, most=12)}.")
    if untold:
        said.append(f"The data do not show whether it beats {words.listed(untold, most=12, last='or')}.")
    return head, " ".join(said) + aside


def to_apply(found: PredictorResult) -> tuple[str, str]:
    """Which of the predictor's thresholds to apply, and why."""
    title = found.predictor.title
    if found.advice is None:
        return (
            f"No thresholds of {title} are fit to apply.",
            "None is published, and no band is shown to hold.",
        )
    return f"For {title}, apply {advised_name(found)}.", found.advice.because


def advised_name(found: PredictorResult) -> str:
    whose, published = found.advice.thresholds if found.advice else judged.OWN, found.evidence.published
    source = f" ({words.short_source(published.source)})" if published and whose == judged.PUBLISHED else ""
    return THRESHOLDS[whose] + source


def grading_options(whose: str, release_id: str) -> str:
    which = whose if whose == judged.PUBLISHED else release_id
    return f"--thresholds {which}{' --by-gene' if whose == judged.BY_GENE else ''}"


def answers(result: Result) -> list[Answer]:
    best = next(iter(ranked(result).values()))
    untested = {
        judged.PUBLISHED: "None published",
        judged.OWN: "No level reached",
        judged.BY_GENE: "Not offered",
    }
    of_bands = [_of_bands(best, *pair) for pair in untested.items()]
    return [*of_bands, _warnings(result), _changes(result)]


def _of_bands(found: PredictorResult, whose: str, otherwise: str) -> Answer:
    question = f"{words.sentence(THRESHOLDS[whose])} for {found.predictor.title}"
    verdicts = judged.verdicts(found, whose)
    if not verdicts:
        return Answer("validation", question, otherwise)
    (worst, _), *others = judged.tally_parts(verdicts)
    count = verdicts.count(worst)
    verb = ("holds" if count == 1 else "hold") if worst == HOLDS else worst
    text = f"{count} of {words.counted(len(verdicts), 'band')} {verb}"
    return Answer("validation", question, text, ", ".join(part for _, part in others), worst == CONTRADICTED)


def _warnings(result: Result) -> Answer:
    failed, passed = len(result.warnings), len(result.checks) - len(result.failed_checks)
    text = words.counted(failed, "warning") if failed else "No warning"
    return Answer("warnings", "Checks", text, f"{passed:,} passed", failed > 0)


def _changes(result: Result) -> Answer:
    question = "Since the last release"
    if result.changes is None:
        return Answer("changes", question, "This is the first")
    kinds = dict.fromkeys(notice.kind for notice in result.changes.notices)
    serious = [kind for kind in kinds if kind in SERIOUS_NOTICES]
    settings = ["Settings changed"] if result.changes.setting_values else []
    text, *others = [*serious, *settings, *list(kinds)[len(serious) :]] or ["No level lost or gained"]
    return Answer("changes", question, text, ", ".join(others[:2]).lower(), bool(serious))
