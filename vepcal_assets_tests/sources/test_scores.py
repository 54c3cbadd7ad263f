import gzip
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.files import bulk
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.scores import ScoreIndex, build_index, join_scores, likely_cause, writer
from vepcal_assets.sources.scores.search import Search
from vepcal_assets.storage.store import Store

NAN = float("nan")
REVEL = "chr,hg19_pos,grch38_pos,ref,alt,aaref,aaalt,REVEL,Ensembl_transcriptid\n"
DBNSFP = (
    "#chr pos(1-based) ref alt aaref aaalt hg19_chr hg19_pos(1-based) aapos genename REVEL_score SIFT_score\n"
)
OWN = "chrom,pos,ref,alt,score\n"


def variants(*alleles, **columns):
    frame = pd.DataFrame([allele.split(":") for allele in alleles], columns=ALLELE) if alleles else None
    frame = pd.DataFrame(columns) if frame is None else frame.assign(**columns)
    names = [*ALLELE, "gene", "protein", "protein_change"]
    frame = frame.reindex(columns=names).astype(dict.fromkeys(names, "str") | {"pos": "Int64"})
    return frame.set_axis(frame.index * 2 + 5)


def indexes(folder, names, *files, **keys):
    """Each file is a path, or the text of one."""
    paths = [file if isinstance(file, Path) else folder / f"s[{n}]*.txt" for n, file in enumerate(files)]
    for path, file in zip(paths, files, strict=True):
        if path != file:
            path.write_text(file.replace(" ", "\t"))
    predictors = {name: {"file": paths, **keys} for name in names.split()}
    chosen = Settings(source={"kind": "clinvar"}, predictors=predictors)
    return {p.name: (p, build_index(p, chosen, Store(folder / "data"))) for p in chosen.panel}


def join(folder, rows, names, *files, on="GRCh38", **keys):
    joined = join_scores(rows, indexes(folder, names, *files, **keys), on, Store(folder / "data"))
    assert joined.index.equals(rows.index)
    return joined


def same(found, expected):
    np.testing.assert_array_equal(found.to_numpy(), np.asarray(expected, float))


@pytest.mark.parametrize(
    ("name", "file", "on", "options", "columns"),
    [
        (
            "alphamissense",
            "AlphaMissense_hg38.tsv.gz",
            "GRCh38",
            {"skiprows": 3},
            "#CHROM POS REF ALT am_pathogenicity",
        ),
        ("revel", "revel_with_transcript_ids.gz", "GRCh38", {"sep": ","}, "chr grch38_pos ref alt REVEL"),
        ("revel", "revel_with_transcript_ids.gz", "GRCh37", {"sep": ","}, "chr hg19_pos ref alt REVEL"),
        ("sift", "dbNSFP4.7a_variant.chr1.gz", "GRCh38", {}, "#chr pos(1-based) ref alt SIFT_score"),
        ("cadd", "dbNSFP4.7a_variant.chr1.gz", "GRCh37", {}, "hg19_chr hg19_pos(1-based) ref alt CADD_phred"),
    ],
)
def test_real_files_agree_with_a_pandas_join(real_data, tmp_path, name, file, on, options, columns):
    path = real_data / "scores" / file
    table = pd.read_csv(path, dtype=str, **({"sep": "\t"} | options))
    *key, score = columns.split()
    table = table[table[key[1]] != "."]
    table = table.assign(allele=table[key[0]].str.cat(table[key[1:]], sep=":").str.removeprefix("chr"))
    alleles = [*table["allele"].unique()[::-1], "1:1:A:C"]
    if "aapos" in table:
        residues = table["aaref"] + table["aaalt"]
        starts = (table["aapos"] == "1") | (table["aapos"] + table["VEP_canonical"] == "22;1.;YES")
        table = table[~residues.str.contains("[X.]") & ~starts]
    values = table.set_index("allele")[score].str.split(";").explode()
    expected = values[values != "."].map(float).groupby("allele").agg("min" if name == "sift" else "max")
    assert len(expected) > 100
    same(join(tmp_path, variants(*alleles), name, path, on=on)[name], expected.reindex(alleles))


def test_the_2020_cohort_gets_the_papers_scores(real_data, project):
    vcfs = sorted(real_data.glob("clinvar/2020_*"))
    scores = real_data / "tables" / "alphamissense_s5.csv.gz"
    source = f'[source]\nkind = "clinvar"\npath = {[str(path) for path in vcfs]}\n'
    built = project.configure(f"[predictors.alphamissense]\nfile = '{scores}'\n", source).build(
        "missense_variants"
    )
    rows = built.table("variants")
    ids = "chr" + rows["variant"].str.replace(":", "_") + "_hg38"
    paper = (
        pd.read_csv(scores, converters={"AlphaMissense": float}).groupby("variant_id")["AlphaMissense"].max()
    )
    assert rows["alphamissense"].count() > 10_000
    same(rows["alphamissense"], paper.reindex(ids))


