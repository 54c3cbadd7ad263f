"""Columns with no header of their own, merged cells, errors, and Parquet's nested columns."""

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.files.cells import tidy
from vepcal_assets.grading import grade_file
from vepcal_assets_tests.grading.made import column


def points_of_sheet(folder, rows, *merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.save(folder / "in.xlsx")
    grade_file(folder / "in.xlsx", folder / "out.xlsx")
    columns = openpyxl.load_workbook(folder / "out.xlsx").active.iter_cols(values_only=True)
    cells = next(cells for cells in columns if "revel_points" in cells)
    return list(cells[cells.index("revel_points") + 1 :])


@pytest.mark.parametrize("headers", [",", "Comment,Comment", "Splicing,Splicing"])
@pytest.mark.parametrize("cells", ["SpliceAI DL 0.9,", ",SpliceAI DL 0.9"])
def test_each_of_two_columns_with_one_header_is_read(graded, headers, cells):
    text, _ = graded(f"Protein,REVEL,{headers}\np.Lys4Gln,0.011,{cells}\np.Lys5Gln,0.011,,\n")
    assert column(text, "revel_points") == ["", "-4"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Consequence,REVEL,REVEL\nmissense,0.951,0.011\n", {"revel": "REVEL"}),
        ("Foo,Foo,REVEL\nmissense,stop_gained,0.951\n", {"consequence": "Foo"}),
        ("Foo,Foo,REVEL\nmissense,stop_gained,0.951\n", {}),
    ],
)
def test_a_repeated_header_cannot_be_chosen_or_give_the_effect(graded, text, columns):
    with pytest.raises(VepcalError, match=r"ambiguous\. Rename one"):
        graded(text, columns=columns)


def test_an_effect_in_one_of_several_unnamed_columns(graded):
    text, _ = graded("Gene,REVEL,,\nG1,0.951,stop_gained,\nG2,0.951,missense_variant,\n")
    assert column(text, "revel_points") == ["", "4"]


def test_a_header_may_stand_in_the_upper_of_two_rows(tmp_path):
    rows = [
        ["Variant", None, "Type", "Predictors", "SpliceAI"],
        ["Gene", "Protein", None, "REVEL", None],
        ["G1", None, "stop_gained", 0.951, 0],
        ["G1", "p.Lys4Gln", "missense", 0.011, 0.9],
        ["G1", "p.Lys5Gln", "missense", 0.011, 0.01],
    ]
    assert points_of_sheet(tmp_path, rows, "A1:B1", "C1:C2", "E1:E2") == [None, None, -4]


def test_a_prediction_above_another_header_is_refused_but_a_title_is_not(graded):
    table = "Gene,Protein,REVEL,Score\nG1,p.Lys4Gln,0.011,0.9\n"
    with pytest.raises(VepcalError, match="'SpliceAI' above the header 'Score'"):
        graded(",,,SpliceAI\n" + table)
    for title in ("SpliceAI pending,,,", ",Variants not yet run through SpliceAI,,"):
        assert column(graded(f"{title}\n{table}")[0].partition("\n")[2], "revel_points") == ["-4"]


def test_a_remark_on_splicing_above_a_plain_header_is_no_fault(graded):
    text, _ = graded("Filter:,SpliceAI < 0.2,\nGene,Consequence,REVEL_score\nG1,missense,0.011\n")
    assert column(text.partition("\n")[2], "revel_points") == ["-4"]


