"""The compiled scan against plain string methods."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vepcal_assets.sources.clinvar.vcf import _INFO_KEYS as KEYS
from vepcal_assets.sources.clinvar.vcf_scan import COLUMNS, scan

TEXT = st.text("ab=é", max_size=20)
NAMES = st.sampled_from([*KEYS, "CLNSIGINCL", "CLNREVSTATUS", "CLNREVST", "XMC", ""])
PAIRS = st.lists(st.builds("{}={}".format, NAMES, TEXT) | st.sampled_from(KEYS), max_size=8)
LINES = st.lists(st.tuples(st.lists(st.text("ab;", max_size=9), min_size=7, max_size=7), PAIRS), min_size=1)


def cells(text, width=8):
    return {name: column.cells().to_pylist() for name, column in scan(text.encode(), width, KEYS).items()}


@given(LINES, st.sampled_from(["\n", "\r\n", "\tGT;MC=x\t0/1\n"]))
def test_any_lines_are_read_as_split_reads_them(lines, ending):
    def value(key, pairs):
        values = (pair.partition("=")[2] for pair in pairs if pair.startswith(f"{key}="))
        return next(filter(None, values), "")

    text = "".join("\t".join([*site, ";".join(pairs)]) + ending for site, pairs in lines)
    expected = {name: [site[at] for site, _ in lines] for at, name in enumerate(COLUMNS[:5])}
    expected |= {key: [value(key, pairs) for _, pairs in lines] for key in KEYS}
    assert cells(text, 8 + ending.count("\t")) == expected


def test_values_that_differ_only_inside_or_outnumber_the_slots_stay_apart():
    values = [f"same_head_{n % 3000:04}_same_tail" for n in range(6000)]
    found = cells("".join(f"1\t{n}\t.\tC\tT\t.\t.\tMC={value}\n" for n, value in enumerate(values)))
    assert (found["MC"], found["POS"]) == (values, list(map(str, range(6000))))


@pytest.mark.parametrize(
    "text", [b"", b"\n", b"\t" * 7, b"\t" * 8 + b"\n", b"\t" * 6 + b"\n" + b"\t" * 8 + b"\n"]
)
def test_a_line_of_another_width_or_without_its_end_is_refused(text):
    assert scan(text, 8, KEYS) is None
