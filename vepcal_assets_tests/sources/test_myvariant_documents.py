import datetime
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.annotation.effects import EFFECTS, effects
from vepcal_assets.cohort.labels import classify, stars
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.sources import myvariant
from vepcal_assets.sources.myvariant.documents import as_records, score_fields
from vepcal_assets.sources.myvariant.service import Build
from vepcal_assets.sources.raw import RAW_SCHEMA
from vepcal_assets.storage.store import Store
from vepcal_assets_tests.sources.myvariant_server import (
    EXPERTS,
    MULTIPLE,
    NO_CRITERIA,
    SINGLE,
    MyVariantServer,
)

P, LP, B, LB, VUS = "Pathogenic", "Likely pathogenic", "Benign", "Likely benign", "Uncertain significance"
CONFLICT = "Conflicting classifications of pathogenicity"
DISPUTED = "criteria provided, conflicting classifications"


def row(**parts):
    return as_records([{"_id": "chr1:g.100G>A", **parts}], "GRCh38").to_pylist()[0]


def label(records):
    keys = ("clinical_significance", "review_status", "origin")
    found = row(clinvar={"rcv": [dict(zip(keys, record, strict=False)) for record in records]})
    return found["significance"], found["review_status"]


@pytest.fixture
def recorded(real_data):
    def read(name):
        text = (real_data / "myvariant" / name).read_text()
        found = [*map(json.loads, text.splitlines())] if name.endswith("ndjson") else json.loads(text)
        return [d for d in (found if isinstance(found, list) else found.get("hits", [found])) if "_id" in d]

    return read


def downloaded(documents, assembly, folder):
    """Through the server, so that a field that is not asked for is missed."""
    with MyVariantServer({"chrom": d["_id"][3:].partition(":")[0], **d} for d in documents) as server:
        settings = Settings(source={"kind": "myvariant", "url": server.url, "assembly": assembly})
        return pd.read_parquet(myvariant.load(settings, Store(folder)).records).set_index("id")


def test_recorded_documents_on_grch38(recorded, tmp_path):
    names = [f"biomcp/get_{gene}_grch38_20260806.json" for gene in ("braf_v600e", "pten", "pten_deletion")]
    names += ["bioclients/post_variant_batch_hg38.json", "myvariant_tests/index_docs_hg38_2021.ndjson"]
    rows = downloaded([d for name in names for d in recorded(name)], "GRCh38", tmp_path)
    assert len(rows) == 4  # the deletion has no dbNSFP annotation
    expected = {
        "chr7:g.140753336A>T": {
            **{"chrom": "7", "pos": 140753336, "ref": "A", "alt": "T", "clinvar_id": "13961", "gene": "BRAF"},
            **{"protein_change": "V600E;V640E", "frequency": 3.97994e-06},
            # The Pathogenic records are all somatic; the germline ones are Likely pathogenic and uncertain.
            **{"significance": CONFLICT, "review_status": DISPUTED},
            **{"score:alphamissense": 0.9978, "score:revel": 0.931, "score:cadd": 29.8, "score:gerp": 5.65},
            **{"score:esm1b": -15.954, "score:bayesdel": 0.335473, "score:list_s2": 0.684632},
        },
        "chr10:g.87925512G>A": {"consequence": "splice_site", "significance": LP, "review_status": EXPERTS},
        "chr17:g.7676154G>C": {"gene": "TP53", "significance": CONFLICT},
        "chrX:g.41542717T>C": {"chrom": "X", "gene": "CASK", "significance": LP, "review_status": SINGLE},
    }
    for name, values in expected.items():
        assert rows.loc[name, list(values)].to_dict() == values
    assert rows.loc["chrX:g.41542717T>C", "protein_change"].startswith("D681G;D687G;")
    braf = rows.loc["chr7:g.140753336A>T"]
    unscored = {key for key in score_fields("GRCh38") if pd.isna(braf[f"score:{key}"])}
    assert unscored == {"fathmm", "mutpred2", "popeve", "provean", "sift", "sift4g", "vest4"}


def test_recorded_documents_on_grch37(recorded, tmp_path):
    names = ["biomcp/variants_full_braf_v600e.trimmed.json", "myvariant_tests/index_docs_hg19_2021.ndjson"]
    rows = downloaded([d for name in names for d in recorded(name)], "GRCh37", tmp_path)
    columns = ["significance", "review_status", "protein_change", "frequency", "score:cadd", "score:cadd_raw"]
    assert rows[columns].to_numpy().tolist() == [
        ["Benign; confers sensitivity", NO_CRITERIA, "I140F", 0.036422, 23.5, 3.936036],
        ["Pathogenic/Likely pathogenic", MULTIPLE, "V600E;V640E", 3.97994e-06, 32, 6.641785],
    ]


