from contextlib import nullcontext

import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import parse_scores
from vepcal_assets.files.opening import open_table

NAMES = ["id", "gene", "build", "revel", "cadd", "ea", "pathogenic", "variant", ""]


def opened(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    return open_table(tmp_path / "t.txt", NAMES)


@pytest.mark.parametrize(
    ("text", "row", "columns"),
    [
        ("x\tREVEL\n" + "E/A|gene|id|CADD\t0.9\n", 1, ["x", "REVEL"]),
        ("class,kind,REVEL\nPathogenic,variant,0.9\n", 1, ["class", "kind", "REVEL"]),
        ("a,b,c,REVEL\n.,-,,1\n", 1, ["a", "b", "c", "REVEL"]),
        ("Gene:,BRCA1\nBuild:,GRCh38\n\nid,gene,REVEL\na,BRCA1,0.9\n", 4, ["id", "gene", "REVEL"]),
        ("Exported,2026,,,\nid,gene,x,y,REVEL\na,b,c,d,0.9\n", 2, ["id", "gene", "x", "y", "REVEL"]),
        ("Variant,,Scores\nid,gene,REVEL\na,b,0.9\n", 2, ["id", "gene", "REVEL"]),
        ("id,gene,REVEL,0.5\na,b,0.9,1\n", 1, ["id", "gene", "REVEL", "0.5"]),
        ('id;"REVEL\n";gene\na;0,9;b\n', 1, ["id", "REVEL", "gene"]),
        ("My variants, 2026\nREVEL\n0,9\n", 2, ["REVEL"]),
    ],
)
def test_the_header_is_found(tmp_path, text, row, columns):
    table = opened(tmp_path, text)
    assert (table.header_row, table.columns) == (row, columns)
    assert len(table.read(["REVEL"])) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,REVEL,x\na,0.9,x\n\nid,REVEL,gene\nb,0.1,A\n", "row 2 looks like data.*header in row 4"),
        ("x,CADD\na,30\nid,y,z,REVEL,gene\nb,,,0.1,A\n", "row 2 looks like data"),
        ("id,gene\na,BRCA1\nid,REVEL,gene\nb,0.1,A\n", "row 2 looks like data"),
        ("a,0.9\nid,REVEL\nz,0.1\n", "row 1 looks like data"),  # sorted with its header
        ("id,REVEL,CADD\na,0.9,1\nid,CADD,REVEL\nb,0.1,0.9\n", "a different one in row 3"),
    ],
)
def test_data_is_never_taken_for_a_title_or_read_under_another_header(tmp_path, text, message):
    with pytest.raises(VepcalError, match=message):
        opened(tmp_path, text)


def test_a_semicolon_file_has_decimal_commas(tmp_path):
    def scores(text):
        table = opened(tmp_path, text)
        cells = table.read(["REVEL"])["REVEL"]
        return parse_scores(table.path, cells, decimal_comma=table.decimal_comma).tolist()

    assert scores("id;REVEL\na;0,1\n") == [0.1]
    assert scores("id\tREVEL\na\t0,1\nb\t0.2,0.7\n") == [1, 0.7]
    with pytest.raises(VepcalError, match="row 2: '0,1' is ambiguous"):
        scores("id;REVEL\na;0,1\nb;0.2,0.7\n")


def test_a_missing_column_lists_the_nearest_headers_first(tmp_path):
    table = opened(tmp_path, ",".join(["id", *(f"x{n}" for n in range(50)), "my_REVL"]) + "\n")
    with pytest.raises(VepcalError, match="in row 1, has 'my_REVL', "):
        table.find([], chosen="revel", option="an option")


@pytest.mark.parametrize(("second", "refused"), [("id,CADD,REVEL", True), ("id,REVEL,CADD", False)])
def test_a_different_header_far_down_is_refused(tmp_path, second, refused):
    table = opened(tmp_path, "id,REVEL,CADD\n" + "a,0.9,1\n" * 2000 + f"{second}\nb,0.1,0.9\n")
    with pytest.raises(VepcalError, match="a different one in row 2002") if refused else nullcontext():
        assert len(table.read(["REVEL"])) == 2002
