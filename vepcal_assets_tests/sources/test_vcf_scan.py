"""The compiled pass over ClinVar's VCF, against Python's own splitting."""

import random

import pytest

from vepcal_assets.sources.clinvar.vcf import _INFO_KEYS
from vepcal_assets.sources.clinvar.vcf_scan import COLUMNS, scan

NAMES = [*_INFO_KEYS, "CLNSIGINCL", "CLNREVSTATX", "M", "AF_EXAC2", "CLNDN"]


def invented_line(draw, width):
    def text():
        return "".join(draw.choices("ab=é", k=draw.choice([0, 1, 7, 8, 9, 17, 150])))

    pairs = [draw.choice(NAMES) + draw.choice(["=", "=", ""]) + text() for _ in range(draw.randrange(8))]
    cells = [draw.choice([text(), f"{text()};MC=x"]) for _ in range(width)]
    cells[COLUMNS.index("INFO")] = ";".join(pairs)
    return cells


def first_value(info, key):
    values = [pair.partition("=")[2] for pair in info.split(";") if pair.startswith(f"{key}=")]
    return next(filter(None, values), "")


@pytest.mark.parametrize("seed", range(20))
def test_cells_and_values_are_those_of_plain_splitting(seed):
    draw = random.Random(seed)
    width, ending = draw.choice([8, 10]), draw.choice(["\n", "\r\n"])
    lines = [invented_line(draw, width) for _ in range(draw.choice([1, 200]))]
    text = "".join("\t".join(cells) + ending for cells in lines).encode()

    positions, ids, coded = scan(text, width, _INFO_KEYS)
    found = {name: column.cells().to_pylist() for name, column in coded.items()}
    found |= {"POS": positions.to_pylist(), "ID": ids.to_pylist()}
    expected = {name: [cells[at] for cells in lines] for at, name in enumerate(COLUMNS[:5])}
    assert found == expected | {key: [first_value(cells[7], key) for cells in lines] for key in _INFO_KEYS}
    for other in (width - 1, width + 1):
        odd = ("\t" * (other - 1) + ending).encode()
        assert scan(odd + text, width, _INFO_KEYS) is scan(text + odd, width, _INFO_KEYS) is None
