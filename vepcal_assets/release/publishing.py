"""The release: verifies everything staged, and publishes it as an immutable folder."""

import datetime
import shutil
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

import pandas as pd

from vepcal_assets.assets import earlier, studies
from vepcal_assets.assets.analysis import present
from vepcal_assets.assets.comparison import COMPARISON
from vepcal_assets.assets.raw import RAW, manifest_of, prune_cache
from vepcal_assets.assets.score_index import index_of
from vepcal_assets.assets.step import Outputs, Step
from vepcal_assets.assets.transcripts import TRANSCRIPTS, Transcripts
from vepcal_assets.assets.truth import truth_key
from vepcal_assets.assets.variants import VARIANTS, cohort_of
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files.spreadsheet import write_csv
from vepcal_assets.release import history
from vepcal_assets.release.result import CheckResult, Description, Provenance, Result
from vepcal_assets.sources import loader
from vepcal_assets.sources.transcripts import IN_RELEASE
from vepcal_assets.storage import releases
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.store import (
    Json,
    code_version,
    file_signature,
    fingerprint,
    json_text,
    library_versions,
)

RELEASE = "release"
OFFENDING_ROWS = 100  # kept for each failed check
_TOO_LARGE_FOR_CSV = {"model", "records", "variants"}
Content = TypeVar("Content")


class Publication(StrEnum):
    NEW = "published"
    UNCHANGED = "unchanged, so nothing new was published"
    CURRENT_AGAIN = "an older release with the same inputs and settings, which is current again"


def publish(outputs: Outputs) -> tuple[Result, Publication]:
    """Makes the release of the staged outputs current, and writes it unless it exists."""
    store = outputs.store
    local_inputs = _local_inputs(outputs)  # before they are verified, so that a later edit is never covered
    identity = _identity(outputs)
    with store.lock(RELEASE):
        checks = [check for key in outputs.steps for check in checked(outputs, key)]
        if existing := next(store.releases.glob(f"*-{identity}"), None):
            release, pointer = Release(store, existing.name), releases.latest_pointer(store)
            release.verify()
            was_current = pointer is not None and pointer.id == release.id
            publication = Publication.UNCHANGED if was_current else Publication.CURRENT_AGAIN
            result = release.result(Result)
        else:
            release = Release(store, f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d}-{identity}")
            publication = Publication.NEW
            with store.atomically(release.folder) as draft:
                result = _write(draft, Result.model_validate(gathered(release.id, outputs, checks)), outputs)
        covers = {"local": local_inputs, "upstream": manifest_of(outputs).upstream}
        releases.make_current(store, release.id, covers)
        prune_cache(outputs)
    return result, publication


def covering_release(outputs: Outputs) -> Release | None:
    """The current release if it is whole and covers today's inputs, judged from their metadata alone."""
    pointer, source = releases.latest_pointer(outputs.store), outputs.settings.source
    if pointer is None or pointer.covers.get("local") != _local_inputs(outputs):
        return None
    if source.is_live and loader(source.kind).probe(source) != pointer.covers.get("upstream"):
        return None
    release = releases.find_release(outputs.store)
    release.verify()
    return release


def release_version(settings: Settings, steps: Iterable[Step]) -> str:
    """Changes with the code, and with any setting that a release records."""
    return fingerprint(code_version(), [step.version for step in steps], settings.recorded())


def _files(outputs: Outputs) -> list[Path]:
    return list(dict.fromkeys(path for step in outputs.steps.values() for path in step.files))


def _identity(outputs: Outputs) -> str:
    # Earlier releases are no part of it, so the same inputs always lead back to the same release.
    files = outputs.store.checksums(_files(outputs))
    return fingerprint(
        release_version(outputs.settings, outputs.steps.values()), outputs[VARIANTS].fingerprint, files
    )


def _local_inputs(outputs: Outputs) -> str:
    # Without the inode's time, which a backup or a change of owner moves though the content stays.
    files = [(str(path), file_signature(path)[:2]) for path in _files(outputs)]
    return fingerprint(release_version(outputs.settings, outputs.steps.values()), files)


def checked(outputs: Outputs, key: str) -> Iterator[CheckResult]:
    """Runs a step's checks, and raises an error if a blocking one fails."""
    for check, verdict in outputs.verdicts(key):
        if check.blocking and not verdict.passed:
            raise VepcalError(f"{key} fails the check {check.name}. {verdict.summary} {check.advice}")
        yield CheckResult.of(
            asset=key,
            name=check.name,
            passed=verdict.passed,
            blocking=check.blocking,
            kind=check.kind,
            of_study=check.of_study,
            description=verdict.summary,
            advice="" if verdict.passed else check.advice,
            observed=verdict.observed,
            required=verdict.required,
            offending=verdict.offending.head(OFFENDING_ROWS),
        )


