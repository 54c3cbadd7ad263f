import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.config import limits
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import parse_scores
from vepcal_assets.files.opening import open_table

CLEAN = "label,score\nP,0.75\nB,0.1\nB,\n"
EXPECTED = (["P", "B", "B"], [0.75, 0.1, -1])


def read(path):
    table = open_table(path, ["label", "score"])
    label, score = (table.find([name], option="an option") for name in ("label", "score"))
    rows = table.read([label, score])
    return rows[label].tolist(), np.nan_to_num(parse_scores(path, rows[score]), nan=-1).tolist()


def saved(tmp_path, content):
    path = tmp_path / "a [table]*.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        "label;score\nP;0,75\nB;0,1\nB;\n",
        'label,score\nP,"0,75"\nB,"0,1"\nB,\n',
        "label\tscore\tnote, free\nP\t0,75\ta\nB\t0,1\tb\nB\t\tc\n",
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip("\n"),
        "Score\n\n" + CLEAN,
        "My variants, exported 2026,\n,\n" + CLEAN,
        "sep=,\n# a comment\n" + CLEAN,
        "label,score\n\nP,0.75\n,\n  \nB,0.1\nB,\n\n\n",
        " LABEL , Score \n P , 0.75 \nB,0.1\xa0\nB, \n",
        '"","label","score"\n"1","P",7.5e-1\n"2","B",.1\n"3","B",NA\n',
        'label,score,note\nP,0.75,"two\nlines"\nB,0.1,5" wide\nB,.,x\n',
        *(
            f"label,score\nP,0.75\nB,0.1\nB,{missing}\n"
            for missing in ("NA", ".", "-", "#N/A", "nan", "NULL")
        ),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="Unicode text"),
        pytest.param(f"Réunion \N{EN DASH} 2026\n{CLEAN}".encode("cp1252"), id="Windows CSV"),
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),  # its bytes hold the time
    ],
)
def test_ordinary_forms_read_as_the_clean_file(tmp_path, content):
    assert read(saved(tmp_path, content)) == EXPECTED


def test_a_zipped_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    assert read(tmp_path / "t.zip") == EXPECTED


@pytest.mark.parametrize(
    "scores",
    [np.array([0.75, 0.1, np.nan]), np.array([0.75, 0.1, np.nan], np.float32), [[0.2, 0.75], [0.1], []]],
)
def test_parquet_keeps_each_score_as_it_was_written(tmp_path, scores):
    pd.DataFrame({"label": ["P", "B", "B"], "score": scores}).to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet") == EXPECTED


def test_a_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Variants")
    for row in (
        ["Table S1"],
        [],
        [None, "Label", "Score"],
        [None, "P", 0.75],
        [],
        [None, "B", 0.1],
        [None, "B"],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == EXPECTED
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(VepcalError, match=r"sheets .* are ambiguous"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("label,score\n", "no rows"),
        ("label,score\nP,0,75\n", "row 2 has 3 cells"),
        ("label,score\nP,0.7\nB", "row 3 has 1 cells"),
        ("title\nlabel,score\n  \n\nP,0.7\nB,high\n", "column 'score', row 6: 'high' is not a number"),
        ("label,score\nP,75%\n", "not a number"),
        ("label,score\nP,inf\n", "not a finite number"),
        ("label;score\nP;0.5\nB;0,75\n", "row 3: '0,75' is ambiguous"),
        ('label,score,note\nP,0.5,"open\nB,0.1,x\nB,0.2,y\n', "quote is not closed"),
        ("label,score,Score\nP,1,2\n", "'score', 'Score' are ambiguous"),
        ("label,score,score\nP,1,2\n", "Rename one"),
        (gzip.compress(CLEAN.encode() + b"B,0.5\n" * 5000)[:-12], "cut off"),
        ("label,score\nP," + "1" * (limits.MAX_CELL_BYTES + 1), "over the limit"),
        ("label,score\nP," + "1" * limits.MAX_ROW_BYTES, "limit"),
        ("label,score" + ",x" * limits.MAX_COLUMNS + "\n", "columns, which is the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "long",
)
def test_a_fault_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(VepcalError, match=message) as caught:
        read(saved(tmp_path, content))
    assert "a [table]*.txt" in str(caught.value)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(VepcalError, match="more than 2 rows"):
        read(saved(tmp_path, CLEAN))


def scores_of(cells, **options):
    return np.nan_to_num(parse_scores("f", pd.Series(cells, dtype="str"), **options), nan=-1).tolist()


def test_a_list_gives_its_most_damaging_value():
    assert scores_of([".&0.2&0.7", ".;0.2;0.7", ".,0.2,0.7", ".&."]) == [0.7, 0.7, 0.7, -1]
    assert scores_of(["0.30&0.00", "tolerated(0.08)"], damaging="low") == [0, 0.08]
    assert scores_of(["0,2;0,7", "\N{MINUS SIGN}1,5"]) == [0.7, -1.5]
    assert scores_of(["0.2,0.7", "1,1", "0,1"]) == [0.7, 1, 1]


@pytest.mark.parametrize("others", [[], ["0.5"], ["0.2,0.7"]])
def test_a_decimal_comma_is_never_a_list(others):
    if others:
        with pytest.raises(VepcalError, match="ambiguous"):
            scores_of(["0,75", *others])
    else:
        assert scores_of(["0,75"]) == [0.75]


def test_a_comma_that_could_mark_thousands_is_ambiguous():
    with pytest.raises(VepcalError, match="decimals or thousands"):
        scores_of(["570", "2,940"])
    assert scores_of(["0,570", "2,940"]) == [0.57, 2.94]
    assert scores_of(["0", "1,000"], limits=(0, 1)) == [0, 1]


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20), st.sampled_from(".,"))
def test_any_number_survives_being_written_out(numbers, point):
    numbers = [0.5, *numbers]  # which shows that a comma marks decimals
    assert scores_of([repr(number).replace(".", point) for number in numbers]) == numbers
