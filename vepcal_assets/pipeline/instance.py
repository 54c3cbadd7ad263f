"""Where Dagster keeps the history that `vepcal run` and `vepcal ui` share."""

import datetime
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dagster as dg

from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.storage.store import Store

LONGEST_RUN = datetime.timedelta(hours=6)  # with a first download on a slow line, and every retry
_QUIET = """\
telemetry:
  enabled: false
nux:
  enabled: false
"""
# Dagster's default launcher cannot ask whether a run is alive, so only a time limit finds a killed one.
_MONITORING = f"""\
run_monitoring:
  enabled: true
  max_runtime_seconds: {LONGEST_RUN.total_seconds():.0f}
"""
DAGSTER_YAML = _QUIET + _MONITORING
# As Dagster's manual spells it. Capturing output would take the terminal from the progress bars.
_NO_CAPTURE = {
    "compute_logs": {
        "module": "dagster.core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
_SHARED_DATABASES = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")
_NOT_DAMAGE = tuple(f"SQLITE_{name}" for name in ("FULL", "IOERR", "CANTOPEN", "READONLY", "PERM", "BUSY"))


def dagster_home(settings: Settings) -> Path:
    """$DAGSTER_HOME where it is set; else a folder among the data, made on first use."""
    if chosen := os.environ.get("DAGSTER_HOME"):
        if not (Path(chosen).is_absolute() and Path(chosen).is_dir()):
            raise SettingsError(
                f"DAGSTER_HOME is {chosen}. Make it an existing, absolute folder, or unset it."
            )
        return Path(chosen)
    store = Store(settings.data_dir)
    home = store.root / "dagster"
    with store.lock("dagster home"):
        if not home.exists():
            # Whole or not at all: a run killed while Dagster creates its tables would break every later one.
            with _plain_history_errors(home), store.atomically(home) as draft:
                draft.mkdir()
                (draft / "dagster.yaml").write_text(DAGSTER_YAML, "utf-8")
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
        elif (file := home / "dagster.yaml").exists() and file.read_text("utf-8") == _QUIET:
            with store.atomically(file) as draft:  # as an earlier vepcal wrote it, and nobody has edited it
                draft.write_text(DAGSTER_YAML, "utf-8")
    return home


@contextmanager
def command_instance(settings: Settings) -> Iterator[dg.DagsterInstance]:
    home = dagster_home(settings)
    overrides = {} if settings.cluster.broker else _NO_CAPTURE
    with (
        _plain_history_errors(home),
        dg.DagsterInstance.local_temp(str(home), overrides) as instance,
    ):
        yield instance


def check_history(home: Path) -> None:
    """Refuses databases on which the UI and the daemon would fail again and again."""
    with _plain_history_errors(home):
        for path in filter(Path.exists, (home / name for name in _SHARED_DATABASES)):
            with closing(sqlite3.connect(path, timeout=30)) as database:
                if (found := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(found)


@contextmanager
def _plain_history_errors(home: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, sqlite3.Error):
            cause = cause.__cause__ or cause.__context__
        if cause is None:
            raise
        if getattr(cause, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            raise VepcalError(
                f"Dagster cannot write its history in {home} ({cause}). Free some space on that disk, check "
                "the folder's permissions, and run again."
            ) from None
        raise VepcalError(
            f"Dagster's history in {home} is damaged ({cause}). Stop the UI and the daemon, move the folders "
            '"history" and "schedules" out of it, and run again. Releases and downloads are not affected.'
        ) from None
