"""Starting real services on loopback, and always stopping them."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import requests


def program(name, path=None):
    """CI has installed every program, so there a missing one is a failure."""
    found = shutil.which(name, path=path)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.5)
    pytest.fail(f"gave up after {seconds} s")


@contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def graphql(port, query):
    return requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}, timeout=30).json()["data"]


@contextmanager
def serving(command, **options):
    """A Dagster UI, once it has loaded its assets."""
    port = free_port()
    with running([*command, "--port", port], **options):
        wait_until(lambda: graphql(port, "{ assetNodes { id } }")["assetNodes"])
        yield port
