import sys
from pathlib import Path

import pytest

from vepcal_assets_tests.services.processes import graphql, serving

pytestmark = pytest.mark.service
WORKSPACE = """\
load_from:
  - python_file: team.py
  - python_module:
      module_name: vepcal_assets.definitions
      location_name: vepcal
"""


def test_vepcal_loads_beside_a_teams_own_assets(project):
    project.write(
        "import dagster as dg\ndefs = dg.Definitions([dg.AssetSpec('theirs', deps=['release'])])", "team.py"
    )
    project.write(WORKSPACE, "workspace.yaml").write("telemetry: {enabled: false}", "dagster.yaml")
    options = {"env": project.environment | {"DAGSTER_HOME": str(project.folder)}, "cwd": project.folder}
    with serving([Path(sys.executable).with_name("dagster-webserver")], **options) as port:
        nodes = graphql(port, "{ assetNodes { assetKey { path } repository { location { name } } } }")[
            "assetNodes"
        ]
    homes = {"/".join(node["assetKey"]["path"]): node["repository"]["location"]["name"] for node in nodes}
    assert (homes["theirs"], homes["release"], homes["revel/evidence"]) == ("team.py", "vepcal", "vepcal")
