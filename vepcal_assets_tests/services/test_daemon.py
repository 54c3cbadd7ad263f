"""Cases that share one daemon, whose waits between downloads are short."""

import os

import dagster as dg
import pytest

from vepcal_assets_tests.services.daemon import PATIENCE, REAL, add_release, lab_with_a_release
from vepcal_assets_tests.services.processes import wait_until

pytestmark = pytest.mark.service
HURRIED = """\
import dagster as dg
from vepcal_assets.pipeline import assets
from vepcal_assets.sources import http

assets.DOWNLOAD_RETRIES, http.FIRST_WAIT = dg.RetryPolicy(max_retries=3, delay=1), 0.01
from vepcal_assets.definitions import defs
"""
REAL_WAITS = bool(os.environ.get("VEPCAL_TEST_REAL_WAITS"))  # sits through the hour of retries


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with lab_with_a_release(tmp_path_factory.mktemp("lab")) as lab:
        lab.project.write(HURRIED, "hurried.py")
        with lab.daemon(REAL if REAL_WAITS else ["-f", lab.project.folder / "hurried.py"]):
            yield lab


def test_a_release_that_is_up_to_date_is_confirmed_and_not_made_again(lab):
    current = lab.project.latest().name
    wait_until(lambda: [tick for tick in lab.ticks() if current in (tick.skip_reason or "")], PATIENCE)
    confirmed = wait_until(lambda: lab.instance.get_latest_materialization_event(dg.AssetKey("release")))
    assert confirmed.asset_materialization.metadata["id"].value == current


def test_an_outage_is_reported_and_the_release_after_it_is_announced(lab):
    first = lab.project.latest().name
    lab.mirror.down = True
    lab.refusals.append(503)
    failures = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
    failed = wait_until(lambda: lab.instance.get_runs(failures), PATIENCE + 3600 * REAL_WAITS)[-1].run_id
    assert lab.waits(failed) == ([300, 900, 2100] if REAL_WAITS else [1, 1, 1])
    assert lab.project.releases() == [first]

    add_release(lab.mirror, days_ago=1, count=600)
    lab.mirror.down = False
    # The alert is refused at first, and arrives all the same.
    assert "HTTP 503" in lab.post(run_id=failed)["errors"][0]
    assert lab.refusals == []
    second = lab.release_after(first, PATIENCE + 300 * REAL_WAITS)
    text = lab.post(release=second)["text"]
    assert f"Release {second}: published." in text
    assert f"Since release {first}:" in text
    assert f"/{second}/report.html" in text
    assert f"--thresholds {second} --changes" in text
    assert [post["release"] for post in lab.posts].count(second) == 1


def test_a_typo_is_reported_though_it_takes_the_schedule_away(lab):
    wait_until(lab.ticks, PATIENCE)
    settings = lab.project.config.read_text()
    lab.project.config.write_text(f"{settings}[cohrot]\n")
    try:
        assert "unknown key 'cohrot'. Did you mean 'cohort'?" in lab.post(run_id=None)["text"]
    finally:
        lab.project.config.write_text(settings)
