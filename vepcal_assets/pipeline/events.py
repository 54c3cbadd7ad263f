"""Reads how a run went from its Dagster events."""

from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg

from vepcal_assets.checks.check import Kind
from vepcal_assets.errors import SettingsError, without_cells
from vepcal_assets.pipeline.metadata import plain_text
from vepcal_assets.pipeline.outcome import FailedCheck, Fault, Outcome
from vepcal_assets.release.publishing import RELEASE

_FOR_ALERTS, _BLOCKED = "for alerts", "blocking checks that failed"
_KINDS = dg.DagsterEventType
_ABOUT_THE_OUTCOME = {
    _KINDS.ASSET_CHECK_EVALUATION,
    _KINDS.STEP_FAILURE,
    _KINDS.ENGINE_EVENT,
    _KINDS.RUN_CANCELING,
    _KINDS.RUN_CANCELED,
    _KINDS.RUN_FAILURE,
}
_OUT_OF_TIME = (
    "The run did not end within the time that run_monitoring allows in dagster.yaml. Most likely it was "
    "killed, as by a restart of the machine or for lack of memory."
)


def failure(faults: Sequence[Fault], *, retry: bool) -> dg.Failure:
    """What a step raises, so that `outcome_of` finds the faults again."""
    text = "\n".join(dict.fromkeys(fault.text for fault in faults))
    for_alerts = "\n".join(dict.fromkeys(fault.for_alerts for fault in faults))
    return dg.Failure(text, {} if for_alerts == text else {_FOR_ALERTS: for_alerts}, allow_retries=retry)


def blocked(sentences: Sequence[str]) -> dg.Failure:
    """What a step raises for its blocking checks, since Dagster's own error gives only their names."""
    return dg.Failure("\n".join(sentences), {_BLOCKED: len(sentences)}, allow_retries=False)


def stored_outcome(instance: dg.DagsterInstance, run_id: str) -> Outcome:
    """Of the materializations it holds only the release's, since their figures are slow to read."""
    entries = list(instance.all_logs(run_id, of_type=_ABOUT_THE_OUTCOME))
    recent = instance.fetch_materializations(dg.AssetKey(RELEASE), limit=10).records
    entries += [record.event_log_entry for record in recent if record.run_id == run_id]
    return outcome_of(entry.dagster_event for entry in entries if entry.dagster_event)


def outcome_of(events: Iterable[dg.DagsterEvent]) -> Outcome:
    outcome, out_of_time = Outcome(), False
    for event in events:
        data: Any = event.event_specific_data
        if event.event_type == _KINDS.ASSET_MATERIALIZATION:
            key, shown = data.materialization.asset_key.to_user_string(), data.materialization.metadata
            outcome.materialized.append(key)
            if "notice" in shown:
                outcome.notices.append(shown["notice"].value)
            if key == RELEASE:
                outcome.release, outcome.release_outcome = shown["id"].value, shown["outcome"].value
                # A run that an earlier vepcal stored has only the second.
                outcome.release_warnings = shown.get("warnings", shown["failed checks"]).value
        elif event.event_type == _KINDS.ASSET_CHECK_EVALUATION:
            outcome.checks += 1
            if not data.passed:
                outcome.failed_checks.append(check := _failed_check(data))
                if check.blocking:
                    text = f"{check.asset} fails the check {check.name}. {check.description}"
                    outcome.errors.append(Fault(text, without_cells(text)))
        elif event.event_type == _KINDS.STEP_FAILURE:
            if not (data.user_failure_data and _BLOCKED in data.user_failure_data.metadata):
                outcome.errors.append(_step_fault(data))
        elif event.event_type == _KINDS.ENGINE_EVENT and data.error:
            outcome.errors.append(_dagster_fault(data.error))
        elif event.event_type == _KINDS.RUN_CANCELING:
            out_of_time |= "maximum runtime" in (event.message or "")
        elif event.event_type in (_KINDS.RUN_FAILURE, _KINDS.RUN_CANCELED) and not outcome.errors:
            text, error = event.message or "The run failed.", getattr(data, "error", None)
            outcome.errors.append(_dagster_fault(error) if error else Fault(text, without_cells(text)))
    if out_of_time:  # the other errors come from Dagster's attempt to stop it
        outcome.errors = [Fault(_OUT_OF_TIME, _OUT_OF_TIME)]
    outcome.errors = list(dict.fromkeys(outcome.errors))  # several steps can meet one fault
    outcome.failed_checks.sort(key=lambda check: list(Kind).index(check.kind))
    return outcome


def _failed_check(evaluation: Any) -> FailedCheck:
    asset, name = evaluation.asset_key.to_user_string(), evaluation.check_name
    if "what it means" not in evaluation.metadata:  # a check on a team's own asset
        return FailedCheck(asset, name, Kind.FINDING, "It failed.", "See the asset's page in Dagster.")
    return FailedCheck(
        asset,
        name,
        Kind(evaluation.metadata["kind"].value),
        plain_text(evaluation.description),
        evaluation.metadata["what it means"].value,
        of_study="no warning" in evaluation.metadata,
    )


def _step_fault(failed: Any) -> Fault:
    if not (ours := failed.user_failure_data):
        return _dagster_fault(failed.error)
    for_alerts = ours.metadata.get(_FOR_ALERTS)
    return Fault(ours.description, for_alerts.value if for_alerts else ours.description)


def _dagster_fault(error: Any) -> Fault:
    """An error from outside vepcal's steps, which Dagster wraps in errors of its own."""
    if error.cls_name == "DagsterExecutionInterruptedError":
        text = "The run was interrupted. Run again to go on from the finished steps."
        return Fault(text, text)
    if error.cls_name == SettingsError.__name__:
        text = error.message.partition(": ")[2].strip()
        return Fault(text, text)
    if error.cause:
        return _dagster_fault(error.cause)
    return Fault(
        error.to_string(), f"Dagster stopped with {error.cls_name or 'an error'}. See the run's log."
    )
