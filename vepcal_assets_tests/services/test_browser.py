import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from vepcal_assets_tests.project import VEPCAL
from vepcal_assets_tests.services.processes import graphql, program, serving, wait_until

pytestmark = pytest.mark.service
CHECKOUT = Path(__file__).parents[2]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=[*QUIET, only_loopback]
        )
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        yield page
        browser.close()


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
        offending = page.locator("table", has_text="pathogenic").last
        expect(offending).to_contain_text("benign")
        mean = project.result()["predictors"]["revel"]["shape"]["benign"]["mean"]
        expect(offending).to_contain_text(f"{mean:.6g}")

        project.configure("[predictors.revel.checks]\nmin_mean_gap = 0.1")
        page.locator("button", has_text="Execute").last.click()
        wait_until(lambda: statuses(port) == ["SUCCESS", "SUCCESS"])
        page.reload()
        expect(page.get_by_text("which is above 0.1").first).to_be_visible()


def test_the_ui_shares_its_history_with_the_command_line(project):
    assert project.vepcal("run").exit_code == 0
    with serving([VEPCAL, "ui"], env=project.environment) as port:
        assert statuses(port) == ["SUCCESS"]
        assert project.vepcal("ui", "--port", str(port)).exit_code == 2


def test_the_report_needs_nothing_else(project, page):
    project.publish()
    report, faults, requested = (project.latest() / "report.html").as_uri(), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report, wait_until="networkidle")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 8
    assert all(widths)
    assert (faults, [url for url in requested if not url.startswith("data:")]) == ([], [report])
    assert page.evaluate(
        "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
    )
