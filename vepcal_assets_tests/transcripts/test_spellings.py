import pyarrow as pa
import pytest

from vepcal_assets.transcripts.spellings import NO_MODEL, Named, read_names


def read(name, model):
    [named] = read_names(pa.array([name], pa.string()), model)
    return named


@pytest.mark.parametrize(
    ("name", "assembly"),
    [
        *((name, None) for name in ("17-4304-T-C", "chr17:4304 T>C", " 17:g.4304t>c", "17\t4304\tT\tC")),
        ("chr17_4304_T_C_hg19", "GRCh37"),
        ("NC_000017.10:g.4304T>C", "GRCh37"),
        ("nc_000017.11:g.4304T>C", "GRCh38"),
    ],
)
def test_coordinates_need_no_model(name, assembly):
    assert read(name, None) == Named("17", 4304, "T", "C", assembly)


@pytest.mark.parametrize(
    "name",
    [
        "NM_000003.2:c.5A>G",
        "nm_000003:c.5a>g",
        "NM_000003.2 c.5A > G",
        "ENST00000000003.5:c.5A>G",
        "NM_000003.2(DEF2):c.5A>G (p.Asp2Gly)",
        "NM_000003.2(OLD2):c.5A>G p.(Asp2Gly)",
        "NM_000003.2(DEF2):c.5A>G (p.=)",
        "DEF2:NM_000003.2:c.5A>G",
        "DEF2(NM_000003.2):c.5A>G",
    ],
)
def test_a_coding_name_on_the_reverse_strand(model, name):
    expected = Named("1", 5396, "T", "C", "GRCh38", "DEF2", "NM_000003.2", -1, "c.5A>G")
    assert read(name, model)._replace(protein_change=None) == expected


def test_introns(model):
    names = [
        "NM_000001.2:c.100+2T>C",
        "NM_000001.2:c.101-1G>A",
        "NM_000003.2:c.100+1G>A",
        "NM_000003.2:c.101-2A>G",
    ]
    assert [named.pos for named in read_names(pa.array(names), model)] == [1102, 1200, 5300, 5102]


@pytest.mark.parametrize(
    "name",
    [
        "DEF2 p.Arg34Gln",
        "def2:p.(Arg34Gln)",
        "DEF2 (Arg34Gln)",
        "HGNC:703 Arg34Gln",
        "NM_000003.2:p.Arg34Gln",
    ],
)
def test_a_protein_change_gives_its_codon(model, name):
    named = read(name, model)
    assert (named.gene, named.chrom, named.strand, named.pos) == ("DEF2", "1", -1, None)
    assert (named.protein_change, named.codon, named.note) == ("Arg34Gln", (5301, 5100, 5099), None)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("NM_000001.1:c.5A>G", "NM_000001.1 was read as NM_000001.2."),
        ("OLD2_R3Q", "OLD2 was read as DEF2."),
        ("ABC1 R3Q", "The residue was counted on NM_000001.2; NM_000002.2 may number it otherwise."),
        ("XYZ9", "The transcript model has no gene XYZ9."),
    ],
)
def test_what_was_assumed_is_said(model, name, note):
    assert read(name, model).note == note


def test_a_gene_alone(model):
    names = pa.array(["abc1", None, "903", "abc1"])
    assert read_names(names, model) == [Named(gene="ABC1"), Named(), Named(gene="DEF2"), Named(gene="ABC1")]
    assert [read(name, None) for name in ("NKX2-5", "RS1")] == [Named(gene="NKX2-5"), Named(gene="RS1")]
    assert read_names(pa.array([], pa.string()), model) == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("NM_999999.1(DEF2):c.5A>G", "the name on NM_000003.2 (MANE Select)"),
        ("ENST00000999999:c.5A>G", "not among the model's MANE transcripts"),
        ("NM_000003.2(ABC1):c.5A>G", "a transcript of DEF2, not of ABC1"),
        ("NM_000003.2:c.5A>G (p.Asp9Gly)", "is in codon 2"),
        ("NM_000003.2:c.199A>G", "has no base c.199"),
        ("NM_000003.2:c.0A>G", "has no base c.0"),
        ("NM_000003.2:c.99+1G>A", "has no base c.99+1"),
        ("NM_000003.2:c.100+201G>A", "has no base c.100+201"),
        ("NM_000003.2:c.-5A>G", "outside the coding sequence"),
        ("NM_000003.2:c.5del", "Only a substitution"),
        ("NM_000003.2:c.5A>GT", "Only a substitution"),
        ("NM_000003.2:c.5A>G;c.6C>T", "Only a substitution"),
        ("NC_000001.11:g.5del", "Only a substitution"),
        ("NC_000001.9:g.5A>G", "neither GRCh37 nor GRCh38"),
        ("chr1_5_A_G_hg18", "neither GRCh37 nor GRCh38"),
        ("NC_000001.11:1099:A:G", "not a name that vepcal reads"),  # SPDI counts from 0
        ("DEF2 c.5A>G", "needs its transcript"),
        ("DEF2 R67Q", "has 65 residues"),
        ("TWIN R3Q", "may mean ABC1 or DEF2"),
        *(
            (name, "not a name")
            for name in ("rs80357906", "p.Arg3Gln", "c.5A>G", "1-1100-A", "1_1100_del", "")
        ),
    ],
)
def test_refusals(model, name, reason):
    named = read(name, model)
    assert reason in named.refusal
    assert named.is_wrong == any(map(reason.__contains__, ("not of", "in codon", "has no base")))
    assert named.chrom is None or "needs its transcript" in reason


def test_names_that_need_a_model_say_so():
    assert read("NM_000003.2:c.5A>G", None).refusal == NO_MODEL
    assert read("DEF2 R3Q", None) == Named(gene="DEF2", protein_change="R3Q")
