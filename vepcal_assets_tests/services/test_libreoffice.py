import json
import shutil
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from vepcal_assets.grading import grade_file
from vepcal_assets_tests.services.processes import program, running
from vepcal_assets_tests.workbooks import VARIANTS, add_second_family, add_table, replace_in, write_variants

pytestmark = pytest.mark.service

LAYOUTS = {
    "filter": lambda sheet: sheet.autofilter("A1:C5"),
    "filter and note": lambda sheet: (sheet.autofilter("A1:C5"), sheet.write("F3", "ask Jo")),
    "filter on one column": lambda sheet: sheet.autofilter("A1:A5"),
    "filter, frozen, rest hidden": lambda sheet: (
        sheet.autofilter("A1:C5"),
        sheet.freeze_panes(1, 1),
        sheet.set_column("D:XFD", None, None, {"hidden": True}),
    ),
    "table": add_table,
    "table and note": lambda sheet: (add_table(sheet), sheet.write("D3", "ask Jo")),
    "table and far note": lambda sheet: (add_table(sheet), sheet.write("G9", "ask Jo")),
    "plain": lambda sheet: None,
    "plain and note": lambda sheet: sheet.write("F3", "ask Jo"),
}


@pytest.fixture(scope="module")
def sorted_in_calc(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    soffice = [program("soffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    script = ["/usr/bin/python3", "-I", Path(__file__).with_name("libreoffice.py")]

    pipe = uuid.uuid4().hex
    command = [*soffice, f"--accept=pipe,name={pipe};urp;", "--nolockcheck"]

    def sort(path, way, place="C2"):
        """On a busy machine LibreOffice 7.4 may abort in a timer of its own, and is then started anew."""
        nonlocal office
        for _ in range(5):
            copy = shutil.copy(path, tmp_path_factory.mktemp("copy"))  # a crash leaves a lock beside the file
            if office is None or office.poll() is not None:
                office = started.enter_context(running(command))
            done = subprocess.run([*script, pipe, copy, place, way], capture_output=True, timeout=180)
            if done.stdout:
                return json.loads(done.stdout)
            started.close()
        pytest.fail(done.stderr.decode())

    office = None
    with ExitStack() as started:
        yield sort


def variants(sheet):
    points = sheet["rows"][0].index("revel_points")
    return [(row[0], (row[2], row[points])) for row in sheet["rows"] if row[0] in VARIANTS]


BY_SCORE = sorted(VARIANTS.items(), key=lambda variant: variant[1])


@pytest.mark.parametrize(
    ("layout", "way"),
    [
        (name, way)
        for name in LAYOUTS
        for way in ("filter", "button")
        if way == "button" or "plain" not in name
    ],
)
def test_points_stay_with_their_rows(tmp_path, sorted_in_calc, layout, way):
    grade_file(write_variants(tmp_path / "in.xlsx", LAYOUTS[layout]), tmp_path / "out.xlsx")
    sheet = sorted_in_calc(tmp_path / "out.xlsx", way)
    assert variants(sheet) == BY_SCORE
    assert sheet["hidden"] == []


def test_points_stay_with_rows_below_an_empty_row(tmp_path, sorted_in_calc):
    grade_file(write_variants(tmp_path / "in.xlsx", add_second_family), tmp_path / "out.xlsx")
    rows = sorted_in_calc(tmp_path / "out.xlsx", "button", "C8")["rows"]
    assert [(row[0], row[2], row[4]) for row in rows[6:]] == [("f", 0.01, -4), ("e", 0.95, 4)]


def test_this_sort_shows_a_filter_that_stops_short(tmp_path, sorted_in_calc):
    output = tmp_path / "out.xlsx"
    grade_file(write_variants(tmp_path / "in.xlsx", LAYOUTS["filter"]), output)
    replace_in(output, "xl/workbook.xml", b"$A$1:$G$5", b"$A$1:$C$5")
    assert variants(sorted_in_calc(output, "filter"))[0] == ("b", (0.01, 4))
