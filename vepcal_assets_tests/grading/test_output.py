import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vepcal_assets.commands.progress import showing_progress
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.streams import line_blocks
from vepcal_assets.grading import grade_file
from vepcal_assets.grading.output import copying
from vepcal_assets.grading.scratch import private_folder

TEXT = "id,consequence,REVEL\na,missense_variant,0.95\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(TEXT)
    return tmp_path / "in.csv"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data/releases/2026-01-01-ab/tables/revel.csv", "in a release"),
        ("link.csv", "in a release"),
        ("data/latest.json", "pointer"),
        ("vepcal.toml", "settings"),
        ("settings", "this run reads"),
        ("ours.tsv", "this run reads"),
        ("signed.csv", "read-only"),
    ],
)
def test_what_must_be_kept_is_not_replaced(path, name, message):
    folder = path.parent
    (release := folder / "data/releases/2026-01-01-ab").joinpath("tables").mkdir(parents=True)
    for file in (release / "result.json", release / "tables/revel.csv", folder / "data/latest.json"):
        file.write_text("{}")
    for file in ("vepcal.toml", "settings", "ours.tsv", "signed.csv"):
        (folder / file).write_text("predictor\tpoints\tthreshold\nrevel\t1\t0.5\n")
    (folder / "link.csv").symlink_to(release / "tables/revel.csv")
    (folder / "signed.csv").chmod(0o444)
    before = (folder / name).read_bytes()
    with pytest.raises(VepcalError, match=message):
        grade_file(path, name, thresholds="ours.tsv", config="settings")
    assert (folder / name).read_bytes() == before


@pytest.mark.parametrize(
    ("of_input", "of_replaced", "expected"),
    [(0o600, None, 0o600), (0o640, 0o666, 0o640), (0o644, 0o600, 0o600), (0o400, None, 0o600)],
)
def test_the_copy_is_no_more_readable_than_its_input(path, of_input, of_replaced, expected):
    output = path.with_name("out.csv")
    path.chmod(of_input)
    if of_replaced:
        output.touch()
        output.chmod(of_replaced)
    grade_file(path, output)
    assert stat.S_IMODE(output.stat().st_mode) == expected


def test_an_input_that_changes_meanwhile_is_an_error(path):
    def copy():
        with copying(path, path.with_name("out.csv")) as (_, draft):
            draft.write_text(TEXT)
            path.write_text(TEXT * 2)

    with pytest.raises(VepcalError, match="changed while"):
        copy()
    assert list(path.parent.iterdir()) == [path]


def half_way(folder, names=("in.csv", "out.csv")):
    """A process, in a group of its own, that has written half of its draft."""
    code = (
        "import signal; signal.signal(signal.SIGTERM, signal.SIG_DFL)\n"  # a parent may be ignoring it
        "import sys, time; from pathlib import Path; from vepcal_assets.grading.output import copying\n"
        "with copying(*map(Path, sys.argv[1:])) as (source, draft):\n"
        "    draft.write_text('half'); print(flush=True); time.sleep(60)"
    )
    child = subprocess.Popen(
        [sys.executable, "-c", code, *names],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(folder)},
        start_new_session=True,
    )
    child.stdout.readline()
    assert drafts(folder)
    return child


def drafts(folder):
    return [file for file in folder.rglob("out*") if file.read_text() == "half"]


@pytest.mark.parametrize("names", [("in.csv", "out.csv"), ("-", "-")], ids=["files", "pipes"])
@pytest.mark.parametrize(
    ("sent", "code"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)], ids=["term", "kill"]
)
def test_a_killed_run_leaves_nothing_behind(path, names, sent, code):
    with half_way(path.parent, names) as child:
        os.killpg(child.pid, sent)
        child.stdout.read()  # until every process that it started has ended
    assert child.returncode == code
    assert list(path.parent.iterdir()) == [path]


def test_the_next_run_removes_an_abandoned_draft_and_spares_those_in_use(path):
    with half_way(path.parent) as child:
        (in_use,) = path.parent.glob(".vepcal-*")
        # A copy has a free lock and no process, as after a power cut.
        shutil.copytree(in_use, f"{in_use}-abandoned")
        elsewhere = shutil.copytree(in_use, path.with_name(".vepcal-draft-elsewhere-today"))
        last_week = shutil.copytree(in_use, path.with_name(".vepcal-draft-elsewhere-last-week"))
        os.utime(last_week / "files", (time.time() - 7 * 24 * 3600,) * 2)
        grade_file(path, "other.csv")
        left, whole = set(path.parent.glob(".vepcal-*")), len(drafts(path.parent))
        child.terminate()
    assert (left, whole) == ({in_use, elsewhere}, 2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_copy_is_in_the_inputs_encoding(path, encoding):
    path.write_bytes(
        "remarque\tconsequence\tREVEL\r\npère \N{EN DASH} 5 µg\tmissense\t0.95\r\n".encode(encoding)
    )
    grade_file(path, "out.txt")
    saved = path.with_name("out.txt").read_bytes()
    assert saved.startswith("remarque".encode(encoding))
    assert "\r\npère \N{EN DASH} 5 µg\tmissense\t0.95\t4\t" in saved.decode(encoding)


def test_long_work_shows_progress_on_a_terminal_only(path, monkeypatch, capsys):
    def shown(on_terminal):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
        with showing_progress():
            list(line_blocks(path))
            assert capsys.readouterr().err == ""
            time.sleep(1.05)
            list(line_blocks(path))
        return capsys.readouterr().err

    assert "Reading in.csv: 100%" in shown(on_terminal=True)
    assert shown(on_terminal=False) == ""


def test_runs_in_one_folder_do_not_trip_over_each_others_drafts(tmp_path):
    def draft(_):
        with private_folder(tmp_path) as folder:
            return (folder / "draft").write_text("x")

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(draft, range(300))) == {1}
    assert not list(tmp_path.iterdir())
