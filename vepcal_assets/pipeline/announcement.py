"""What the webhook is told of a new release."""

from collections.abc import Iterator, Sequence

from vepcal_assets.assets.studies import tally
from vepcal_assets.config.settings import Settings
from vepcal_assets.release.report import words
from vepcal_assets.release.result import SERIOUS_NOTICES, Changes, NoticeKind, Result
from vepcal_assets.stats.points import LEVELS

# What a line spells out, so that a large panel leaves room for the warnings.
_MOST_NOTICES, _MOST_PREDICTORS = 6, 3
_LEFT_TO_THE_REPORT = {NoticeKind.FILES, NoticeKind.CLEARED}


def report_url(settings: Settings, release: str) -> str:
    return f"{settings.reports_url}/{release}/report.html"


def review_command(release: str) -> str:
    return f"vepcal grade graded.vcf.gz --output regraded.vcf.gz --thresholds {release} --changes changes.tsv"


def where_to_look(settings: Settings, release: str) -> list[str]:
    return [
        f"Report: {report_url(settings, release)}",
        f"To list the variants to review in a file that you have graded: {review_command(release)}",
    ]


def news(result: Result) -> Iterator[str]:
    """The studies' verdicts, and what the release changed, the most important first."""
    if result.studies:
        yield f"Studies: {tally(result.studies)}."
    for study in result.studies:
        if failed := [assertion.name for assertion in study.assertions if assertion.passed is False]:
            yield f"- {study.title} fails {words.listed(failed)}."
    if (changes := result.changes) is None:
        yield "It is the first release in its data folder."
        return
    kinds = list(dict.fromkeys(notice.kind for notice in changes.notices))
    first = [kind for kind in kinds if kind in SERIOUS_NOTICES or kind is NoticeKind.LEVEL_GAINED]
    rest = [kind for kind in kinds if kind not in first and kind not in _LEFT_TO_THE_REPORT]
    yield f"Since release {changes.since}:"
    yield from _notices(changes, first)
    if not {NoticeKind.LEVEL_LOST, NoticeKind.LEVEL_GAINED} & set(kinds):
        yield "- No level was lost or gained."
    yield from _moved(result, changes)
    yield from _moved_by_gene(result, changes)
    yield from _notices(changes, rest)


def _line(lead: str, sentences: Sequence[str], most: int = _MOST_PREDICTORS) -> str:
    more = len(sentences) - most
    return " ".join([f"- {lead}.", *sentences[:most], *[f"And {more} more."] * (more > 0)])


def _notices(changes: Changes, kinds: Sequence[NoticeKind]) -> Iterator[str]:
    for kind in kinds:
        yield _line(kind, [notice.text for notice in changes.notices if notice.kind is kind], _MOST_NOTICES)


def _moved(result: Result, changes: Changes) -> Iterator[str]:
    sentences, total = [], 0
    for name, numbers in changes.predictors.items():
        predictor, moves = result.predictors[name].predictor, []
        for points in sorted(LEVELS):
            move = numbers[f"threshold {points:+}"]
            if move.before is not None and move.now is not None:
                before, now = (
                    words.threshold(cut, points, predictor.damaging) for cut in (move.before, move.now)
                )
                if before != now:  # as shown, which is how grading applies them
                    moves.append(f"{words.level(points)} from {before} to {now}")
        if moves:
            sentences.append(f"{predictor.title}: {', '.join(moves)}.")
            total += len(moves)
    yield _line(
        f"{words.counted(total, 'threshold')} moved" if total else "No genome-wide threshold moved", sentences
    )


def _moved_by_gene(result: Result, changes: Changes) -> Iterator[str]:
    sentences = []
    for name, levels in changes.gene_thresholds.items():
        parts = []
        for genes in levels:
            counts = {"moved": genes.moved, "lost": genes.lost, "new": genes.gained}
            what = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
            parts.append(f"{words.level(genes.points)} ({what})")
        sentences.append(f"{result.predictors[name].predictor.title}: {', '.join(parts)}.")
    if sentences:
        yield _line("Gene thresholds changed, counted in genes", sentences)
