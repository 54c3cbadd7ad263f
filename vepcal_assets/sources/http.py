"""HTTP for the live sources: time-outs, bounded retries, plain errors and progress."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import TypeVar

import requests
import urllib3
from rich.console import Console
from rich.progress import Progress
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from vepcal_assets import __version__
from vepcal_assets.config.addresses import without_secrets
from vepcal_assets.errors import ServiceError, VepcalError

# In seconds. All are read at each use, so that tests can shorten them.
TIMEOUT = (10.0, 60.0)  # to connect, and between bytes
LONGEST_ANSWER = 180.0  # in all, for any answer but a large file's body
PROBE_TIME = 10.0  # in all, for a schedule's tick, which Dagster ends after 60
FIRST_WAIT = 2.0  # doubles after each failure
LONGEST_WAIT = 120.0  # also caps Retry-After
ATTEMPTS = 6

T = TypeVar("T")


class BusyError(ServiceError):
    """A failure for which the server said how long to wait."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class RefusedError(VepcalError):
    """An answer such as 404, which the same request would get again."""

    def __init__(self, answer: str, status: int) -> None:
        super().__init__(f"{answer} Check the address in the settings, and your access to it.")
        self.answer, self.status = answer, status


@contextmanager
def plain_errors(url: str) -> Iterator[None]:
    """Turns requests' errors, whose text can hold a password, into ServiceError. Read streams inside it."""
    try:
        yield
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        causes = {
            requests.Timeout: "did not answer in time",
            urllib3.exceptions.TimeoutError: "did not answer in time",
            requests.exceptions.SSLError: "failed the TLS check (see REQUESTS_CA_BUNDLE)",
            requests.exceptions.ProxyError: "could not be reached through the proxy",
            requests.ConnectionError: "could not be reached, or dropped the connection",
            requests.JSONDecodeError: "sent something other than complete JSON",
        }
        cause = next(
            (text for kind, text in causes.items() if isinstance(error, kind)), "sent a broken answer"
        )
        raise ServiceError(f"{without_secrets(url)} {cause}.") from None


@contextmanager
def remedy(sentence: str | None) -> Iterator[None]:
    """Adds a way round to the failure of a default address, which the user cannot check in the settings."""
    try:
        yield
    except (ServiceError, RefusedError) as error:
        if sentence is None:
            raise
        # A publisher that refuses today often serves tomorrow, so that too is worth a later try.
        raise ServiceError(f"{cause_of(error)} {sentence}") from None


def cause_of(error: ServiceError | RefusedError) -> str:
    """A failure's message, without the advice to check an address that the user did not give."""
    return error.answer if isinstance(error, RefusedError) else str(error)


def within[T](seconds: float, url: str, action: Callable[[], T]) -> T:
    """An action's result, unless it takes longer. A socket's time-out never ends an answer that trickles."""
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(action())
        except Exception as error:
            result.set_exception(error)

    # An executor's thread would keep the program from ending.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    if not result.done():
        raise ServiceError(f"{without_secrets(url)} did not answer in time.")
    return result.result()


def get_once(
    url: str,
    params: Mapping[str, str] | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    stream: bool = False,
    session: requests.Session | None = None,
    timeout: float | None = None,
) -> requests.Response:
    """One GET, never repeated. Raises ServiceError if a later try may succeed, else RefusedError.

    `timeout` is for the whole answer, or with `stream` for its headers.
    """
    request = partial(
        (session or requests).get,
        url,
        params=params,
        headers={"User-Agent": f"vepcal/{__version__}", **(headers or {})},
        stream=stream,
        timeout=timeout or TIMEOUT,
    )
    with plain_errors(url):
        response = within(timeout or LONGEST_ANSWER, url, request)
    if response.ok:
        return response
    response.close()
    status = response.status_code
    message = f"{without_secrets(url)} answered with HTTP {status}."
    if status < 500 and status not in (408, 429):
        raise RefusedError(message, status)
    raise BusyError(message, _seconds_until(response.headers.get("Retry-After", "")))


def _seconds_until(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return mktime_tz(date) - time.time()
    return 0


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.seconds if isinstance(error, BusyError) else 0
    return min(max(FIRST_WAIT * 2.0 ** (state.attempt_number - 1), asked), LONGEST_WAIT)


def retried[T](
    action: Callable[[], T], *, attempts: int | None = None, sleep: Callable[[float], None] = time.sleep
) -> T:
    """The result of an action that is safe to repeat, which is tried again after each ServiceError."""
    attempts = attempts or ATTEMPTS
    retrying = Retrying(
        sleep=sleep,
        stop=stop_after_attempt(attempts),
        wait=_wait,
        retry=retry_if_exception_type(ServiceError),
        reraise=True,
    )
    try:
        return retrying(action)
    except ServiceError as error:
        tries = f" Gave up after {attempts} tries; check the network, or run again later."
        raise ServiceError(f"{error}{tries if attempts > 1 else ''}") from None


def get(url: str) -> requests.Response:
    """A whole answer to a GET that is safe to repeat."""
    return retried(lambda: get_once(url))


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A function, safe in threads, that adds to the work done; a negative amount takes work back.

    A terminal gets a bar, and a log gets a line for each quarter. Both go to stderr.
    """
    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda amount: bar.advance(task, amount)
        return
    done = reported = 0
    lock = threading.Lock()

    def advance(amount: int) -> None:
        nonlocal done, reported
        with lock:
            done += amount
            if total and (quarters := min(4 * done // total, 4)) > reported:
                reported = quarters
                print(f"{title}: {25 * quarters}%", file=sys.stderr, flush=True)

    yield advance
