"""A run that is killed with its daemon, as by a power cut."""

import os
import signal

import dagster as dg
import pytest

from vepcal_assets_tests.services.daemon import PATIENCE, add_release, lab_with_a_release
from vepcal_assets_tests.services.processes import wait_until

pytestmark = pytest.mark.service
LIMIT = 90  # seconds, set where the manual says


def test_it_is_reported_and_the_month_is_not_lost(tmp_path):
    with lab_with_a_release(tmp_path) as lab:
        first, lab.mirror.down = lab.project.latest().name, True  # which holds the run until it is killed
        settings = lab.home / "dagster.yaml"
        settings.write_text(settings.read_text().replace("21600", f"{LIMIT}\n  poll_interval_seconds: 5"))
        with lab.daemon() as daemon:
            started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
            [run] = wait_until(lambda: lab.instance.get_runs(started), PATIENCE)
            os.killpg(daemon.pid, signal.SIGKILL)
        assert lab.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.STARTED

        add_release(lab.mirror, days_ago=1, count=600)
        lab.mirror.down = False
        with lab.daemon():
            [error] = lab.post(LIMIT + PATIENCE, run_id=run.run_id)["errors"]
            assert "Most likely it was killed" in error
            assert lab.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE
            lab.release_after(first)
        assert lab.project.result()["changes"]["since"] == first
