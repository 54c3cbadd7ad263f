"""<predictor>/validation: thresholds tested on variants that did not set them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from vepcal_assets.assets.analysis import Analysis, analysis
from vepcal_assets.assets.bands import Band, bands_preview
from vepcal_assets.assets.evidence import FIELDS, SETTINGS, eligible_variants, evidence_of, fitter
from vepcal_assets.assets.joint import scores_on
from vepcal_assets.assets.past import Past, previous_release
from vepcal_assets.assets.raw import manifest_of
from vepcal_assets.assets.step import Inputs, Step
from vepcal_assets.assets.trials import (
    Advised,
    BandInGene,
    BandStanding,
    Candidate,
    Named,
    Scheme,
    Shares,
    Trial,
    TrialBand,
    given,
    trial,
)
from vepcal_assets.assets.truth import truth_key
from vepcal_assets.assets.truth_trials import truth_trials
from vepcal_assets.assets.variants import VARIANTS, cohort_of
from vepcal_assets.checks.advice import advice
from vepcal_assets.checks.check import Kind, warns
from vepcal_assets.checks.evidence import bands_hold_on_unseen_variants, lab_bands_hold, published_bands_hold
from vepcal_assets.checks.standing import CONTRADICTED, INDEPENDENT, standings
from vepcal_assets.cohort.genes import all_symbols, gene_codes, in_genes
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.validation import independent_bands, validated_bands
from vepcal_assets.files.cells import is_among
from vepcal_assets.stats.clusters import gene_clusters
from vepcal_assets.stats.inputs import Bools
from vepcal_assets.stats.points import Thresholds
from vepcal_assets.stats.rounding import as_shown
from vepcal_assets.stats.validation import (
    FOLD_REPLICATES,
    FOLDS,
    Sample,
    cross_validated,
    graded,
    judged,
)
from vepcal_assets.storage.models import Number, about, columns
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.staging import Output, read_parquet
from vepcal_assets.storage.store import Json, strict_json


class SharesRow(Shares, Named):
    variants: str = about("All, pathogenic or benign")


class PooledRow(Band, Named):
    pass


class BandRow(TrialBand, Named):
    refitted: bool = about("Whether `threshold` was fitted for this test only, as the folds' median is")
    release_threshold: Number = about("Beside a refitted threshold, the release's own: the one to apply")


class GeneRow(BandInGene, Named):
    pass


class Result(Analysis):
    validation: list[Trial] = []
    standings: list[BandStanding] = about("Each band's one verdict, over all its tests", default=[])
    advice: Advised | None = about("Null where no thresholds are fit to apply", default=None)

    @staticmethod
    def step(predictor: Predictor, settings: Settings) -> Step:
        step = analysis(
            "validation",
            predictor,
            settings,
            description=f"{predictor.title}'s thresholds, tested on variants that did not set them.",
            build=_build,
            result=Result,
            tables={
                "standings": columns(BandStanding),
                "bands": columns(BandRow),
                "shares": columns(SharesRow),
                "pooled": columns(PooledRow),
                "genes": columns(GeneRow),
            },
            reads=[*SETTINGS, "holdout.earlier", "truth"],
            fields=FIELDS,
            after=["evidence", "gene_thresholds"],
            checks=[
                warns(Kind.THRESHOLDS, bands_hold_on_unseen_variants),
                *([warns(Kind.THRESHOLDS, published_bands_hold)] if predictor.published else []),
                *([warns(Kind.THRESHOLDS, lab_bands_hold)] if predictor.thresholds else []),
            ],
            subjects={
                "not_assessed": lambda outputs: (
                    outputs[f"{predictor.name}/validation"].result(Result).validation[0].not_assessed
                )
            },
            past=lambda inputs: previous[0].id if (previous := _previous(inputs)) else None,
        )
        return replace(step, upstream=(*step.upstream, *map(truth_key, settings.truth)))


@dataclass(frozen=True)
class _Test:
    scheme: Scheme
    where: str  # the end of a sentence
    rows: Bools
    fitted: Candidate


def _build(predictor: Predictor, inputs: Inputs) -> Output:
    trials = list(_cohort_trials(predictor, inputs))
    for name in inputs.settings.truth:
        trials += truth_trials(name, predictor, inputs)
    bands = _beside_own(_table(trials, "bands", BandRow), predictor, inputs)
    shares = pd.DataFrame(
        _name(one) | {"variants": group, **row} for one in trials for group, row in one["shares"].items()
    )
    simulated = manifest_of(inputs).simulated
    found = _as_stored(predictor, inputs, trials)
    every_band = standings(found)
    overall = pd.DataFrame(every_band, columns=list(BandStanding.model_fields))
    advised = advice(found, every_band)
    tables = {"standings": overall, "bands": bands.drop(columns="driven_by"), "shares": shares}
    of_cohort = bands[~bands["scheme"].str.startswith(INDEPENDENT)]
    of_cohort = of_cohort[~of_cohort["refitted"] | of_cohort["release_threshold"].notna()]
    figures = {"validation": validated_bands(of_cohort, predictor.title, simulated=simulated)}
    if inputs.settings.truth:
        tables |= {
            "bands": bands,
            "pooled": _table(trials, "pooled", PooledRow),
            "genes": _table(trials, "by_gene", GeneRow),
        }
    for name in inputs.settings.truth:
        if len(rows := bands[bands["scheme"] == INDEPENDENT + name]):
            figures[f"validation_{name}"] = independent_bands(
                rows, f"{predictor.title} on {name}", simulated=simulated
            )
    own = trials[0]["shares"]["all"]
    return Output(
        Result.of(validation=trials, standings=overall, advice=advised and advised._asdict()),
        tables,
        {"contradicted bands": (overall["standing"] == CONTRADICTED).sum()}
        | {f"held out, {name} evidence": own[name] for name in ("right", "wrong")},
        figures,
        {"bands": _preview(bands, predictor)},
    )


def _as_stored(predictor: Predictor, inputs: Inputs, trials: list[Json]) -> Json:
    found: Json = {"validation": strict_json(trials)}
    for kind in ("evidence", "gene_thresholds"):
        found |= inputs[f"{predictor.name}/{kind}"].stored_result or {}
    return found


def _beside_own(bands: pd.DataFrame, predictor: Predictor, inputs: Inputs) -> pd.DataFrame:
    """Marks the thresholds that were fitted for a test, lest they be copied as the release's."""
    evidence = evidence_of(inputs, predictor)
    own = bands["points"].map(as_shown(evidence.reached, predictor.damaging, evidence.decimals))
    refitted = (bands["thresholds"] == "this release") & ~bands["scheme"].str.startswith(INDEPENDENT)
    return bands.assign(refitted=refitted, release_threshold=own.astype(float).where(refitted))


