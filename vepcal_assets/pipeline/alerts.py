"""What an alert says, and keeping it until the webhook has taken it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError, without_cells
from vepcal_assets.pipeline.announcement import news, report_url, where_to_look
from vepcal_assets.pipeline.outcome import FailedCheck, Outcome
from vepcal_assets.pipeline.webhook import Alert, post
from vepcal_assets.release.publishing import Publication
from vepcal_assets.release.result import Result
from vepcal_assets.storage.releases import Release
from vepcal_assets.storage.store import Store, read_json

_MOST_PER_CHECK = 3  # assets that the text names
_MOST_AT_ONCE = 5  # kept alerts, so that sending them fits in a sensor's tick


def webhook_of(settings: Settings) -> str | None:
    secret = settings.schedule.webhook
    return os.environ.get("VEPCAL_WEBHOOK") or (secret.get_secret_value() if secret else None)


def alert_of(
    settings: Settings,
    outcome: Outcome,
    run_id: str | None,
    *,
    unattended: bool = False,
    is_retry: bool = False,
) -> Alert | None:
    """A run's one message. None if nothing went wrong, nothing was put right and the release is the same."""
    release = outcome.release if outcome.release_outcome != Publication.UNCHANGED else None
    if not (outcome.errors or outcome.warnings or release or is_retry):
        return None
    errors = [fault.for_alerts for fault in outcome.errors]
    checks = [replace(check, description=without_cells(check.description)) for check in outcome.failed_checks]
    if errors:
        title = "The vepcal run failed." + (" It is tried again each day." if unattended else "")
    else:
        title = "The vepcal run finished with warnings." if outcome.warnings else "The vepcal run finished."
        title += " It makes up for the one that failed." if is_retry else ""
    if outcome.release:
        title += f" Release {outcome.release}: {outcome.release_outcome}."
    if settings.source.kind == "demo":
        title += " Its data is simulated."
    blocking_advice = dict.fromkeys(check.advice for check in checks if check.blocking)
    return Alert(
        lines=[
            title,
            *errors,
            *blocking_advice,
            *(where_to_look(settings, release) if release else ()),
            *(_news(settings, release) if release and outcome.release_outcome == Publication.NEW else ()),
            *_warnings([check for check in checks if not (check.blocking or check.of_study)]),
        ],
        run_id=run_id,
        release=outcome.release,
        report=report_url(settings, outcome.release) if outcome.release else None,
        errors=errors,
        failed_checks=[asdict(check) | {"blocking": check.blocking} for check in checks],
    )


def _news(settings: Settings, release: str) -> list[str]:
    try:
        return list(news(Release(Store(settings.data_dir), release).result(Result)))
    except VepcalError as error:  # the release was damaged before the sensor's tick
        return [error.for_alerts]


def _warnings(checks: Sequence[FailedCheck]) -> Iterator[str]:
    """Under each kind, where each check failed and then its advice, once."""
    for kind in dict.fromkeys(check.kind for check in checks):
        yield f"{kind}:"
        for name in dict.fromkeys(check.name for check in checks if check.kind is kind):
            failed = [check for check in checks if (check.kind, check.name) == (kind, name)]
            for check in failed[:_MOST_PER_CHECK]:
                yield f"- {check.asset} {name}: {check.description}"
            if others := [check.asset for check in failed[_MOST_PER_CHECK:]]:
                yield f"- Also {', '.join(others)}."
            yield f"  {failed[0].advice}"


def send(settings: Settings, alert: Alert | None, *, tries: int = 1) -> str | None:
    """Posts an alert, or else keeps it for `send_kept`. Returns a sentence if the post failed."""
    url, store = webhook_of(settings), Store(settings.data_dir)
    if not (url and alert and (fault := post(url, alert, tries=tries))):
        return None
    try:
        name = f"{alert.raised:%Y%m%dT%H%M%S%f}.json"
        store.write_json(store.root / "alerts" / name, alert.model_dump(mode="json"))
    except OSError:
        return f"{fault} The alert could not be kept either."
    return f"{fault} The alert is kept, and the daemon or the next run sends it again."


def send_kept(settings: Settings) -> str | None:
    """Posts the alerts that the webhook has not taken, oldest first. Returns a sentence if it still fails."""
    url, store = webhook_of(settings), Store(settings.data_dir)
    if not (url and any(store.root.glob("alerts/*.json"))):
        return None
    with store.lock("alerts"):
        for path in sorted(store.root.glob("alerts/*.json"))[:_MOST_AT_ONCE]:
            try:
                alert = Alert.model_validate(read_json(path))
            except VepcalError, ValueError:
                alert = Alert(lines=[f"vepcal could not send an alert, and its copy {path.name} is damaged."])
            if fault := post(url, alert):
                return f"{fault} Earlier alerts are still waiting in {path.parent}."
            path.unlink()
    return None
