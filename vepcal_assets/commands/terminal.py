"""The summary that `vepcal run` prints."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from vepcal_assets.assets import calibration, comparison, evidence, shape, studies, truth
from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Outputs
from vepcal_assets.assets.variants import VARIANTS, Cohort, cohort_of
from vepcal_assets.config.settings import Settings
from vepcal_assets.pipeline.outcome import Outcome
from vepcal_assets.release.publishing import Publication
from vepcal_assets.release.report import conclusion, words
from vepcal_assets.release.result import SERIOUS_NOTICES, Result
from vepcal_assets.stats.rounding import as_shown
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.staging import Result as Stored

MOST_IN_FULL = 3  # predictors whose bins and shapes are printed
MOST_WARNINGS = 12


def print_summary(settings: Settings, outcome: Outcome, *, stderr: bool) -> None:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.width = max(console.width, 110)  # a narrower table would cut numbers short
    outputs = Outputs(settings, plan(settings))
    if settings.source.kind == "demo":
        console.print(words.SIMULATED, style="bold yellow")
    if not outcome.errors:
        _print_results(console, outputs, outcome.materialized)
    for notice in outcome.notices:
        console.print(f"Note: {notice}", style="yellow")
    # After an error, warnings are mostly its effects, and would bury it.
    warnings = [] if outcome.errors else outcome.warnings
    if outcome.checks:
        console.print(f"Checks: {outcome.tally}.")
    for check in warnings[:MOST_WARNINGS]:
        console.print(f"  Warning: {check.asset} {check.name}. {check.description}", style="yellow")
        console.print(f"    {check.advice}")
    if len(warnings) > MOST_WARNINGS:
        console.print(f"  And {len(warnings) - MOST_WARNINGS} more, which the report and the UI list.")
    if outcome.release:
        result = Release(outputs.store, outcome.release).result(Result)
        if outcome.release_outcome == Publication.NEW:
            _print_changes(console, result)
        _print_advice(console, result)
        console.print(f"Release {outcome.release}: {outcome.release_outcome}.", style="bold")
        console.print(f"Report: {outputs.store.releases / outcome.release / 'report.html'}")
    elif outcome.errors:
        console.print("No release was written.")
    else:
        console.print(f"Materialized {', '.join(outcome.materialized)}.")


def _print_changes(console: Console, result: Result) -> None:
    for notice in result.changes.notices if result.changes else ():
        if notice.kind in SERIOUS_NOTICES:
            console.print(f"{notice.kind}. {notice.text}", style="yellow")


def _print_advice(console: Console, result: Result) -> None:
    best = next(iter(conclusion.ranked(result).values()))
    console.print(" ".join(conclusion.to_apply(best)))


def _print_funnel(console: Console, title: str, cohort: Cohort | truth.TruthSet) -> None:
    console.print(
        f"{title}: {cohort.pathogenic:,} pathogenic and {cohort.benign:,} benign missense variants, "
        f"from {cohort.input:,} records."
    )
    if cohort.excluded:
        console.print("Excluded: " + ", ".join(f"{n:,} {why}" for why, n in cohort.excluded.items()) + ".")


def _print_cohort(console: Console, outputs: Outputs) -> None:
    found = cohort_of(outputs)
    _print_funnel(console, "Cohort", found.cohort)
    for note in dict.fromkeys((*found.notes, *found.absent.values())):
        console.print(f"Note: {note}")


def _print_results(console: Console, outputs: Outputs, materialized: Sequence[str]) -> None:
    def made(key: str, model: type[Stored]) -> Stored | None:
        return outputs[key].result(model) if key in materialized and not outputs[key].skipped else None

    if VARIANTS in materialized:
        _print_cohort(console, outputs)
    for name in outputs.settings.truth:
        if labels := made(truth.truth_key(name), truth.TruthSet):
            _print_funnel(console, f"Truth set {name}", labels)
            for note in labels.notes:
                console.print(f"Note: {note}")
    panel, thresholds, unreached = outputs.settings.panel, [], []
    for predictor in panel:
        bins = made(f"{predictor.name}/calibration", calibration.Result)
        shapes = made(f"{predictor.name}/shape", shape.Result)
        levels = made(f"{predictor.name}/evidence", evidence.Result)
        if len(panel) <= MOST_IN_FULL or not levels:
            if bins:
                console.print(_calibration(predictor.title, bins))
            if shapes:
                console.print(_shape(predictor.title, shapes))
        if bins and bins.in_training_list:
            console.print(
                f"Note: {bins.in_training_list:,} variants in {predictor.name}'s training list are left out."
            )
        if levels:
            cuts = as_shown(levels.evidence.reached, predictor.damaging, levels.evidence.decimals)
            shown = [
                words.threshold(cuts.get(int(level)), level, predictor.damaging) for level in words.LEVELS
            ]
            thresholds.append([predictor.name, words.number(bins and bins.auroc), *shown])
            if levels.evidence.why_no_level:
                unreached.append(f"{predictor.name}: {levels.evidence.why_no_level}")
    if thresholds:
        title = "Evidence thresholds by points (BP4 negative, PP3 positive)"
        console.print(_table(title, ["", "AUROC", *words.LEVELS], thresholds))
    for sentence in unreached:
        console.print(sentence, style="yellow")
    if (compared := made(comparison.COMPARISON, comparison.Result)) and len(compared.ranking) > 1:
        console.print(_ranking(compared))
    if (rerun := made(studies.STUDIES, studies.Result)) and rerun.studies:
        _print_studies(console, rerun.studies)


def _print_studies(console: Console, found: list[studies.Study]) -> None:
    shared = words.in_all([study.differences for study in found])
    for study in found:
        figures = (figure.shown for figure in study.headline)
        console.print(_table(f"Study: {study.title}", ["", "The paper", "This release"], figures))
        assertions = ([one.claim, one.observed, one.bound, one.verdict] for one in study.assertions)
        console.print(_table("", ["Its assertions", "Observed", "Bound", "Verdict"], assertions))
        for note in filter(None, (study.caveat, *study.differences)):
            if note not in shared:
                console.print(f"Note: {note}")
    console.print(f"\nStudies: {studies.tally(found)}.", style="bold")
    console.print(" ".join(shared))


def _table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> Table:
    table = Table(
        title=title and f"\n{title}",
        caption=caption,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        collapse_padding=True,
    )
    table.title_justify = table.caption_justify = "left"
    table.title_style = "bold"
    for position, header in enumerate(headers):
        table.add_column(header, justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _calibration(title: str, found: calibration.Result) -> Table:
    curve = found.calibration
    return _table(
        f"{title}: calibration",
        ["Scores", "Pathogenic", "Benign", "Fraction", "95% interval", "Likelihood ratio", "Posterior"],
        (
            [
                words.interval(row.low, row.high, ".4g"),
                f"{row.n_pathogenic:,}",
                f"{row.n_benign:,}",
                words.percent(row.fraction, 2),
                words.interval(row.ci_low, row.ci_high, ".2%"),
                words.bin_ratio(row),
                words.percent(row.posterior),
            ]
            for row in curve.bins
        ),
        f"The cohort is {words.percent(curve.pathogenic_share)} pathogenic; posteriors are at the prior "
        f"{curve.prior:g}. End-to-end ratio {words.number(curve.end_to_end_ratio, '.2f')}; "
        f"crosses 50% at {words.number(curve.crossing)}; AUROC {words.number(found.auroc, '.4f')}.",
    )


def _ranking(compared: comparison.Result) -> Table:
    return _table(
        "Ranking, by AUROC on the variants that each pair scores",
        ["", "Standing", "Gap to the first", "Its interval", "Pathogenic scored", "Benign scored"],
        (
            [
                row.predictor,
                row.standing,
                words.number(row.difference, "z.3f"),
                words.interval(row.adjusted_low, row.adjusted_high),
                words.percent(row.coverage_pathogenic),
                words.percent(row.coverage_benign),
            ]
            for row in compared.ranking
        ),
    )


def _shape(title: str, found: shape.Result) -> Table:
    figures = ("mean", "sd", "skewness", "excess_kurtosis", "bimodality_coefficient", "dip_p")
    return _table(
        f"{title}: shape",
        ["", "n", "Mean", "SD", "Skewness", "Excess kurtosis", "Bimodality", "Dip p"],
        (
            [name, f"{row.n:,}", *(words.number(getattr(row, f), ".4f") for f in figures)]
            for name, row in found.shape.items()
        ),
    )
