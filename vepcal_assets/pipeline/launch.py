"""Runs the Dagster job from the command line."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from vepcal_assets.config.settings import Settings, load_settings
from vepcal_assets.errors import SettingsError, VepcalError, did_you_mean
from vepcal_assets.pipeline import alerts
from vepcal_assets.pipeline.build import JOB, build_definitions
from vepcal_assets.pipeline.events import outcome_of
from vepcal_assets.pipeline.instance import command_instance
from vepcal_assets.pipeline.outcome import Fault, Outcome
from vepcal_assets.pipeline.webhook import TRIES_OF_A_COMMAND
from vepcal_assets.release.publishing import RELEASE

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Or Python prints Dagster's remarks on each blocking check of a predictor that is skipped.
logging.getLogger("dagster").addHandler(logging.NullHandler())


def launch(
    settings: Settings, config: Path, select: Sequence[str], *, needs_release: bool = False
) -> Outcome:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    definitions = build_definitions(settings, config)
    keys = _selected(definitions, select) if select else None
    if needs_release and keys and dg.AssetKey(RELEASE) not in keys:
        raise SettingsError("--json prints the release, so --select must include release.")
    run_id = None
    try:
        result = _execute(definitions, keys, settings, config)
        run_id, outcome = result.run_id, outcome_of(result.all_events)
    except SettingsError:
        raise
    except (VepcalError, OSError) as error:
        outcome = Outcome(errors=[Fault.of(error)])
    # Sensors see only the runs that the UI or the daemon launched.
    earlier = alerts.send_kept(settings)
    alert = alerts.alert_of(settings, outcome, run_id) if alerts.webhook_of(settings) else None
    latest = alerts.send(settings, alert, tries=TRIES_OF_A_COMMAND)
    if fault := latest or earlier:
        outcome.notices.append(fault)
    return outcome


def _execute(
    definitions: dg.Definitions, keys: list[dg.AssetKey] | None, settings: Settings, config: Path
) -> dg.ExecuteInProcessResult | dg.JobExecutionResult:
    with command_instance(settings) as instance:
        if settings.cluster.broker:
            os.environ["VEPCAL_CONFIG"] = str(config)
            return dg.execute_job(dg.reconstructable(configured_job), instance, QUIET, asset_selection=keys)
        job = definitions.resolve_job_def(JOB)
        return job.execute_in_process(QUIET, instance, asset_selection=keys, raise_on_error=False)


def configured_job() -> dg.JobDefinition:
    """The job as a worker in another process rebuilds it, from its own $VEPCAL_CONFIG."""
    return build_definitions(load_settings()).resolve_job_def(JOB)


def _selected(definitions: dg.Definitions, select: Sequence[str]) -> list[dg.AssetKey]:
    graph = definitions.resolve_asset_graph()
    known = sorted(key.to_user_string() for key in graph.get_all_asset_keys())
    keys: set[dg.AssetKey] = set()
    for clause in (clause.strip() for option in select for clause in option.split(",")):
        try:
            found = dg.AssetSelection.from_string(clause).resolve(graph)
        except dg.DagsterError:
            found = set()
        if not found:
            raise SettingsError(
                f"--select {clause!r} matches no asset.{did_you_mean(clause, known)} "
                f"The assets are {', '.join(known)}."
            )
        keys |= found
    return sorted(keys, key=dg.AssetKey.to_user_string)
