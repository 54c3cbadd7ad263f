"""The files in cases/, graded with no options."""

import csv
import re
from functools import cache
from pathlib import Path

import pytest

from vepcal_assets.errors import VepcalError
from vepcal_assets.grading import grade_file
from vepcal_assets_tests.grading.made import column, values

CASES = Path(__file__).with_name("cases")
EXPECTED = list(csv.DictReader((CASES / "expected.tsv").read_text().splitlines(), delimiter="\t"))
ENCODINGS = {"unicode.txt": "utf-16", "windows.csv": "cp1252"}


def cells(text, name):
    """The added column by each row's id."""
    if text.startswith("##fileformat"):
        ids = [line.split("\t")[2] for line in text.splitlines() if line[0] != "#"]
        return dict(zip(ids, values(text, name), strict=True))
    delimiter = re.search(r"(?m)^id(.)", text)[1]
    found = column(text, name, delimiter) if name in text else []
    return dict(zip(column(text, "id", delimiter), found, strict=False))


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    """Gives a file's graded text and its summary, which all the cases in that file share."""

    @cache
    def run(name, options):
        output = tmp_path_factory.mktemp("case") / name
        summary = grade_file(CASES / name, output, predictors=options.split()[1:])
        return output.read_text(ENCODINGS.get(name, "utf-8")), summary

    return run


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: "{file}-{id}-{predictor}".format(**case))
def test_expected_points(case, graded_once):
    allowed, predictor = case["points"].split(" or "), case["predictor"]
    try:
        text, summary = graded_once(case["file"], case["options"])
    except VepcalError:
        if "refused" in allowed:
            return
        raise
    points, note = (cells(text, f"{predictor}_{part}").get(case["id"]) for part in ("points", "note"))
    assert (points or "none") in allowed
    assert points or note or any(f"--column {predictor}=" in said for said in summary.notes)
    if named := re.match(r"the note names (\w+)", case["why"]):
        assert named[1] in note


def test_an_intron_is_not_an_unknown_effect(tmp_path):
    summary = grade_file(CASES / "annovar.tsv", tmp_path / "out.tsv")
    assert summary.predictors["revel"].reasons == {
        "not missense": 1,
        "BP4 withheld as splicing is predicted": 1,
    }