def _predictor(predictor: Predictor, outputs: Outputs) -> Json:
    fields = {"predictor": predictor.model_dump(include=set(Description.model_fields))}
    for key in outputs.steps:
        if key.startswith(f"{predictor.name}/"):
            fields |= outputs[key].stored_result or {}
    if predictor.indexed:
        fields["predictor"]["terms"] = index_of(outputs, predictor).credit
    return fields


def gathered(release_id: str, outputs: Outputs, checks: list[CheckResult]) -> Json:
    """The keys of result.json that these steps make, which are all of them for a whole plan."""
    manifest, cohort = manifest_of(outputs), cohort_of(outputs)
    then = (
        outputs[earlier.EARLIER].result(earlier.Result).manifest if earlier.EARLIER in outputs.steps else None
    )
    predictors = {predictor.name: _predictor(predictor, outputs) for predictor in present(outputs)}
    checksums = (
        manifest.checksums | (then.checksums if then else {}) | outputs.store.checksums(_files(outputs))
    )
    notes = [*cohort.notes, *filter(None, [outputs[RAW].notice])]
    for found in predictors.values():
        if index := found.get("score_index"):
            checksums |= index["checksums"]
            notes += index["notes"]
    transcripts = outputs[TRANSCRIPTS].result(Transcripts) if TRANSCRIPTS in outputs.steps else None
    provenance = Provenance(
        id=release_id,
        **manifest.model_dump(include={"source", "simulated", "curated", "assembly", "origin", "credit"}),
        upstream_versions=manifest.versions,
        input_checksums=checksums | (transcripts.checksums if transcripts else {}),
        earlier_release=then,
        transcripts=transcripts,
        settings=outputs.settings.recorded(),
        vepcal_version=code_version(),
        libraries=library_versions(),
        notes=list(dict.fromkeys(notes)),
    )
    made = {key: outputs[key].stored_result or {} for key in outputs.steps}
    return {
        "release": provenance,
        "cohort": cohort.cohort,
        **made.get(studies.STUDIES, {}),
        "truth": {name: made[truth_key(name)] for name in outputs.settings.truth if truth_key(name) in made},
        "predictors": predictors,
        "skipped_predictors": cohort.absent,
        **({"comparison": made[COMPARISON]} if COMPARISON in made else {}),
        "checks": checks,
    }


def _by_file_name[Content](named: Iterable[tuple[list[str], Content]]) -> dict[str, Content]:
    files: dict[str, Content] = {}
    for parts, content in named:
        if (name := "_".join(filter(None, parts))) in files:
            raise SettingsError(f"Two files of the release would be named {name}. Rename that predictor.")
        files[name] = content
    return files


def write_outputs(
    folder: Path, outputs: Outputs, **more: pd.DataFrame
) -> tuple[dict[str, pd.DataFrame], dict[str, bytes]]:
    """Writes the variants and each step's tables and figures, and returns the last two by file name."""
    steps = outputs.steps.values()
    tables: dict[str, pd.DataFrame] = _by_file_name(
        ([step.predictor, step.kind, "" if name == step.kind else name], outputs[step.key].table(name))
        for step in steps
        for name in outputs[step.key].tables
        if name not in _TOO_LARGE_FOR_CSV
    )
    tables |= more
    figures = _by_file_name(
        ([step.predictor, name], outputs[step.key].figure(name))
        for step in steps
        for name in outputs[step.key].figures
    )
    simulated = manifest_of(outputs).simulated
    for subfolder in ("tables", "figures"):
        (folder / subfolder).mkdir(parents=True)
    for name, table in tables.items():
        marked = table.assign(simulated=True) if simulated else table
        write_csv(marked, folder / "tables" / f"{name}.csv")
    for name, svg in figures.items():
        (folder / "figures" / f"{name}.svg").write_bytes(svg)
    shutil.copyfile(outputs[VARIANTS].tables["variants"], folder / "variants.parquet")
    return tables, figures


def _write(folder: Path, result: Result, outputs: Outputs) -> Result:
    from vepcal_assets.release.report.page import render  # Jinja is slow to import

    changes, changed_variants = history.changes(result, outputs)
    result = result.model_copy(update={"changes": changes})
    more = {} if changed_variants is None else {"changes": changed_variants}
    tables, figures = write_outputs(folder, outputs, **more)
    if TRANSCRIPTS in outputs.steps:
        shutil.copyfile(outputs[TRANSCRIPTS].tables["model"], folder / IN_RELEASE)
    (folder / "report.html").write_text(render(result, tables, figures, folder / "variants.parquet"), "utf-8")
    (folder / releases.RESULT).write_text(json_text(result.model_dump(mode="json")), "utf-8")
    releases.write_checksums(outputs.store, folder)
    return result