def _preview(bands: pd.DataFrame, predictor: Predictor) -> pd.DataFrame:
    named = bands.assign(
        thresholds=bands["thresholds"].mask(bands["refitted"], "refitted for this test only")
    )
    return bands_preview(named, predictor.damaging, "scheme", "thresholds", "release_threshold")


def _name(trial: Json) -> Json:
    return {field: trial[field] for field in Named.model_fields}


def _table(trials: list[Json], part: str, row: type[Named]) -> pd.DataFrame:
    rows = [_name(one) | band for one in trials for band in one.get(part) or ()]
    return pd.DataFrame(rows, columns=list(row.model_fields))


def _cohort_trials(predictor: Predictor, inputs: Inputs) -> Iterator[Json]:
    variants = eligible_variants(inputs, predictor)
    clusters = gene_clusters(gene_codes(variants["gene"])[0], np.ones(len(variants), bool))
    sample = Sample(variants["score"].to_numpy(), variants["label"].to_numpy(), clusters, predictor.damaging)
    others = list(given(predictor, inputs.settings.evidence.prior, variants, sample))
    tests = [
        _held_out(predictor, inputs, sample),
        _since_earlier(predictor, inputs, variants, sample),
        _since_previous(predictor, inputs, variants, sample),
    ]
    for test in filter(None, tests):
        for candidate in (test.fitted, *others):
            found = judged(sample, candidate.grades, test.rows, prior=candidate.prior)
            yield trial(test.scheme, test.where, candidate, found)


