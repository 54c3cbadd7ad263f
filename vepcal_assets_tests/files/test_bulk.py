import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.errors import VepcalError
from vepcal_assets.files import bulk
from vepcal_assets.files.coded import Coded, combinations
from vepcal_assets.files.fields import Fields
from vepcal_assets.files.opening import open_table

cells = st.text("ab\N{GREEK SMALL LETTER ALPHA}\0", max_size=3) | st.text("ab", min_size=7, max_size=18)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_fields_are_what_splitting_gives(rows, ending):
    fields = Fields.of("".join("\t".join(row) + ending for row in rows).encode(), "\t", 3)
    for position, expected in enumerate(zip(*rows, strict=True)):
        coded = fields.column(position).coded()
        assert coded.cells().to_pylist() == list(expected)
        assert coded.values.to_pylist() == list(dict.fromkeys(expected))


def test_cells_that_seldom_recur_are_still_right():
    cells = [str(number // 2 % 9000) for number in range(40_000)]
    assert Fields.of("\n".join([*cells, ""]).encode(), ",", 1).column(0).coded().cells().to_pylist() == cells


@pytest.mark.parametrize("text", ["a,b\nc\n", "a\nb,c,d\n", "a\nb\n", "a,b\n\n\n", "a,b\nc"])
def test_lines_of_another_width_are_not_split(text):
    assert Fields.of(text.encode(), ",", 2) is None


@given(st.lists(st.tuples(st.integers(0, 999), st.none() | st.integers(0, 999), st.just(1)), min_size=1))
def test_combinations_give_back_each_row(rows):
    rows += [(n, n, 1) for n in range(len(rows) * 10)]
    columns = [Coded.of(pa.array(column, pa.int64())) for column in zip(*rows, strict=True)]
    codes, distinct = combinations(columns)
    assert list(zip(*(column[codes].cells().to_pylist() for column in distinct), strict=True)) == rows


def read(path):
    blocks = list(bulk.coded_blocks(open_table(path, ["a"]), ["a", "c"]))
    return [
        row
        for block in blocks
        for row in zip(block.rows.tolist(), *(block[h].cells().to_pylist() for h in "ac"), strict=True)
    ]


@pytest.mark.parametrize("odd", ["7,x,8", '"7",",","8"', "", " , , ", "7 ,x, NA"])
def test_an_odd_line_late_in_a_file_loses_and_repeats_nothing(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(bulk, "BLOCK_BYTES", 60_000)
    lines = [f"{n},{'x' * 50},{n % 7}" for n in range(3000)]
    text = "\n".join(["a,b,c", *lines[:2500], odd, *lines[2500:]])
    (tmp_path / "t.csv").write_text(text)
    rows = list(enumerate(csv.reader(io.StringIO(text)), 1))[1:]
    expected = [(n, r[0].strip(), r[2].strip(" NA") or None) for n, r in rows if "".join(r).strip()]
    assert read(tmp_path / "t.csv") == expected


def test_a_ragged_line_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n1,2,3\n1,2\n1,2,3,4\n")
    with pytest.raises(VepcalError, match="row 3"):
        read(tmp_path / "t.csv")