rows_of_scores = st.lists(
    st.tuples(
        st.sampled_from(["1", "X"]),
        st.integers(1, 4),
        st.sampled_from("AC"),
        st.sampled_from("GT"),
        st.floats(0, 1),
    ),
    min_size=1,
    max_size=30,
)


@settings(max_examples=15)
@given(rows_of_scores, rows_of_scores, rows_of_scores)
def test_any_rows_in_any_files_give_the_most_damaging_score(first, second, asked):
    files = [OWN + "".join(",".join(map(str, row)) + "\n" for row in rows) for rows in (first, second)]
    expected = [min((r[4] for r in first + second if r[:4] == row[:4]), default=NAN) for row in asked]
    with tempfile.TemporaryDirectory() as folder:
        rows = variants(*(":".join(map(str, row[:4])) for row in asked))
        same(join(Path(folder), rows, "sift", *files)["sift"], expected)


def test_an_unsorted_file_of_many_blocks(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"chrom": 1, "pos": random.integers(1, 300_000, 600_000), "ref": "C", "alt": "T"})
    table.assign(score=(scores := random.random(len(table)))).to_parquet(tmp_path / "s.parquet")
    asked = range(1, 300_000, 97)
    joined = join(tmp_path, variants(*(f"1:{pos}:C:T" for pos in asked)), "revel", tmp_path / "s.parquet")
    same(joined["revel"], pd.Series(scores).groupby(table["pos"]).max().reindex(asked))


@pytest.mark.parametrize("step", [1, -1])
def test_the_first_revel_row_does_not_win_and_transcripts_play_no_part(tmp_path, step):
    lines = [
        "1,90,100,G,A,R,Q,0.20,ENST1;ENST2\n",
        "1,90,100,G,A,R,Q,0.80,ENST3\n",
        "1,95,.,G,A,R,Q,0.5,ENST3\n",
    ]
    rows, file = (
        variants("1:100:G:A", "1:90:G:A", "1:95:G:A", protein="NM_1.1"),
        REVEL + "".join(lines[::step]),
    )
    same(join(tmp_path, rows, "revel", file)["revel"], [0.8, NAN, NAN])
    same(join(tmp_path, rows, "revel", file, on="GRCh37")["revel"], [NAN, 0.8, 0.5])


def test_dbnsfp_is_read_once_and_only_its_missense_rows_count(tmp_path, monkeypatch):
    passes, write = [], writer.write_index
    monkeypatch.setattr(writer, "write_index", lambda *given, **named: passes.append(write(*given, **named)))
    three = DBNSFP + (
        "3 300 C T R X 3 30 7 OTHER 0.99 0.0\n3 300 C T R W 3 30 7;9 ABC1;ABC1 .;0.9 0.30;0.05\n"
        "3 301 C T . . 3 31 -1 ABC1 0.9 .\n3 302 A T M L 3 32 1;1 ABC1 0.9 .\n3 303 C T R W . . 5;8 B;A . .\n"
    )
    rows = variants("3:300:C:T", "3:301:C:T", "3:302:A:T", "3:303:C:T", "MT:5:C:T")
    joined = join(tmp_path, rows, "revel sift", three, DBNSFP + "M 5 C T R W M 6 2 MT-ND1 0.1 0.2\r\n")
    same(joined[["revel", "sift"]].T, [[0.9, NAN, NAN, NAN, 0.1], [0.05, NAN, NAN, NAN, 0.2]])
    assert joined["gene"].fillna("").tolist() == ["ABC1", "", "", "A|B", "MT-ND1"]
    assert len(passes) == 1
    assert join(tmp_path, variants("9:1:C:T"), "revel", three).isna().all(axis=None)


def test_lists_of_scores_and_spellings_of_contigs(tmp_path):
    file = (
        "chr pos ref alt score\nchr1 1 c t .&0.2&0.7\nchrM 1 C T .;0.2;0.7\nX 1 C T .,0.2,0.7\nY 1 C T .&.\n"
    )
    rows = variants("1:1:C:T", "MT:1:C:T", "X:1:C:T", "Y:1:C:T", "1:1:T:C")
    same(join(tmp_path, rows, "revel", file)["revel"], [0.7, 0.7, 0.7, NAN, NAN])
    same(join(tmp_path, rows[:1], "sift", OWN + "1,1,C,T,0.30&0.00\n")["sift"], [0.0])