def test_parquet_with_lists_of_alleles_and_cells_that_are_no_text(tmp_path):
    columns = {"chrom": ["1", "1"], "pos": [5, 6], "ref": ["C", "C"], "alt": [["T"], ["A", "T"]]}
    columns |= {"hgvs": [{"c": "c.5G>A"}] * 2, "key": pa.array([b"\xff" * 16] * 2, pa.uuid())}
    pq.write_table(pa.table(columns | {"revel": [0.951, 0.951]}), tmp_path / "in.parquet")
    grade_file(tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["revel_points"].to_pylist() == [4, None]


def test_a_merged_value_is_that_of_each_of_its_rows(tmp_path):
    rows = [
        ["Chr", "Pos", "Ref", "Alt", "Gene", "Transcript", "Consequence", "MANE", "REVEL", "SpliceAI"],
        [1, 1000, "A", "C", "G1", "NM_1.1", "stop_gained", "YES", None],
        [None, None, None, None, "G1", "NM_2.1", "missense_variant", None, 0.951],
        [1, 2000, "A", "C", "G1", "NM_1.1", "missense_variant", "YES", 0.011, 0.9],
        [1, 3000, "A", "C", "G1", "NM_1.1", "missense_variant", "YES", 0.011],
        [1, 4000, "A", "C", "G1", "NM_1.1", "missense_variant", "YES", 0.011],
    ]
    merges = ["A2:A3", "B2:B3", "C2:C3", "D2:D3", "J4:J5"]
    assert points_of_sheet(tmp_path, rows, *merges) == [None, None, None, None, -4]
    with pytest.raises(VepcalError, match="Row 3 has an effect, but names no variant"):
        points_of_sheet(tmp_path, rows)


def test_an_error_among_predictions_is_refused_unless_a_lookup_found_nothing(tmp_path):
    header = ["Consequence", "REVEL", "SpliceAI"]
    assert points_of_sheet(tmp_path, [header, ["missense", 0.011, "#N/A"]]) == [-4]
    with pytest.raises(VepcalError, match="'SpliceAI' has an error such as #REF! in row 2"):
        points_of_sheet(tmp_path, [header, ["missense", 0.011, "#VALUE!"]])


@pytest.mark.parametrize("words", ["splicesite_3", "exonic;splicesite_5", "canonical splice site"])
def test_a_splice_site_under_any_header(graded, words):
    text, _ = graded(f"location,function,REVEL\n{words},missense,0.011\nexonic,missense,0.011\n")
    assert column(text, "revel_points") == ["", "-4"]


def test_two_spellings_of_a_chromosome_are_one(graded):
    rows = "23,5,A,C,ENST1,stop_gained,NM_1.1,\nchrX,5,A,C,ENST2,missense_variant,,0.951\n"
    text, _ = graded(f"CHROM,POS,REF,ALT,Feature,Consequence,MANE_SELECT,REVEL\n{rows}")
    assert column(text, "revel_points") == ["", ""]


@pytest.mark.parametrize(
    ("header", "doubtful", "plain"),
    [
        ("spliceai", {"ds_ag": 0.9, "ds_al": 0.0}, {"ds_ag": 0.01, "ds_al": 0.0}),
        ("in_silico", {"spliceai": {"ds_max": 0.9}}, {"spliceai": {"ds_max": 0.0}}),
        ("vep", {"most_severe_consequence": "stop_gained"}, {"most_severe_consequence": "missense_variant"}),
        ("transcripts", [{"terms": ["missense"]}, {"terms": ["stop_gained"]}], [{"terms": ["missense"]}]),
    ],
)
def test_parquets_nested_columns_are_read(tmp_path, header, doubtful, plain):
    table = pa.table({"revel": [0.011, 0.011], header: [doubtful, plain]})
    pq.write_table(table, tmp_path / "in.parquet")
    grade_file(tmp_path / "in.parquet", tmp_path / "out.parquet")
    graded = pq.read_table(tmp_path / "out.parquet")
    assert graded["revel_points"].to_pylist() == [None, -4]
    assert graded[header].to_pylist() == [doubtful, plain]


@pytest.mark.parametrize(
    ("cells", "kind", "texts"),
    [
        ([[1], [0.5, None, 0.25], None, []], pa.large_list(pa.float32()), ["0.5;0.25", None, None]),
        ([[1, 1], [2, 3], None], pa.list_(pa.int8(), 2), ["2;3", None]),
        ([[("a", 1)], [("b", 2), ("c", 3)], None], pa.map_(pa.string(), pa.int8()), ["b=2;c=3", None]),
        (
            [{"a": 1}, {"a": 2, "b": b"\xff"}, None],
            pa.struct({"a": pa.int8(), "b": pa.binary()}),
            ["a=2", None],
        ),
    ],
)
def test_nested_cells_as_text(cells, kind, texts):
    assert tidy(pa.array(cells, kind)[1:]).to_pylist() == texts
