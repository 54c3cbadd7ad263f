"""The differences between two releases that a reader should know of, as sentences."""

from collections.abc import Iterator, Mapping

from vepcal_assets.checks.standing import THRESHOLDS
from vepcal_assets.release.report import judged, words
from vepcal_assets.release.result import Notice, NoticeKind, PredictorResult, Result

Found = Iterator[tuple[NoticeKind, str]]


def notices(last: Result, result: Result, rescored: Mapping[str, int]) -> list[Notice]:
    """The most important kind first. `rescored` counts each predictor's variants whose score changed."""
    found = [*_of_panel(last, result, rescored), *_of_inputs(last, result)]
    titles: dict[tuple[NoticeKind, str], list[str]] = {}  # predictors with the same notice share it
    for name, now in result.predictors.items():
        for notice in _of_predictor(last.predictors[name], now) if name in last.predictors else ():
            titles.setdefault(notice, []).append(now.predictor.title)
    found += [(kind, f"{words.listed(names)}: {text}") for (kind, text), names in titles.items()]
    found.sort(key=lambda one: list(NoticeKind).index(one[0]))
    return [Notice(kind=kind, text=text) for kind, text in found]


def _of_predictor(before: PredictorResult, now: PredictorResult) -> Found:
    then, cuts = before.shown(), now.shown()
    for kind, side, others, tense in (
        (NoticeKind.LEVEL_LOST, before, cuts, "was"),
        (NoticeKind.LEVEL_GAINED, now, then, "at"),
    ):
        damaging = side.predictor.damaging
        if levels := [
            f"{words.level(points)} ({tense} {words.rule(cut, points, damaging)})"
            for points, cut in side.shown().items()
            if points not in others
        ]:
            yield kind, f"{words.listed(levels)}."
    offered = judged.offers_gene_thresholds(now)
    if now.gene_thresholds and offered != judged.offers_gene_thresholds(before):
        yield NoticeKind.OFFERED if offered else NoticeKind.WITHDRAWN, now.gene_thresholds.reason
    was, is_now = _contradicted(before), _contradicted(now)
    for kind, bands, known in ((NoticeKind.CONTRADICTED, is_now, was), (NoticeKind.CLEARED, was, is_now)):
        for grounds, points in bands.items():
            if levels := [words.level(level) for level in points if level not in known.get(grounds, [])]:
                yield kind, f"{words.listed(levels)} of {grounds}."


def _contradicted(found: PredictorResult) -> dict[str, list[int]]:
    """The contradicted levels of each set of thresholds."""
    return {phrase: judged.contradicted(found, whose) for whose, phrase in THRESHOLDS.items()}


def _of_panel(last: Result, result: Result, rescored: Mapping[str, int]) -> Found:
    for kind, side, other in ((NoticeKind.DROPPED, last, result), (NoticeKind.ADDED, result, last)):
        if titles := [one.predictor.title for n, one in side.predictors.items() if n not in other.predictors]:
            yield kind, f"{words.listed(titles)}."
    for name, count in rescored.items():
        if count:
            variants = words.counted(count, "variant")
            title = result.predictors[name].predictor.title
            yield (
                NoticeKind.SCORES,
                f"{title}: the score changed, appeared or vanished for {variants} in both releases.",
            )
    then, now = (
        [side.predictors[row.predictor].predictor.title for row in side.comparison.ranking[:1]]
        for side in (last, result)
    )
    if then and now and then != now and last.comparison.ranking[0].predictor in result.predictors:
        yield NoticeKind.FIRST_PLACE, f"{now[0]} ranks first, where {then[0]} did."


def _of_inputs(last: Result, result: Result) -> Found:
    then, now = last.release, result.release
    old, new = then.input_checksums, now.input_checksums
    for files, what in (
        ([name for name in new if name in old and new[name] != old[name]], "Same name, other content"),
        ([name for name in new if name not in old], "New"),
        ([name for name in old if name not in new], "Not read this time"),
    ):
        if files:
            yield NoticeKind.FILES, f"{what}: {words.listed(files, most=8)}."
    versions = [
        (side.upstream_versions | {"vepcal": side.vepcal_version} | side.libraries) for side in (then, now)
    ]
    for name, version in versions[1].items():
        if versions[0].get(name, version) != version:
            yield NoticeKind.VERSIONS, f"{name} went from {versions[0][name]} to {version}."
