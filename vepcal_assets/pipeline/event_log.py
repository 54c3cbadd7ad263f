"""Dagster's own event log files, written faster by a short-lived process."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME


class ConnectedEventLog(SqliteEventLogStorage):
    """Keeps its connections. Dagster opens, compiles and syncs anew for every event, at 5 to 15 ms each."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> "ConnectedEventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _kept_connection(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        if shard not in self._engines:
            with super().run_connection(shard):  # which makes the tables
                engine = sqlalchemy.create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": 60}
                )
            # With a write-ahead log, a power cut can then lose the last events, but not damage the file.
            sqlalchemy.event.listen(
                engine, "connect", lambda link, _: link.execute("PRAGMA synchronous=NORMAL")
            )
            self._engines[shard] = engine
        with self._engines[shard].begin() as connection:
            yield connection

    def run_connection(self, run_id: str | None = None) -> Any:
        return self._kept_connection(str(run_id))

    def index_connection(self) -> Any:
        return self._kept_connection(INDEX_SHARD_NAME)

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()