@pytest.mark.parametrize(
    ("column", "others"),
    [("hgvsp", ["p.Arg2Ter", "p.Arg2=", "M1V", "R2R"]), ("consequence", ["intron_variant"])],
)
def test_a_users_rows_that_are_not_missense_do_not_count(tmp_path, column, others):
    file = f"variant_id,{column},score\n1-5-C-T,.,0.1\n" + "".join(
        f"1-5-C-T,{other},0.9\n" for other in others
    )
    same(join(tmp_path, variants("1:5:C:T"), "revel", file)["revel"], [0.1])


def test_scores_keyed_by_protein_change(tmp_path):
    rows = variants(
        protein=["P00001", "P00001", "P00001", "NM_1.1", None],
        gene=["ABC1", "ABC1", "ABC1", "A|ABC1", None],
        protein_change=["V2L", "V2L", "A2L", "V2L", None],
    )
    for file, expected in {
        "uniprot_id,protein_variant,score\nP00001,V2L,0.3\n": [0.3, 0.3, NAN, NAN, NAN],
        "protein_variant,score\nP00001:V2L,0.3\n": [0.3, 0.3, NAN, NAN, NAN],
        "transcript_id,hgvsp,score\nNM_1.7,p.Val2Leu,0.3\nNM_1.7,p.Val2fs,1\n": [NAN, NAN, NAN, 0.3, NAN],
        "gene,mutant,score\nabc1,V2L,0.3\nABC1,C5W:V2L,0.9\n": [0.3, 0.3, NAN, 0.3, NAN],
        "gene,uniprot,mutant,score\nABC1,P00001,V2L,0.3\nABC1,P00001-2,V2L,0.4\n": [0.3, 0.3, NAN, 0.4, NAN],
    }.items():
        same(join(tmp_path, rows, "revel", file, on=None)["revel"], expected)
    with pytest.raises(VepcalError, match=r"Add \[predictors.alphamissense\]"):
        join(tmp_path, variants("1:5:C:T"), "revel", file)
    with pytest.raises(VepcalError, match="keyed by allele, but"):
        join(tmp_path, rows, "revel", OWN + "1,5,C,T,0.5\n")


