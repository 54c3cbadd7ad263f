import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import product

import pytest

from vepcal_assets.config.sections import Source
from vepcal_assets.errors import ServiceError
from vepcal_assets.sources import http, loader
from vepcal_assets.sources.download import download
from vepcal_assets_tests.sources.myvariant_server import MyVariantServer
from vepcal_assets_tests.sources.slow_server import OPENINGS, slow_server


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(http, "FIRST_WAIT", 0)
    with MyVariantServer() as server:
        yield server


@pytest.mark.parametrize("fault", [500, 503, 408, "lost"])
def test_a_passing_fault_is_retried(server, fault):
    server.fail(fault, on="metadata", times=2)
    assert http.get(f"{server.url}/metadata").json()["build_version"] == server.build
    assert len(server.requests) == 3


def test_a_refusal_is_not_retried(server):
    with pytest.raises(http.RefusedError, match="HTTP 404") as caught:
        http.get(f"{server.url}/absent")
    assert (caught.value.status, len(server.requests)) == (404, 1)


@pytest.mark.parametrize("fault", [503, "lost"])
def test_giving_up_shows_no_secret(server, fault):
    server.fail(fault, on="metadata", times=99)
    with pytest.raises(ServiceError, match="Gave up after 6 tries") as caught:
        http.get(server.url.replace("//", "//me:hunter2@") + "/metadata?token=hunter2")
    assert "hunter2" not in str(caught.value)
    assert caught.value.__suppress_context__


def test_a_silent_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ServiceError, match="in time"):
        http.get_once(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05)


def test_a_probe_of_a_server_that_never_finishes_ends_well_inside_a_tick():
    """With the real limit, so all the cases wait side by side."""

    def seconds_to_give_up(kind, manner):
        began = time.monotonic()
        with slow_server(manner) as url, pytest.raises(ServiceError, match="in time"):
            loader(kind).probe(Source(kind=kind, url=url))
        return time.monotonic() - began

    with ThreadPoolExecutor(6) as pool:
        cases = product(("clinvar", "myvariant"), OPENINGS)
        assert max(pool.map(lambda case: seconds_to_give_up(*case), cases)) < 30


def test_a_download_that_trickles_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", (10, 0.5))
    monkeypatch.setattr(http, "ATTEMPTS", 1)
    with slow_server("trickling body") as url, pytest.raises(ServiceError, match="all but stopped"):
        download(url, tmp_path / "file", md5=None)


def test_retry_after_is_obeyed(server):
    server.fail(429, on="metadata")
    waits = []
    http.retried(lambda: http.get_once(f"{server.url}/metadata"), sleep=waits.append)
    assert waits == [1]


@pytest.mark.parametrize(("asked", "expected"), [(0, [2, 4, 8, 16, 32]), (86_400, [120] * 5)])
def test_waits_double_and_are_bounded(asked, expected):
    def busy():
        raise http.BusyError("Busy.", asked)

    waits = []
    with pytest.raises(ServiceError):
        http.retried(busy, sleep=waits.append)
    assert waits == expected


def test_retry_after_may_be_a_date_or_nonsense():
    assert http._seconds_until(formatdate(time.time() + 3600, usegmt=True)) == pytest.approx(3600, abs=60)
    assert http._seconds_until("soon") == 0


def test_a_log_gets_each_quarter_once(capsys):
    with http.progress("Work", 100) as advance:
        for amount in (30, -30, 30, 1, 69):
            advance(amount)
    assert capsys.readouterr() == ("", "Work: 25%\nWork: 100%\n")


def test_a_terminal_gets_a_bar_on_stderr(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with http.progress("Work", 100) as advance:
        advance(40)
    out, err = capsys.readouterr()
    assert out == ""
    assert "40%" in err
