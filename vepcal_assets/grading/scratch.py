"""Private folders for patients' data, which do not outlive the process that fills them."""

import socket
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory

from filelock import FileLock

_PREFIX = ".vepcal-draft-"
_HOST_PREFIX = f"{_PREFIX}{zlib.crc32(socket.gethostname().encode()):08x}-"
_DAY_SECONDS = 24 * 3600
_REMOVE_AT_END_OF_INPUT = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"


@contextmanager
def private_folder(parent: Path) -> Iterator[Path]:
    """An empty folder under `parent` that only its owner can read, and that is removed after a kill too."""
    _remove_abandoned(parent)
    with (
        # Once the lock is free, another run may be removing the empty folder too.
        TemporaryDirectory(prefix=_HOST_PREFIX, dir=parent, ignore_cleanup_errors=True) as folder,
        _removed_if_killed(folder),
        FileLock(Path(folder, "lock")),
    ):
        files = Path(folder, "files")
        files.mkdir()  # after the lock, so that a folder with files and a free lock is abandoned
        try:
            yield files
        finally:
            rmtree(files)


@contextmanager
def _removed_if_killed(folder: str) -> Iterator[None]:
    """SIGKILL cannot be caught, so a child waits for its pipe from this process to close."""
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _REMOVE_AT_END_OF_INPUT, folder],
        stdin=subprocess.PIPE,
        start_new_session=True,  # out of reach of a signal to the whole process group
    ) as child:
        try:
            yield
        finally:
            child.kill()


def _remove_abandoned(parent: Path) -> None:
    """Removes what a power cut left, or a kill that took the child too, as that of a container does."""
    for files in parent.glob(f"{_PREFIX}*/files"):
        folder = files.parent
        with suppress(OSError):  # in use, another user's, or just removed
            # Some network disks do not share locks, so another machine's folder may be in use.
            recent = time.time() - files.stat().st_mtime < _DAY_SECONDS
            if folder.is_symlink() or (recent and not folder.name.startswith(_HOST_PREFIX)):
                continue
            with FileLock(folder / "lock", timeout=0):
                rmtree(files, ignore_errors=True)
            rmtree(folder)
