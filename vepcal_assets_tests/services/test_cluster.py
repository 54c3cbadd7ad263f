import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from vepcal_assets_tests.project import VEPCAL
from vepcal_assets_tests.services.processes import free_port, program, running, wait_until

pytestmark = pytest.mark.service
STORAGE = """\
telemetry: {{enabled: false}}
storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2
      hostname: 127.0.0.1
      port: {port}
      username: vepcal
      password: unused
      db_name: postgres
"""


@pytest.fixture
def postgres_port():
    debian = [str(folder) for folder in Path("/usr/lib/postgresql").glob("*/bin")]
    tools = Path(program("initdb", os.pathsep.join([*debian, os.environ["PATH"]]))).parent
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())
        options = {"user": user, "cwd": folder}
        subprocess.run(
            [tools / "initdb", "-U", "vepcal", "-A", "trust", "-E", "UTF8", folder], check=True, **options
        )
        with running(
            [tools / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", folder], **options
        ):
            wait_until(
                lambda: not subprocess.call([tools / "pg_isready", "-h", "127.0.0.1", "-p", str(port)])
            )
            yield port


@pytest.fixture
def broker(tmp_path):
    port = free_port()
    with running(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""], cwd=tmp_path
    ):
        wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        yield f"redis://127.0.0.1:{port}/0"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_two_workers_publish_the_same_release_as_one_process(project, postgres_port, broker):
    project.publish()
    alone, expected = project.latest().name, contents(project.latest())
    shutil.rmtree(project.data)
    project.configure(f'[cluster]\nbroker = "{broker}"').write(
        STORAGE.format(port=postgres_port), "dagster.yaml"
    )
    options = {"env": project.environment | {"DAGSTER_HOME": str(project.folder)}, "cwd": project.folder}
    celery = [
        sys.executable,
        "-m",
        "celery",
        "-A",
        "dagster_celery.app",
        "-b",
        broker,
        "--result-backend",
        broker,
    ]
    logs = [project.folder / f"worker{number}.log" for number in (1, 2)]
    with ExitStack() as workers:
        for log in logs:
            alike = ["--concurrency", 1, "--prefetch-multiplier", 1, "--loglevel", "info"]
            workers.enter_context(running([*celery, "worker", *alike, "-n", log.stem, "-f", log], **options))
        wait_until(lambda: all("ready" in log.read_text() for log in logs))
        run = subprocess.run([VEPCAL, "run"], capture_output=True, text=True, timeout=600, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    assert f"Release {project.latest().name}: published" in run.stdout
    assert all("succeeded" in log.read_text() for log in logs)
    assert project.latest().name[10:] == alone[10:]
    if project.latest().name == alone:  # across midnight, the date in the files differs
        assert contents(project.latest()) == expected
