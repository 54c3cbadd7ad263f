"""A run from the UI after an edit of the settings."""

import dagster as dg
import pytest

from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import VEPCAL
from vepcal_assets_tests.services.processes import graphql, serving, wait_until

pytestmark = pytest.mark.service
LOCATION = "vepcal_assets.definitions"
LAUNCH = f"""mutation {{ launchRun(executionParams: {{selector: {{jobName: "vepcal_refresh",
  repositoryLocationName: "{LOCATION}", repositoryName: "__repository__"}}}}) {{ __typename }} }}"""
RELOAD = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{LOCATION}") {{ __typename }} }}'


def sensors_are_watching(project):
    with dg.DagsterInstance.from_config(str(project.data / "dagster")) as instance:
        states = {state.instigator_name: state.instigator_data for state in instance.all_instigator_state()}
    return all(
        name in states and states[name].cursor for name in ("vepcal_failed_run", "vepcal_failed_check")
    )


def test_the_alert_has_the_sentence_and_its_remedy_works(project):
    with webhook() as (url, posts):
        hook = f'[schedule]\nwebhook = "{url}"\n[predictors.revel.checks]\n'
        with serving([VEPCAL, "ui"], env=project.configure(hook).environment) as port:
            wait_until(lambda: sensors_are_watching(project))

            def alert_of_a_run():
                posts.clear()
                graphql(port, LAUNCH)
                return wait_until(lambda: posts, 300)[0]["text"]

            project.configure(hook + "min_mean_gpa = 0.9")
            assert "Did you mean 'min_mean_gap'?" in alert_of_a_run()
            project.configure(hook + "min_mean_gap = 0.9")
            assert 'press "Reload definitions"' in alert_of_a_run()
            graphql(port, RELOAD)
            # This edit needs no reload.
            project.configure(f"[evidence]\nreplicates = 100\nprior = 0.1\n{hook}min_mean_gap = 0.9")
            assert "revel/shape mean_gap_is_wide" in alert_of_a_run()
            nodes = graphql(port, "{ assetNodes { staleStatus } }")["assetNodes"]
            assert {node["staleStatus"] for node in nodes} == {"FRESH"}
