"""Serves the folder of releases on loopback, for as long as the process that started it lives."""

import os
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class _Releases(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        # Another site's page can reach loopback under a name of its own, and must not read the reports.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
        asked = Path(self.translate_path(self.path))
        served = [asked, *(asked / page for page in self.index_pages)]  # a folder is answered by its index
        if not all(path.resolve().is_relative_to(self.directory) for path in served):
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def log_message(self, *_: Any) -> None:
        """The terminal is Dagster's."""


def start(releases: Path, port: int) -> None:
    """Starts the server as a child that reads a pipe from this process, and ends when the pipe closes."""
    reading, writing = os.pipe()
    subprocess.Popen([sys.executable, "-m", __name__, str(releases.resolve()), str(port)], stdin=reading)
    os.set_inheritable(writing, True)  # so that it stays open when this process becomes Dagster


def port_fault(port: int) -> str | None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        return f"Port {port} cannot be used ({error.strerror})."
    return None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), partial(_Releases, directory=sys.argv[1]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()
