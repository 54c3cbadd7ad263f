"""Where a graded file goes: never over what must be kept, and filled whole or not at all."""

import codecs
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from vepcal_assets.errors import SettingsError, VepcalError
from vepcal_assets.files import bgzip, streams
from vepcal_assets.files.table import ParquetTable, SheetTable, Table
from vepcal_assets.grading.scratch import private_folder
from vepcal_assets.storage.store import file_signature

PIPE = Path("-")  # standard input or output
_COMPRESSED = (".gz", ".bgz")
_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".vcf", *_COMPRESSED), "text, plain or .gz"),
    ".parquet": "Parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsm",
    **dict.fromkeys((".zip", ".bz2", ".xz", ".zst", ".xls", ".bcf"), "never written"),
}


@contextmanager
def copying(path: Path, output: Path, *, keep: Sequence[Path | None] = ()) -> Iterator[tuple[Path, Path]]:
    """A file to read in place of `path`, and a draft to write that then becomes `output`.

    `keep` are other files that this run reads, which the output must not replace.
    """
    with _unwinding_on_signals(), _rereadable(path) as source:
        before = file_signature(source)
        with drafting(output, source=source, keep=keep) as draft:
            try:
                yield source, draft
            finally:  # a change may also show as a cut-off row, which would be the wrong cause to name
                if not source.is_file() or file_signature(source) != before:
                    raise VepcalError(f"{path} changed while it was being graded. Grade it again.")


@contextmanager
def drafting(output: Path, *, source: Path, keep: Sequence[Path | None] = ()) -> Iterator[Path]:
    """A path at which to write a file that then becomes `output`, and is no more readable than `source`."""
    if output == PIPE:
        # Written at the end, so that the next program in the pipe never gets part of a file.
        with private_folder(Path(gettempdir())) as folder:
            yield folder / "output"
            with (folder / "output").open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    try:
        target = output.resolve()
        _refuse_to_replace(output, target, source, keep)
        with private_folder(target.parent) as folder:
            draft = folder / output.name
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            _restrict(draft, source, target)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VepcalError(
            f"{output} cannot be written: {error.strerror or error}. Check its folder, or use another."
        ) from None


def check_kind(path: Path, output: Path, table: Table | None) -> None:
    if isinstance(table, SheetTable):
        kind = _KINDS[".xlsm" if path.suffix.lower() == ".xlsm" else ".xlsx"]
    else:
        kind = _KINDS[".parquet" if isinstance(table, ParquetTable) else ".csv"]
    if _KINDS.get(output.suffix.lower(), kind) != kind:
        raise SettingsError(
            f"The graded file is of the same kind as {path} ({kind}), so it cannot be named {output.name}."
        )


def write_text(pieces: Iterable[str | bytes], path: Path, encoding: str = streams.UTF8) -> None:
    """Writes text, or UTF-8 bytes, in an encoding; as bgzip if the name asks for compression."""
    encoded: Iterable[bytes] = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    if encoding != streams.UTF8:
        encoded = codecs.iterencode(codecs.iterdecode(encoded, streams.UTF8), encoding, "replace")
    with path.open("wb") as file:
        if path.suffix.lower() in _COMPRESSED:
            file.writelines(map(bgzip.pack, encoded))
            file.write(bgzip.END)
        else:
            file.writelines(encoded)


def _refuse_to_replace(output: Path, target: Path, source: Path, keep: Sequence[Path | None]) -> None:
    def refuse(what: str) -> None:
        raise SettingsError(f"{output} is {what}. Give the output another name.")

    if any(_is_release(folder) for folder in target.parents):
        refuse("in a release, which never changes")
    if target.name == "latest.json" and (target.parent / "releases").is_dir():
        refuse("the pointer to the latest release")
    if not output.exists():
        return
    if output.samefile(source):
        refuse("the input file")
    if not output.is_file():
        refuse("not a regular file")
    if target.suffix.lower() == ".toml":
        refuse("a settings file")
    others = [*keep, os.environ.get("VEPCAL_CONFIG"), "vepcal.toml"]
    if any(other and Path(other).exists() and output.samefile(other) for other in others):
        refuse("a file that this run reads")
    if not target.stat().st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        refuse("read-only")


def _is_release(folder: Path) -> bool:
    marks = (folder.parent.name == "releases", (folder / "variants.parquet").exists())
    return (folder / "result.json").exists() and any(marks)


def _restrict(draft: Path, source: Path, target: Path) -> None:
    """Patients' variants stay as private as they were, in the input and in a file that is replaced."""
    earlier = [path.stat() for path in (source, target) if path.exists()]
    mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
    if os.name == "posix":
        with suppress(OSError):  # allowed only for one of the user's own groups
            os.chown(draft, -1, earlier[0].st_gid)
    for status in earlier:
        allowed = status.st_mode | stat.S_IRWXU
        if status.st_gid != draft.stat().st_gid:  # this group may do what that file let anyone do
            allowed = allowed & ~stat.S_IRWXG | (allowed & stat.S_IRWXO) << 3
        mode &= allowed
    with suppress(PermissionError):  # a Windows share or memory stick has no modes
        draft.chmod(mode)


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A pipe's content is kept in a private file, as grading reads its input more than once."""
    if path != PIPE and not path.is_fifo():
        yield path
        return
    with private_folder(Path(gettempdir())) as folder, ExitStack() as stack:
        kept = folder / "input"
        kept.touch(0o600)
        with kept.open("wb") as file:
            shutil.copyfileobj(
                sys.stdin.buffer if path == PIPE else stack.enter_context(path.open("rb")), file
            )
        try:
            yield kept
        except VepcalError as error:
            error.sentence = error.sentence.replace(
                str(kept), "standard input" if path == PIPE else str(path)
            )
            raise


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, and its drafts would outlast it for a moment."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    with ExitStack() as stack:
        for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _frame: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
