"""Each step as one asset with its checks, and the release."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dagster as dg

from vepcal_assets.assets.comparison import COMPARISON
from vepcal_assets.assets.earlier import EARLIER
from vepcal_assets.assets.step import Outputs, Step
from vepcal_assets.checks.check import Check, Verdict
from vepcal_assets.config.declared import declared_values
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import ServiceError
from vepcal_assets.pipeline import metadata
from vepcal_assets.pipeline.events import failure
from vepcal_assets.pipeline.outcome import Fault
from vepcal_assets.pipeline.schedule import SCHEDULE_TAG
from vepcal_assets.release.publishing import RELEASE, publish, release_version

DOWNLOAD_RETRIES = dg.RetryPolicy(max_retries=3, delay=300, backoff=dg.Backoff.EXPONENTIAL)


def asset_key(name: str) -> dg.AssetKey:
    return dg.AssetKey(name.split("/"))


def _is_scheduled(context: dg.AssetExecutionContext) -> bool:
    return SCHEDULE_TAG in context.run.tags


@contextmanager
def _plain_failures(context: dg.AssetExecutionContext) -> Iterator[None]:
    """Shows an expected error as its sentence. A person at the keyboard is not kept waiting for retries."""
    try:
        yield
    except Exception as error:
        retry = isinstance(error, ServiceError) and _is_scheduled(context)
        raise failure(Fault.of(error), retry=retry) from None


def _described(description: str, settings: Settings) -> str:
    return f"Simulated data. {description}" if settings.source.kind == "demo" else description


def _group(step: Step) -> str:
    """The lineage view shows only a key's last part, so the group has to name the predictor."""
    if step.predictor:
        return f"{step.predictor.replace('-', '_')}_{'analyses' if step.upstream else 'file'}"
    return "results" if step.key == COMPARISON else "variants"


def step_asset(step: Step, settings: Settings, steps: Sequence[Step]) -> dg.AssetsDefinition:
    key = asset_key(step.key)
    spec = dg.AssetSpec(
        key,
        description=_described(step.description, settings),
        deps=map(asset_key, step.upstream),
        group_name=_group(step),
        skippable=True,
        code_version=step.version,
        metadata=metadata.of_settings(declared_values(step.settings)),
    )
    checks = [
        dg.AssetCheckSpec(check.name, asset=key, description=check.claim, blocking=check.blocking)
        for check in step.checks
    ]

    # Subsettable, so that a check can be run again without its asset.
    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec],
        check_specs=checks,
        can_subset=True,
        retry_policy=DOWNLOAD_RETRIES if step.live or step.key == EARLIER else None,
    )
    def compute(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        # A scheduled run must not pass last month's cache off as a refresh.
        outputs = Outputs(settings, steps, cache_if_down=not _is_scheduled(context))
        with _plain_failures(context):
            if key in context.selected_asset_keys:
                staged = outputs.materialize(step.key)
                if staged.notice:
                    context.log.warning(staged.notice)
                yield dg.MaterializeResult(
                    asset_key=key,
                    data_version=dg.DataVersion(staged.fingerprint),
                    metadata=metadata.of_output(step, staged, simulated=settings.source.kind == "demo"),
                )
            selected = {check.name for check in context.selected_asset_check_keys}
            for check, verdict in outputs.verdicts(step.key, selected):
                if not verdict.passed:
                    context.log.warning(f"{step.key} fails {check.name}. {verdict.summary} {check.advice}")
                yield _check_result(key, check, verdict)

    return compute


def _check_result(key: dg.AssetKey, check: Check, verdict: Verdict) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=key,
        check_name=check.name,
        passed=bool(verdict.passed),
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        description=metadata.markdown_text(verdict.summary),
        metadata=metadata.of_verdict(check, verdict),
    )


def release_asset(settings: Settings, steps: Sequence[Step]) -> dg.AssetsDefinition:
    description = "An immutable folder with result.json, report.html, the variants, tables and figures."
    stale_after = datetime.timedelta(days=settings.schedule.stale_after_days)
    feeding_others = {key for step in steps for key in step.upstream}

    @dg.asset(
        name=RELEASE,
        description=_described(description, settings),
        deps=[asset_key(step.key) for step in steps if step.key not in feeding_others],
        code_version=release_version(settings, steps),
        metadata=metadata.of_settings(settings.recorded()),
        group_name="results",
        freshness_policy=dg.FreshnessPolicy.time_window(stale_after) if settings.schedule.enabled else None,
    )
    def release(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        with _plain_failures(context):
            result, publication = publish(Outputs(settings, steps))
        if failed := result.failed_checks:
            names = ", ".join(f"{check.asset} {check.name}" for check in failed)
            context.log.warning(f"Release {result.release.id} has failed checks: {names}.")
        return dg.MaterializeResult(
            data_version=dg.DataVersion(result.release.id),
            metadata=metadata.of_release(result, settings, publication.value),
        )

    return release
