"""The IO manager through which a team's own assets read vepcal's."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from vepcal_assets.assets.step import Outputs, Step
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.release.publishing import RELEASE
from vepcal_assets.storage.releases import RESULT, find_release
from vepcal_assets.storage.store import Json, Store, read_json

TABLES = "vepcal_tables"


class StagedTables(dg.IOManager):
    """Gives an asset's first table, or the one that the input's metadata names as `table`."""

    def __init__(self, settings: Settings, steps: Sequence[Step]) -> None:
        self._settings, self._steps = settings, steps

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        raise TypeError(f"{TABLES} only reads. Give your asset an IO manager of its own.")

    def load_input(self, context: dg.InputContext) -> pd.DataFrame | Json:
        key = context.asset_key.to_user_string()
        if key == RELEASE:
            return read_json(find_release(Store(self._settings.data_dir)).file(RESULT))
        outputs = Outputs(self._settings, self._steps)
        staged, declared = outputs[key], outputs.steps[key].tables
        _refuse_if_blocked(outputs, key)
        if staged.skipped:
            raise VepcalError(f"{key} was skipped. {staged.skipped}")
        name = (context.definition_metadata or {}).get("table") or next(iter(declared), "")
        if name not in declared:
            raise VepcalError(f"{key} has no table {name!r}. It has: {', '.join(declared) or 'none'}.")
        # A step leaves out a table that would have no rows.
        table = staged.table(name) if name in staged.tables else pd.DataFrame(columns=list(declared[name]))
        return table.assign(simulated=True) if self._settings.source.kind == "demo" else table


def _refuse_if_blocked(outputs: Outputs, key: str) -> None:
    """Dagster's blocking checks stop only the run in which they fail, and the output stays staged."""
    for step in outputs.steps.values():
        if step.key == key or outputs.depends_on(key, step.key):
            blocking = [check.name for check in step.checks if check.blocking]
            for check, verdict in outputs.verdicts(step.key, blocking):
                if not verdict.passed:
                    raise VepcalError(f"{step.key} fails the check {check.name}. {verdict.summary}")