def test_assemblies_must_agree(tmp_path):
    rows, old = variants("1:5:C:T"), "id,score\nchr1_5_C_T_hg19,0.5\n"
    same(join(tmp_path, rows, "revel", old, on="GRCh37")["revel"], [0.5])
    for files, keys, message in [
        ([old], {}, "assemblies disagree"),
        ([old], {"on": None}, "nothing says"),
        ([old], {"assembly": "GRCh38"}, "assemblies disagree"),
        ([old, old.replace("hg19", "hg38")], {}, "assemblies disagree"),
        ([OWN + "1,5,C,T,0.5\n"], {"assembly": "hg19"}, "assemblies disagree"),
    ]:
        with pytest.raises(VepcalError, match=message):
            join(tmp_path, rows, "revel", *files, **keys)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (OWN + "1,5,C,T,0.5\n1,1.2E+08,C,T,0.5\n", "row 3.*not a position"),
        (OWN + "1,5,C,T/G,0.5\n", "row 2.*not one allele"),
        ("id,score\n1:5:C:T,0.5\nrs123,0.5\n", "row 3.*not an id"),
        ("id,score\nrs123,0.5\n", "row 2.*not an id"),
        ("gene,mutant,score\nA,V2L,0.5\nA,V2,0.5\n", "row 3.*not one substitution"),
        (OWN + "1,5,C,T,50\n", "outside the limits"),
        (OWN, "no missense row"),
        ("chrom,pos,ref,alt,other\n1,5,C,T,1\n", "no column of REVEL"),
        ("transcript_id,score\nENST1,0.5\n", "no key"),
        (gzip.compress((OWN + "1,5,C,T,0.5\n" * 5000).encode())[:-9], "cut off"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_an_error_and_is_not_cached(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(VepcalError, match=message):
        indexes(tmp_path, "revel", tmp_path / "bad")
    assert not list(tmp_path.glob("data/cache/scores/*/*"))


def test_two_predictors_cannot_share_a_column_called_score(tmp_path):
    with pytest.raises(VepcalError, match="no column of REVEL"):
        indexes(tmp_path, "revel sift", OWN + "1,5,C,T,0.5\n")


def test_rows_with_an_empty_key_are_reported(tmp_path, capsys):
    _, index = indexes(tmp_path, "revel", OWN + "1,5,C,T,0.5\n1,NA,C,T,0.5\n")["revel"]
    assert "empty key: 1 (first: row 3)" in index.notes[0]
    assert index.notes[0] in capsys.readouterr().err
    assert "does not state its assembly" in likely_cause(index, variants("1:6:C:T"))
    assert "lack an allele" in likely_cause(index, variants(gene=["A"]))


def test_an_index_is_rebuilt_only_when_its_file_changes(tmp_path):
    store, file = Store(tmp_path / "data"), "a,b,c,d,e\n1,5,C,T,0.5\n"
    keys = {"column": "e", "columns": dict(zip(ALLELE, "abcd", strict=True))}
    first = indexes(tmp_path, "revel", file, **keys)
    index = first["revel"][1]
    assert ScoreIndex.model_validate_json(index.model_dump_json()) == index
    assert str(tmp_path) not in index.model_dump_json()
    written = {path: path.stat().st_mtime_ns for path in store.cache.rglob("*.parquet")}
    assert indexes(tmp_path, "revel", file, **keys) == first
    assert {path: path.stat().st_mtime_ns for path in store.cache.rglob("*.parquet")} == written
    shutil.rmtree(store.cache)
    with pytest.raises(VepcalError, match="gone from the cache"):
        join_scores(variants("1:5:C:T"), first, "GRCh38", store)
    assert indexes(tmp_path, "revel", file, **keys) == first
    same(join(tmp_path, variants("1:5:C:T"), "revel", file.replace("0.5", "0.6"), **keys)["revel"], [0.6])
    assert not index.is_cached(store)


def test_a_download_of_format_1_is_found_where_it_was_left(tmp_path):
    revel = Settings(source={"kind": "clinvar"}).panel[1]
    path = tmp_path / "cache" / "downloads" / "3bcdd2677e82af18" / "revel-v1.3_all_chromosomes.zip"
    path.parent.mkdir(parents=True)
    path.write_text(REVEL + "1,90,100,G,A,R,Q,0.20,ENST1\n")
    assert build_index(revel, Settings(source={"kind": "clinvar"}), Store(tmp_path)).rows == 1


def test_each_row_keeps_its_change_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "BLOCK_BYTES", 60_000)
    monkeypatch.setattr(bulk, "FEWEST_ROWS", 1)
    spellings = [None, "R{}Q", "W{}A", "R/Q", "R{}Q;R9Q", "p.Arg{}Gln", "R0{}Q", "R{}0000Q", "r{}q"]
    changes = [(one := spellings[pos % 9]) and one.format(pos) for pos in range(1, 5000)]
    lines = [f"1,{pos},C,T,0.5,{change or ''}\n" for pos, change in enumerate(changes, 1)]
    built = indexes(tmp_path, "revel", "chrom,pos,ref,alt,score,protein_change\n" + "".join(lines))
    files, store = built["revel"][1].files, Store(tmp_path / "data")
    folder = store.cache / "scores" / files[0].folder
    assert pq.read_metadata(folder / "rows.parquet").num_row_groups > 1
    asked = np.random.default_rng(0).integers(len(changes), size=9000)
    assert Search(files, store).describe(asked)["change"].to_pylist() == [changes[row] for row in asked]


def test_variants_in_any_order_keep_their_scores_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("vepcal_assets.sources.scores.join.BLOCK_VARIANTS", 40)
    file = OWN + "".join(f"{1 + pos % 2},{pos},C,T,{pos / 1000}\n" for pos in range(1, 100))
    positions = np.random.default_rng(0).permutation(200) + 1
    rows = variants(*(f"{1 + pos % 2}:{pos}:C:T" for pos in positions))
    same(join(tmp_path, rows, "revel", file)["revel"], np.where(positions < 100, positions / 1000, NAN))


def test_a_damaged_index_never_gives_another_score(tmp_path):
    file = OWN + "".join(f"1,{pos},C,T,{pos / 1000}\n" for pos in range(1, 900))
    built, store = indexes(tmp_path, "revel", file), Store(tmp_path / "data")
    rows, refused = variants(*(f"1:{pos}:C:T" for pos in range(1, 900))), 0
    for path in store.cache.rglob("*.parquet"):
        whole = path.read_bytes()
        for start in range(0, len(whole), len(whole) // 12):
            path.write_bytes(whole[:start] + bytes(40) + whole[start + 40 :])
            try:
                same(join_scores(rows, built, "GRCh38", store)["revel"], np.arange(1, 900) / 1000)
            except VepcalError as error:
                refused += f"Delete {path.parent}" in str(error)
        path.write_bytes(whole)
    assert refused > 30