def _held_out(predictor: Predictor, inputs: Inputs, sample: Sample) -> _Test:
    options, grades = inputs.settings.evidence, graded(sample, {})
    if_none = evidence_of(inputs, predictor).why_no_level
    if not if_none:
        fit = partial(fitter(inputs, predictor), replicates=min(options.replicates, FOLD_REPLICATES))
        grades = cross_validated(sample, lambda *training: fit(*training).thresholds, seed=options.seed)
        if_none = "Too little data: no level is reached once a fifth of the variants is held out."
    unit = "variants" if sample.clusters is None else "genes"
    return _Test(
        "held-out variants" if sample.clusters is None else "held-out genes",
        f"each of {FOLDS} folds of {unit}",
        np.ones(sample.scores.size, bool),
        Candidate("this release", "Thresholds fitted on the other folds", options.prior, grades, if_none),
    )


def _since_earlier(
    predictor: Predictor, inputs: Inputs, variants: pd.DataFrame, sample: Sample
) -> _Test | None:
    if not inputs.settings.holdout.earlier:
        return None
    old = np.ones(len(variants), bool)
    thresholds: Thresholds = {}
    if_none = "The source has no alleles or Variation IDs to look up in the earlier release."
    if "earlier" in variants:
        old = (variants["earlier"] == "labelled").to_numpy()
        found = fitter(inputs, predictor)(sample.scores[old], sample.is_pathogenic[old])
        thresholds, if_none = found.thresholds, found.why_no_level
    origin = "Thresholds fitted on the variants that the earlier release had labelled"
    return _Test(
        "since earlier release",
        "the variants labelled since the earlier release",
        ~old,
        Candidate(
            "this release", origin, inputs.settings.evidence.prior, graded(sample, thresholds), if_none
        ),
    )


def _previous(inputs: Inputs) -> tuple[Release, Past] | None:
    manifest = manifest_of(inputs)
    previous = previous_release(inputs.store, manifest, cohort_of(inputs).cohort.told_apart_by)
    if previous and (now := manifest.versions.get("ClinVar")):
        # What a later ClinVar lacks was withdrawn or corrected, and not labelled since.
        return None if previous[1].release.upstream_versions.get("ClinVar", "") > now else previous
    return previous


def _since_previous(
    predictor: Predictor, inputs: Inputs, variants: pd.DataFrame, sample: Sample
) -> _Test | None:
    if (previous := _previous(inputs)) is None:
        return None
    release, past = previous
    had_chosen_genes = bool(past.release.settings.get("cohort", {}).get("genes"))
    is_new = _labelled_since(release, inputs[VARIANTS].tables["variants"], had_chosen_genes)
    thresholds: Thresholds = {}
    prior, if_none = (
        inputs.settings.evidence.prior,
        f"Release {release.id} has no thresholds for this predictor.",
    )
    then = past.predictors.get(predictor.name)
    if then and (then.predictor.key, then.predictor.damaging) == (predictor.key, predictor.damaging):
        thresholds, prior = then.evidence.thresholds, then.evidence.prior
        if then.joint:  # those thresholds hold only on that release's scale
            scales = {name: one.joint for name, one in past.predictors.items() if one.joint}
            rows = inputs[VARIANTS].table("variants").loc[variants.index]
            sample = sample._replace(scores=scores_on(scales, predictor.name, rows))
    origin = f"The thresholds of release {release.id}"
    return _Test(
        "since previous release",
        "the variants labelled since the previous release",
        is_new[variants.index],
        Candidate("previous release", origin, prior, graded(sample, thresholds), if_none),
    )


@lru_cache(maxsize=1)  # every predictor asks, and the table's path changes with its content
def _labelled_since(release: Release, table: Path, had_chosen_genes: bool) -> Bools:
    """Whether each variant is new since the release, or has changed class."""
    wanted = ["variant", "label", "gene"]
    now, then = read_parquet(table, wanted), release.variants(wanted)
    as_pathogenic, as_benign = (
        is_among(now["variant"], then.loc[rows, "variant"]) for rows in (then["label"], ~then["label"])
    )
    is_new = ~np.where(now["label"], as_pathogenic, as_benign)
    # Thresholds made for chosen genes claim nothing about the others.
    return is_new & in_genes(now["gene"], all_symbols(then["gene"])) if had_chosen_genes else is_new
