import subprocess
import sys
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from vepcal_assets.commands.report_server import port_fault
from vepcal_assets.config.settings import load_settings
from vepcal_assets_tests.project import VEPCAL
from vepcal_assets_tests.services.processes import graphql, serving, wait_until

pytestmark = pytest.mark.service
CHECKOUT = Path(__file__).parents[2]


def statuses(port):
    return [
        run["status"]
        for run in graphql(port, "{ runsOrError { ... on Runs { results { status } } } }")["runsOrError"][
            "results"
        ]
    ]


@pytest.mark.parametrize(
    "command", [[VEPCAL, "ui"], [sys.executable, "-m", "dagster", "dev"]], ids=["ui", "dev"]
)
def test_materialize_all_and_read_a_failed_check(project, page, command):
    project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.9")
    with serving(command, env=project.environment, cwd=CHECKOUT) as port:
        page.goto(f"http://127.0.0.1:{port}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        assert wait_until(lambda: {"SUCCESS", "FAILURE"} & set(statuses(port))) == {"SUCCESS"}
        assert len(project.releases()) == 1

        page.goto(f"http://127.0.0.1:{port}/assets/revel/shape?view=checks")
        page.get_by_text("mean_gap_is_wide").first.click()
        expect(page.get_by_text("which is not above 0.9").first).to_be_visible()
        expect(page.locator("button", has_text="Execute").last).to_be_in_viewport(ratio=1)
        offending = page.locator("table", has_text="pathogenic").last
        expect(offending).to_contain_text("benign")
        mean = project.result()["predictors"]["revel"]["shape"]["benign"]["mean"]
        expect(offending).to_contain_text(f"{mean:.3g}")

        project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.1")
        page.locator("button", has_text="Execute").last.click()
        wait_until(lambda: statuses(port) == ["SUCCESS", "SUCCESS"])
        page.reload()
        expect(page.get_by_text("which is above 0.1").first).to_be_visible()


@pytest.mark.revel_only
def test_the_ui_shares_the_command_lines_history_and_opens_its_report(project, page):
    # In its own process, since Dagster cannot close its event loop inside Playwright's.
    subprocess.run([VEPCAL, "run"], env=project.environment, check=True)
    reports = load_settings(project.config).reports_url
    (project.data / "releases" / "outside").symlink_to(project.config)
    with serving([VEPCAL, "ui"], env=project.environment) as port:
        assert statuses(port) == ["SUCCESS"]
        assert project.vepcal("ui", "--port", str(port)).exit_code == 2

        page.goto(f"http://127.0.0.1:{port}/assets/release")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name=reports).first.click()
        expect(opened.value.locator("body")).to_contain_text(project.latest().name)

        for path in ("latest.json", "%2e%2e/latest.json", "outside"):
            assert requests.get(f"{reports}/{path}", timeout=10).status_code == 404
        assert requests.get(reports, headers={"Host": "other.example"}, timeout=10).status_code == 421
    wait_until(lambda: port_fault(load_settings(project.config).reports_port) is None, 10)
