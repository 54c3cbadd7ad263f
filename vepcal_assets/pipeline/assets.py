"""Each step as one asset with its checks, and the release."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from vepcal_assets.assets.comparison import COMPARISON
from vepcal_assets.assets.earlier import EARLIER
from vepcal_assets.assets.step import Outputs, Step
from vepcal_assets.checks.check import Check, Verdict
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import ServiceError
from vepcal_assets.pipeline import metadata
from vepcal_assets.pipeline.batches import side_by_side
from vepcal_assets.pipeline.ending import ENDING
from vepcal_assets.pipeline.events import blocked, failure
from vepcal_assets.pipeline.outcome import Fault
from vepcal_assets.pipeline.schedule import UNATTENDED_TAG
from vepcal_assets.pipeline.tables import TABLES
from vepcal_assets.release.publishing import RELEASE, publish
from vepcal_assets.storage.staging import Staged
from vepcal_assets.storage.store import code_version, step_code_version

DOWNLOAD_RETRIES = dg.RetryPolicy(max_retries=3, delay=300, backoff=dg.Backoff.EXPONENTIAL)
Event = dg.MaterializeResult[Any] | dg.AssetCheckResult


def asset_key(name: str) -> dg.AssetKey:
    return dg.AssetKey(name.split("/"))


def _described(description: str, settings: Settings) -> str:
    return f"Simulated data. {description}" if settings.source.kind == "demo" else description


def _group(step: Step) -> str:
    """The lineage view shows only a key's last part, so the group has to name the predictor."""
    if step.predictor == "truth":
        return "truth"
    if step.predictor:
        return f"{step.predictor.replace('-', '_')}_{'analyses' if step.upstream else 'file'}"
    return "results" if step.key in (COMPARISON, "studies") else "variants"


def _spec(step: Step, settings: Settings) -> dg.AssetSpec:
    """It holds no value of a setting, since the UI keeps it while each run reads the settings afresh."""
    return dg.AssetSpec(
        asset_key(step.key),
        description=_described(step.description, settings),
        deps=map(asset_key, step.upstream),
        group_name=_group(step),
        skippable=True,
        code_version=step_code_version(),
    ).with_io_manager_key(TABLES)


def _resources(settings: Settings) -> set[str]:
    # A cluster's workers open and close their resources at every step, not at the run's end.
    return set() if settings.cluster.broker else {ENDING}


@dataclass
class _Made:
    """What came of one step."""

    step: Step
    staged: Staged | None = None
    shown: metadata.Metadata = field(default_factory=dict)
    verdicts: list[tuple[Check, Verdict]] = field(default_factory=list)
    error: Exception | None = None


def batch_assets(
    name: str, batch: Sequence[Step], settings: Settings, steps: Sequence[Step]
) -> dg.AssetsDefinition:
    # Subsettable, so that an asset can be made alone, and a check run again without its asset.
    @dg.multi_asset(
        name=name,
        specs=[_spec(step, settings) for step in batch],
        check_specs=[
            dg.AssetCheckSpec(
                check.name, asset=asset_key(step.key), description=check.claim, blocking=check.blocking
            )
            for step in batch
            for check in step.checks
        ],
        can_subset=True,
        required_resource_keys=_resources(settings),
        retry_policy=DOWNLOAD_RETRIES if batch[0].live or batch[0].key == EARLIER else None,
    )
    def compute(context: dg.AssetExecutionContext) -> Iterator[Event]:
        unattended = UNATTENDED_TAG in context.run.tags
        # A scheduled run must not pass last month's cache off as a refresh.
        outputs = Outputs(settings, steps, cache_if_down=not unattended)
        assets = {key.to_user_string() for key in context.selected_asset_keys}
        checks: dict[str, set[str]] = {}
        for check in context.selected_asset_check_keys:
            checks.setdefault(check.asset_key.to_user_string(), set()).add(check.name)

        def make(step: Step) -> _Made:
            return _make(step, outputs, step.key in assets, checks.get(step.key, set()))

        finished = []
        for made in side_by_side(make, [step for step in batch if step.key in assets or step.key in checks]):
            yield from _events(made, context)
            finished.append(made)
        _raise_faults(finished, may_retry=unattended)

    return compute


def _make(step: Step, outputs: Outputs, materialize: bool, checks: Collection[str]) -> _Made:
    made = _Made(step)
    try:
        if materialize:
            staged = outputs.materialize(step.key)
            made.shown = metadata.of_output(step, staged, simulated=outputs.settings.source.kind == "demo")
            made.staged = staged
        made.verdicts.extend(outputs.verdicts(step.key, checks))
    except Exception as error:
        made.error = error  # raised once the op's other assets are recorded
    return made


def _events(made: _Made, context: dg.AssetExecutionContext) -> Iterator[Event]:
    key = asset_key(made.step.key)
    if made.staged:
        if made.staged.notice:
            context.log.warning(made.staged.notice)
        # Metadata on the result itself would be stored twice.
        context.add_asset_metadata(made.shown, asset_key=key)
        yield dg.MaterializeResult(asset_key=key, data_version=dg.DataVersion(made.staged.fingerprint))
    for check, verdict in made.verdicts:
        if not (verdict.passed or check.of_study):
            context.log.warning(f"{made.step.key} fails {check.name}. {verdict.summary} {check.advice}")
        yield dg.AssetCheckResult(
            asset_key=key,
            check_name=check.name,
            passed=bool(verdict.passed),
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
            description=metadata.markdown_text(verdict.summary),
            metadata=metadata.of_verdict(check, verdict),
        )


def _raise_faults(finished: Sequence[_Made], *, may_retry: bool) -> None:
    """Fails the op with plain sentences. A person at the keyboard is not kept waiting for retries."""
    if errors := [made.error for made in finished if made.error]:
        retry = may_retry and all(isinstance(error, ServiceError) for error in errors)
        raise failure([Fault.of(error) for error in errors], retry=retry)
    if sentences := [
        f"{made.step.key} fails the check {check.name}. {verdict.summary} {check.advice}"
        for made in finished
        for check, verdict in made.verdicts
        if check.blocking and not verdict.passed
    ]:
        raise blocked(sentences)


def release_asset(settings: Settings, steps: Sequence[Step]) -> dg.AssetsDefinition:
    description = "An immutable folder with result.json, report.html, the variants, tables and figures."
    stale_after = datetime.timedelta(days=settings.schedule.stale_after_days)
    feeding_others = {key for step in steps for key in step.upstream}
    spec = dg.AssetSpec(
        RELEASE,
        description=_described(description, settings),
        deps=[asset_key(step.key) for step in steps if step.key not in feeding_others],
        code_version=code_version(),
        group_name="results",
        freshness_policy=dg.FreshnessPolicy.time_window(stale_after) if settings.schedule.enabled else None,
    )

    @dg.multi_asset(
        name=RELEASE, specs=[spec.with_io_manager_key(TABLES)], required_resource_keys=_resources(settings)
    )
    def release() -> Iterator[Event]:
        try:
            result, publication = publish(Outputs(settings, steps))
        except Exception as error:
            raise failure([Fault.of(error)], retry=False) from None
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(result.release.id),
            metadata=metadata.of_release(result, settings, publication.value),
        )

    return release
