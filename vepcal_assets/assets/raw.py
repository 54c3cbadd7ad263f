"""clinvar_raw: the source's records, in one set of columns."""

import datetime
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vepcal_assets.assets.step import Inputs, Outputs, Step
from vepcal_assets.checks import cohort
from vepcal_assets.checks.check import Kind, warns
from vepcal_assets.cohort import labels
from vepcal_assets.cohort.funnel import REASONS
from vepcal_assets.config.declared import declare
from vepcal_assets.config.predictors import CATALOGUE, Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.figures.bars import bars
from vepcal_assets.sources import loader
from vepcal_assets.sources.raw import RAW_COLUMNS, Manifest, Snapshot, score_column
from vepcal_assets.storage.models import Column, Model
from vepcal_assets.storage.staging import Output

RAW = "clinvar_raw"
MAX_AGE_DAYS = 90
LABELS = ["significance", "review_status"]  # quicker to read as codes than as text
# The fields of a predictor that bear on reading its scores.
READING = Predictor.model_fields.keys() - {
    "cutoffs",
    "checks",
    "step",
    "published",
    "training",
    "population",
    "thresholds",
}


class Result(Model):
    manifest: Manifest


def step(settings: Settings) -> Step:
    source = settings.source
    # A table's scores are read along with it. The other sources cache the whole catalogue.
    read = [p for p in settings.panel if source.kind == "table" and p.is_in_source]
    scores = {
        score_column(key): Column("double", "The predictor's most damaging score", required=False)
        for key in (*CATALOGUE, *(predictor.key for predictor in read))
    }
    meant_to_be_current = source.kind in ("myvariant", "clinvar") and not source.release
    checks = []
    if meant_to_be_current:
        checks.append(warns(Kind.INPUT, cohort.clinvar_is_recent, max_age_days=MAX_AGE_DAYS))
    if source.kind == "myvariant":
        checks.append(warns(Kind.INPUT, cohort.download_is_known_whole))
    return Step(
        RAW,
        "The source's records in one set of columns, with a manifest of where they came from.",
        _build,
        declare(settings, "source", panel=read, fields=READING),
        Result,
        {"records": RAW_COLUMNS | scores},
        checks=checks,
        subjects={"today": lambda _: datetime.datetime.now(datetime.UTC).date()},
        live=source.is_live,
    )


def manifest_of(outputs: Inputs | Outputs) -> Manifest:
    return outputs[RAW].result(Result).manifest


def prune_cache(outputs: Outputs) -> None:
    """Deletes old copies of ClinVar. It is for after a release, so that a bad month evicts no good one."""
    if (outputs.store.cache / "clinvar").exists():
        from vepcal_assets.sources.clinvar.cache import prune  # requests is slow to import

        names, conversion = manifest_of(outputs).checksums, outputs[RAW].tables["records"]
        prune(outputs.settings, outputs.store, names_in_use=names, conversion=conversion)


def snapshot_columns(snapshot: Snapshot, names: list[str]) -> pa.Table:
    if not isinstance(snapshot.records, Path):
        return snapshot.records.select(names)
    with pq.ParquetFile(snapshot.records, read_dictionary=LABELS) as file:
        return file.read(names)


def _build(inputs: Inputs) -> Output:
    settings = inputs.settings
    snapshot = loader(settings.source.kind).load(settings, inputs.store, cache_if_down=inputs.cache_if_down)
    manifest = snapshot.manifest
    kinds = Counter[str]()
    for term in snapshot_columns(snapshot, ["significance"])["significance"].value_counts().to_pylist():
        kinds[labels.classify(term["values"])] += term["counts"]
    counts = {REASONS.get(kind, kind.title()): count for kind, count in kinds.most_common()}
    return Output(
        Result(manifest=manifest),
        {"records": snapshot.records},
        {"records": manifest.records, **manifest.versions},
        {"labels": bars("Raw records by label", counts, simulated=manifest.simulated)},
        notice=snapshot.notice,
    )
