import csv

import pandas as pd
import pytest

from vepcal_assets.files.spreadsheet import write_csv


def written(frame, tmp_path):
    write_csv(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "-1\n+A1"])
def test_formulas_stay_text(tmp_path, text, dtype):
    frame = pd.DataFrame({text: pd.Series([text, "BRCA1"], dtype=dtype)})
    assert written(frame, tmp_path) == [[f"'{text}"], [f"'{text}"], ["BRCA1"]]
    assert frame.iloc[0, 0] == text


def test_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame(
        {"score": [-0.5, None], "level": ["-1", "+2"], "mixed": pd.Series([-3, None], dtype=object)}
    )
    assert written(frame, tmp_path)[1:] == [["-0.5", "-1", "-3"], ["", "+2", ""]]


def test_a_line_break_cannot_start_a_row(tmp_path):
    assert written(pd.DataFrame({"gene": ["a\r=A1"]}), tmp_path) == [["gene"], ["a\r=A1"]]


def test_an_empty_frame_keeps_its_header(tmp_path):
    assert written(pd.DataFrame(columns=["gene", "n"]), tmp_path) == [["gene", "n"]]
