import pyarrow as pa
import pytest

from vepcal_assets.files.keys import KEY_HEADERS, find_keys
from vepcal_assets.files.opening import open_table
from vepcal_assets.files.protein_keys import protein_pairs


def keys_of(tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    table = open_table(tmp_path / "t.txt", [*KEY_HEADERS, "score"])
    keys = find_keys(table, chosen={}, section="", prefer=None)
    rows = keys.parse(table.read(keys.columns.values()))
    return rows.iloc[0].to_dict(), keys.stated_assembly(rows)


@pytest.mark.parametrize("header", ["variant", "id", "mutant", "key", ""])
@pytest.mark.parametrize(
    ("key", "role", "owner", "change"),
    [
        ("ABC1_A167E", "gene", "ABC1", "A167E"),
        ("NKX2-5-A167E", "gene", "NKX2-5", "A167E"),
        ("C9orf72 p.Ala167Glu", "gene", "C9orf72", "p.Ala167Glu"),
        ("S100P:A5C", "gene", "S100P", "A5C"),
        ("ABC1_A5C_C7D", "gene", "ABC1", "A5C_C7D"),
        ("Q96NU1_A167E", "protein", "Q96NU1", "A167E"),
        ("NP_000050.2_A167E", "protein", "NP_000050.2", "A167E"),
        ("ENSP00000369497.3:p.(Ala167Glu)", "protein", "ENSP00000369497.3", "p.(Ala167Glu)"),
    ],
)
def test_one_cell_may_hold_a_change_and_its_owner(tmp_path, header, key, role, owner, change):
    assert keys_of(tmp_path, f"{header},score\n{key},1\n")[0] == {role: owner, "protein_change": change}


def test_a_column_of_genes_is_kept_beside_such_keys(tmp_path):
    found, _ = keys_of(tmp_path, "gene,variant,score\nXYZ2,ABC1_A167E,1\n")
    assert found == {"gene": "XYZ2", "protein_change": "A167E"}


def test_double_mutants_and_alleles_name_no_gene(tmp_path):
    assert keys_of(tmp_path, "mutant,score\nA5C:C7D,1\nA6C:C7D,1\n")[0] == {"protein_change": "A5C:C7D"}
    assert "gene" not in keys_of(tmp_path, "id,score\nchr1_9259_C_T,1\n")[0]


@pytest.mark.parametrize(
    ("comment", "assembly"),
    [
        ("## CADD GRCh38-v1.7 (c) University of Washington", "GRCh38"),
        ("# reference: ucsc_hg19.fasta", "GRCh37"),
        ("# GRCh37 and GRCh38 are both on our site", None),
        ("# lifted over from hg19", None),
        ("# sample HG19238", None),
    ],
)
def test_a_comment_may_state_the_assembly(tmp_path, comment, assembly):
    assert keys_of(tmp_path, f"{comment}\n#Chrom\tPos\tRef\tAlt\tscore\n1\t5\tC\tT\t1\n")[1] == assembly


def test_lists_of_owners_and_changes_give_every_pair():
    owners = pa.array(["ABC1;ABC1", None, "A|B", "P1;P2;P3"])
    rows, *halves = protein_pairs(owners, pa.array(["R2Q", "R2Q", "R2Q, R3Q, R4Q", "A2T;.;A9T"]))
    pairs = set(zip(rows.tolist(), *(half.to_pylist() for half in halves), strict=True))
    assert {pair for pair in pairs if None not in pair} == {
        (0, "ABC1", "R2Q"),
        *((2, owner, change) for owner in "AB" for change in ("R2Q", "R3Q", "R4Q")),
        (3, "P1", "A2T"),
        (3, "P3", "A9T"),
    }
