"""Runs steps and their checks without Dagster, to show what Dagster adds: SETTINGS [ASSET ...]."""

import sys
from pathlib import Path

from vepcal_assets.checking import verdicts
from vepcal_assets.publishing import publish
from vepcal_assets.settings import load_settings
from vepcal_assets.staging import Workspace
from vepcal_assets.steps import plan

if __name__ == "__main__":
    settings, keys = load_settings(Path(sys.argv[1])), sys.argv[2:]
    workspace = Workspace(settings, plan(settings))
    for key in keys or workspace.steps:
        workspace.materialize(key)
        list(verdicts(workspace, workspace.steps[key]))
    if not keys:
        publish(workspace)
