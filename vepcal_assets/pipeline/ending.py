"""The sentence that follows a run's last step, since Dagster's own status knows nothing of warnings."""

import logging
from collections.abc import Iterator

import dagster as dg

from vepcal_assets.checks.check import counted
from vepcal_assets.pipeline.events import stored_outcome
from vepcal_assets.pipeline.outcome import Outcome

ENDING = "vepcal_ending"
CHECKS_TAG = "checks"


@dg.resource(description="Ends the run's log with its outcome, and tags the run with its failed checks.")
def ending(context: dg.InitResourceContext) -> Iterator[None]:
    try:
        yield
    finally:  # Dagster closes its resources after the run's last step
        instance, run, log = context.instance, context.run, context.log
        if instance and run and log:
            outcome = stored_outcome(instance, run.run_id)
            if outcome.checks:
                tally = f"{len(outcome.failed_checks)} of {outcome.checks} failed"
                instance.add_run_tags(run.run_id, {CHECKS_TAG: tally})
            log.log(*last_words(outcome))


def last_words(outcome: Outcome) -> tuple[int, str]:
    """The level of the sentence, and its text."""
    release = [f"Release {outcome.release}: {outcome.release_outcome}."] if outcome.release else []
    if outcome.errors:
        advice = dict.fromkeys(check.advice for check in outcome.failed_checks if check.blocking)
        errors = [fault.text for fault in outcome.errors]
        return logging.ERROR, "\n".join([*(release or ["No release was written."]), *errors, *advice])
    lead = " ".join([*release, f"Checks: {outcome.tally}."])
    if found := [f"{check.asset} {check.name}: {check.description}" for check in outcome.warnings]:
        return logging.WARNING, "\n".join([lead, *found])
    if outcome.release_warnings:
        return logging.WARNING, f"{release[0]} It has {counted(outcome.release_warnings, 'warning')}."
    return logging.INFO, lead if outcome.checks else " ".join([*release, "No check failed."])
