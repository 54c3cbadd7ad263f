"""Posts an alert in the form that each kind of webhook accepts. It works without valid settings."""

import datetime
import html
import os
import re
import time
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from vepcal_assets.errors import SettingsError
from vepcal_assets.storage.store import Json, fingerprint

TIMEOUT = 8.0  # seconds. A sensor's tick reports up to five runs, and Dagster ends it after 60
# Teams refuses a message over 28 kB, and JSON can spend 6 bytes on a character. Slack allows more.
MOST_CHARACTERS, MOST_LINES = 3_500, 40
TRIES_OF_A_COMMAND = 3  # since there may be no daemon to send it later
_LONGEST_LINE = 1_000
_WEBHOOK_SETTING = re.compile(r"""^[^#\n]*\bwebhook\s*=\s*["']([^"'\n]+)""", re.MULTILINE)
_SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
_TEAMS_PATH = re.compile(r"/workflows/.+/triggers/.+/paths/invoke")  # its hosts vary


class Alert(BaseModel):
    lines: list[str]
    raised: datetime.datetime = Field(default_factory=lambda: datetime.datetime.now(datetime.UTC))
    run_id: str | None = None
    release: str | None = None
    report: str | None = None
    errors: list[str] = []
    failed_checks: list[Json] = []


def body_for(url: str, alert: Alert) -> Json:
    address, lines = urlsplit(url), _shortened(alert)
    if _TEAMS_PATH.search(address.path):
        # A TextBlock would read the lines as Markdown.
        blocks = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines]
        schema = "http://adaptivecards.io/schemas/adaptive-card.json"
        card = {"$schema": schema, "type": "AdaptiveCard", "version": "1.2", "body": blocks}
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None}
        return {"type": "message", "attachments": [attachment | {"content": card}]}
    text = html.escape("\n".join(lines), quote=False)  # chat services read <...> as a link or a mention
    if address.hostname in _SLACK_HOSTS:
        return {"text": text, "mrkdwn": False}
    return {"text": text} | alert.model_dump(mode="json", exclude={"lines"})


def _shortened(alert: Alert) -> list[str]:
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in alert.lines]
    fitting = sum(length <= MOST_CHARACTERS for length in accumulate(map(len, lines[:MOST_LINES])))
    rest = ["The run's page in Dagster has the rest."] if fitting < len(lines) else []
    return [*lines[:fitting], *rest, f"Raised on {alert.raised:%Y-%m-%d at %H:%M} UTC."]


def post(url: str, alert: Alert, *, tries: int = 1) -> str | None:
    """Returns a sentence if the post failed, which never holds the address."""
    import requests

    for wait in range(tries):
        time.sleep(wait)
        try:
            response = requests.post(url, json=body_for(url, alert), timeout=TIMEOUT, allow_redirects=False)
        except (requests.RequestException, ValueError) as error:
            fault = f"The webhook could not be reached ({type(error).__name__})."
        else:
            if response.status_code < 300:
                return None
            fault = f"The webhook answered with HTTP {response.status_code}."
    return fault


def report_bad_settings(config: Path, error: SettingsError, *, tries: int = 1) -> str | None:
    """Alerts without valid settings, so the address is picked from their text."""
    url = os.environ.get("VEPCAL_WEBHOOK")
    with suppress(OSError):
        if not url and (found := _WEBHOOK_SETTING.search(config.read_text("utf-8", "replace"))):
            url = found[1]
    lines = ["vepcal cannot run until its settings are put right.", error.for_alerts]
    return post(url, Alert(lines=lines, errors=lines[1:]), tries=tries) if url else None


def report_bad_settings_once(config: Path, error: SettingsError, dagster_home: Path) -> None:
    """Once for each edit and each month, however often the settings are loaded."""
    edited = config.stat().st_mtime_ns if config.exists() else None
    occasion = fingerprint(str(error), edited, f"{datetime.datetime.now(datetime.UTC):%Y-%m}")
    reported = dagster_home / f"vepcal-reported-{fingerprint(str(config))}"
    with suppress(OSError):
        if not (reported.exists() and reported.read_text() == occasion) and not report_bad_settings(
            config, error
        ):
            reported.write_text(occasion)
