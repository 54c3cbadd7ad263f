"""MANE's real coordinates against what AlphaMissense's authors and ClinVar say of the same variants."""

import gzip
import re

import pandas as pd
import pyarrow as pa
import pytest

from vepcal_assets.files.keys import alleles_of_ids
from vepcal_assets.transcripts.accessions import ASSEMBLY_OF_ACCESSION
from vepcal_assets.transcripts.spellings import read_names
from vepcal_assets_tests.transcripts.made import at


def placed(model, variants):
    return (
        model.table(model.place(*at(variants["chrom"], variants["pos"])))
        .to_pandas()
        .join(variants, on="allele")
    )


@pytest.fixture(scope="module")
def s5(mane, real_data):
    table = pd.read_csv(real_data / "tables" / "alphamissense_s5.csv.gz")
    return placed(mane, table.join(alleles_of_ids(table["variant_id"])))


@pytest.fixture(scope="module")
def clinvar_2020(real_data):
    records = []
    for path in sorted(real_data.glob("clinvar/2020_*.vcf.gz")):
        with gzip.open(path, "rt") as lines:
            found = (re.match(r"(\w+)\t(\d+)\t.*GENEINFO=([^;]+);.*missense", line) for line in lines)
            records += [record.groups() for record in found if record]
    return pd.DataFrame(records, columns=["chrom", "pos", "genes"]).astype({"pos": int})


@pytest.fixture(scope="module")
def summary(real_data):
    return pd.read_csv(real_data / "clinvar" / "variant_summary_43_columns.txt", sep="\t", dtype=str)


def test_residue_numbers_agree_with_data_s5(s5):
    same = s5[s5["ensembl"].str[:15] == s5["transcript_id"].str[:15]]
    agrees = same["residue"] == same["protein_variant"].str.extract(r":\D(\d+)")[0].astype(int)
    assert (agrees.sum(), len(same)) == (60_912, 61_277)
    assert set(same["gene"][~agrees & (same["ensembl"] == same["transcript_id"])]) == {"FDX2"}


def test_low_scores_at_an_exons_last_base_are_mostly_pathogenic(s5):
    low = s5[s5["is_last_base"] & (s5["AlphaMissense"] <= 0.169)].drop_duplicates("allele")
    assert low["label"].value_counts().to_dict() == {1: 131, 0: 76}


def test_records_that_name_several_genes_are_settled(mane, clinvar_2020):
    several = clinvar_2020[clinvar_2020["genes"].str.contains("|", regex=False)].reset_index(drop=True)
    rows = placed(mane, several).drop_duplicates(["allele", "gene"]).drop_duplicates("allele", keep=False)
    named = [{mane.genes.identify(i).symbol for i in re.findall(r":(\d+)", genes)} for genes in rows["genes"]]
    settled = sum(gene in symbols for gene, symbols in zip(rows["gene"], named, strict=True))
    assert settled > 0.99 * len(several) > 4000


def test_symbols_of_2020_lead_to_the_gene_of_their_id(mane, clinvar_2020):
    pairs = clinvar_2020.assign(genes=clinvar_2020["genes"].str.split("|")).explode("genes")
    renamed, wrong = set(), set()
    for chrom, pos, pair in pairs.drop_duplicates("genes").itertuples(index=False):
        symbol, gene_id = pair.split(":")
        found = mane.genes.identify(symbol, (chrom, pos)).symbol
        renamed |= {symbol} - {found} if found else set()
        wrong |= {symbol} if found and found != mane.genes.identify(gene_id).symbol else set()
    assert "GBA" in renamed
    assert wrong == {"GUCA1A"}  # whose id of 2020 is now that of a read-through gene
    assert [mane.genes.identify(name).symbol for name in ("MUT", "ENSG00000012048", "SHANK3")] == [
        "MMUT",
        "BRCA1",
        "SHANK3",
    ]


def test_clinvars_names_resolve_to_their_alleles(mane, summary):
    rows = summary[(summary["Assembly"] == "GRCh38") & summary["Name"].str.contains(">")]
    found = [(n.chrom, str(n.pos), n.ref, n.alt) for n in read_names(pa.array(list(rows["Name"])), mane)]
    expected = rows[["Chromosome", "PositionVCF", "ReferenceAlleleVCF", "AlternateAlleleVCF"]]
    assert found == list(expected.itertuples(index=False, name=None))
    assert len(found) == 39


def test_accessions_tell_the_assembly(summary, real_data):
    assert list(summary["ChromosomeAccession"].map(ASSEMBLY_OF_ACCESSION)) == list(summary["Assembly"])
    contigs = pd.read_csv(real_data / "transcripts" / "MANE.GRCh38.v1.5.summary.txt.gz", sep="\t")[
        "GRCh38_chr"
    ]
    assert [ASSEMBLY_OF_ACCESSION[name] for name in set(contigs) if name.startswith("NC_")] == ["GRCh38"] * 24