def test_the_recorded_metadata_is_read(real_data):
    metadata = json.loads((real_data / "myvariant/myvariant_tests/index_meta_hg19_2021.json").read_text())
    with MyVariantServer() as server:
        server.answer = lambda *_: (200, metadata.get("_meta", metadata) | {"total": 7})
        source = Settings(source={"kind": "myvariant", "url": server.url}).source
        assert myvariant.probe(source) == "build 20210422, ClinVar 2021-04, dbNSFP 4.1a, 7 variants"


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([(LP, SINGLE), (P, MULTIPLE)], ("Pathogenic/Likely pathogenic", MULTIPLE)),
        ([(P, SINGLE), (P, SINGLE)], (P, SINGLE)),
        ([(P, SINGLE), (B, NO_CRITERIA)], (P, SINGLE)),
        ([(P, MULTIPLE), (LB, EXPERTS)], (LB, EXPERTS)),
        ([(VUS, EXPERTS), (P, "practice guideline")], (P, "practice guideline")),
        ([(P, NO_CRITERIA), (VUS, SINGLE)], (VUS, SINGLE)),
        ([(P, MULTIPLE), (VUS, SINGLE)], (CONFLICT, DISPUTED)),
        ([(P, NO_CRITERIA), (B, NO_CRITERIA)], (CONFLICT, NO_CRITERIA)),
        ([(B, MULTIPLE), ("Conflicting interpretations of pathogenicity", DISPUTED)], (CONFLICT, DISPUTED)),
        ([(P, EXPERTS, "somatic"), (B, NO_CRITERIA, "unknown")], (B, NO_CRITERIA)),
        ([(P, SINGLE, "somatic")], (None, None)),
        ([(P, SINGLE, ["somatic", "germline"])], (P, SINGLE)),
        ([(P, NO_CRITERIA), ("not provided", SINGLE), ()], (P, NO_CRITERIA)),
        ([(P, SINGLE), ("drug response", MULTIPLE)], ("Pathogenic; drug response", SINGLE)),
        ([(P, SINGLE), ("Pathogenic, low penetrance", SINGLE)], (f"{P}; {P}, low penetrance", SINGLE)),
        ([(P, SINGLE), ("Probably fine", SINGLE)], ("Pathogenic; Probably fine", SINGLE)),
        ([(P, SINGLE), (B, "reviewed by a new kind of panel")], (CONFLICT, DISPUTED)),
        ([([P, B], [SINGLE])], (CONFLICT, DISPUTED)),
        ([(P,)], (P, None)),
    ],
)
def test_the_label_rule(records, expected):
    assert label(records) == expected


@given(
    st.lists(
        st.tuples(
            st.sampled_from([P, LP, B, LB, VUS, CONFLICT, "risk factor", "not provided"]),
            st.sampled_from([NO_CRITERIA, SINGLE, MULTIPLE, EXPERTS, None]),
        ),
        max_size=5,
    )
)
def test_a_label_has_support_and_no_equal_opponent(records):
    significance, status = label(records)
    assert label([*reversed(records), (P, EXPERTS, "somatic")]) == (significance, status)
    if (side := classify(significance)) in ("pathogenic", "benign"):
        equals = {classify(term) for term, other in records if (stars(other) or 0) >= (stars(status) or 0)}
        assert equals & {"pathogenic", "benign", "uncertain", "conflicting"} == {side}


@pytest.mark.parametrize(
    ("aa", "effect"),
    [
        ({"ref": "R", "alt": "Q", "pos": 28}, "missense"),
        ({"ref": "R", "alt": "Q"}, "missense"),
        ({"ref": "M", "alt": "V", "pos": [57, "1"]}, "start_lost"),
        ({"ref": "X", "alt": "Q", "pos": 28}, "stop_lost"),
        ([{"ref": "R", "alt": "W", "pos": 9}, {"ref": "Q", "alt": "X", "pos": 3}], "stop_gained"),
        ([{"pos": -1}, {"ref": "R", "alt": "W", "pos": 9}], "splice_site"),
        (None, "unknown_effect"),
    ],
)
def test_the_cohort_sees_every_effect(aa, effect):
    found = row(dbnsfp={"aa": aa})
    cells = (pd.Series([found[column]], dtype="str") for column in ("consequence", "protein_change"))
    assert EFFECTS[effects(*cells)[0]] == effect


@pytest.mark.parametrize(
    ("scored", "listed", "gene"),
    [(["B", "A", "B"], "B", "B"), (["B", "A"], "A-AS1", "A|B"), ("A", "A-AS1", "A"), (None, "A", "A")],
)
def test_the_gene(scored, listed, gene):
    assert row(dbnsfp={"genename": scored}, clinvar={"gene": {"symbol": listed}})["gene"] == gene


def test_the_most_damaging_score_is_kept_through_lists_at_any_depth():
    first = {"sift": {"score": [0.3, 0.0]}, "revel": {"score": [None, 0.2, "."]}, "eve": {"score": []}}
    found = row(dbnsfp=[first, {"revel": [{"score": "0.7"}]}])
    assert [found[f"score:{key}"] for key in ("sift", "revel", "eve", "mvp")] == [0.0, 0.7, None, None]


@pytest.mark.parametrize(
    ("dbnsfp", "message"),
    [
        ({"revel": {"score": [-0.1, 0.5]}}, r"chr1:g.100G>A a dbnsfp.revel.score of -0.1, outside"),
        ({"revel": {"score": {"value": 0.5}}}, "layout.*dbnsfp.revel.score"),
        ({"revel": 0.5}, "layout.*dbnsfp.revel.score"),
        ({"aa": "R28Q"}, "layout.*chr1:g.100G>A"),
    ],
)
def test_an_impossible_value_is_an_error(dbnsfp, message):
    with pytest.raises(VepcalError, match=message):
        row(dbnsfp=dbnsfp)


def test_an_unreadable_id_keeps_its_row():
    records = as_records([{"_id": "NM_000059.3:c.1A>G"}, {"_id": "chrMT:g.8528A>C"}], "GRCh38")
    assert list(records.schema)[: len(RAW_SCHEMA)] == list(RAW_SCHEMA)
    assert records.select(["chrom", "pos", "alt"]).to_pydict() == {
        "chrom": [None, "MT"],
        "pos": [None, 8528],
        "alt": [None, "C"],
    }


@pytest.mark.parametrize(
    ("version", "day"),
    [("2024-02", datetime.date(2024, 2, 29)), ("20250504", datetime.date(2025, 5, 4)), ("2025-13", None)],
)
def test_the_date_of_clinvar(version, day):
    assert Build(versions={"ClinVar": version}).clinvar_date == day
