"""The real daemon, with a ClinVar mirror and a webhook on loopback."""

import datetime
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg
import pytest

from vepcal_assets.config.settings import load_settings
from vepcal_assets.pipeline.instance import dagster_home
from vepcal_assets_tests.pipeline.webhook import webhook
from vepcal_assets_tests.project import Project, invented_variants
from vepcal_assets_tests.services.processes import running, wait_until
from vepcal_assets_tests.sources.ncbi_server import ncbi_server, record

DAEMON = [Path(sys.executable).with_name("dagster-daemon"), "run"]
REAL = ["-m", "vepcal_assets.definitions"]
VARIANTS = invented_variants()
PATIENCE = 400  # seconds, for what takes a tick or two


@dataclass
class Lab:
    project: Project
    mirror: Any
    posts: list
    refusals: list
    home: Path
    instance: dg.DagsterInstance

    def daemon(self, code=REAL):
        environment = self.project.environment | {"DAGSTER_HOME": str(self.home)}
        environment.pop("VEPCAL_WEBHOOK", None)
        return running([*DAEMON, *code], env=environment, cwd=self.home)

    def ticks(self):
        """The schedule's, the newest first."""
        states = [s for s in self.instance.all_instigator_state() if s.instigator_name == "vepcal_monthly"]
        return [
            tick for s in states for tick in self.instance.get_ticks(s.instigator_origin_id, s.selector_id)
        ]

    def waits(self, run_id):
        entries = self.instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_UP_FOR_RETRY)
        return [entry.dagster_event.event_specific_data.seconds_to_wait for entry in entries]

    def post(self, seconds=PATIENCE, **fields):
        """The first post with these fields, once it has come."""
        return wait_until(lambda: [post for post in self.posts if fields.items() <= post.items()], seconds)[0]

    def release_after(self, earlier, seconds=PATIENCE):
        wait_until(lambda: self.project.latest().name != earlier, seconds)
        return self.project.latest().name


def add_release(mirror, days_ago, count):
    date = datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days_ago)
    rows = VARIANTS.head(count).itertuples()
    mirror.add_release(str(date), [record(row.pos, row.label, GENEINFO=f"{row.gene}:1") for row in rows])


@contextmanager
def lab_with_a_release(folder):
    """Last month's release is published, and the schedule ticks every minute."""
    project, refusals = Project(folder), []
    with webhook(refusals) as (url, posts), ncbi_server() as mirror:
        add_release(mirror, days_ago=30, count=550)
        project.write(VARIANTS[["chrom", "pos", "ref", "alt", "REVEL"]], "scores.csv").configure(
            f'[schedule]\ncron = "* * * * *"\nwebhook = "{url}"\n'
            '[predictors.revel]\nfile = "scores.csv"\nassembly = "GRCh38"\n',
            f'[source]\nkind = "clinvar"\nurl = "{mirror.url}"',
        ).publish()
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("DAGSTER_HOME", raising=False)
            home = dagster_home(load_settings(project.config))
        with dg.DagsterInstance.from_config(str(home)) as instance:
            yield Lab(project, mirror, posts, refusals, home, instance)
