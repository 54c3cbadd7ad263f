"""The daily retry and a download's first wait, which takes five minutes, under the real daemon."""

import dagster as dg
import pytest

from vepcal_assets.pipeline.retry import RETRY_TAG
from vepcal_assets.pipeline.schedule import UNATTENDED
from vepcal_assets_tests.services.daemon import PATIENCE, add_release, lab_with_a_release
from vepcal_assets_tests.services.processes import wait_until

pytestmark = pytest.mark.service


def test_a_failed_month_is_tried_again_and_outlasts_an_outage(tmp_path):
    with lab_with_a_release(tmp_path) as lab:
        first = lab.project.latest().name
        lab.mirror.files = {"/vcf_GRCh38/README": b"Back soon."}  # unlike a 503, this fails the step at once
        failed = dg.DagsterRun("vepcal_refresh", tags=UNATTENDED, status=dg.DagsterRunStatus.FAILURE)
        lab.instance.add_run(failed)
        # So that no tick comes before the retry. The daemon reads the settings again every minute.
        each_minute = lab.project.config.read_text()
        lab.project.config.write_text(each_minute.replace("* * * * *", "0 0 29 2 *"))
        with lab.daemon():
            retries = dg.RunsFilter(tags={RETRY_TAG: failed.run_id})
            [run] = wait_until(lambda: lab.instance.get_runs(retries), PATIENCE)
            assert wait_until(lambda: lab.waits(run.run_id), PATIENCE) == [300]
            lab.project.config.write_text(each_minute)
            add_release(lab.mirror, days_ago=1, count=600)
            lab.release_after(first, 300 + PATIENCE)
            assert not [tick.error for tick in lab.ticks() if tick.error]
            assert "The last tick's run has not finished." in [tick.skip_reason for tick in lab.ticks()]
            assert len(lab.instance.get_runs()) == 2
