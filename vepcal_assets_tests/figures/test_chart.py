import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from vepcal_assets.figures.bars import bars
from vepcal_assets.figures.chart import BLUE, VERMILION, Axis, Chart
from vepcal_assets.figures.curves import HEIGHT, precision_recall, roc
from vepcal_assets.stats.discrimination import operating_points

UNIT = Axis("Score", 0, 1)


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def marks(chart):
    paths = ElementTree.fromstring(chart.svg()).findall(f".//{{*}}path[@stroke='{BLUE}']")
    return [path.get("d") for path in paths]


def test_marks_stand_in_proportion_and_missing_ones_are_left_out():
    chart = Chart("", UNIT, Axis("Size", 1, 100, log=True), simulated=False, height=100)
    chart.line([0, 0.25, 0.5, 1], [1, 10, math.nan, math.inf], BLUE)
    x, y = np.array(marks(chart)[0][1:].split(), float).reshape(-1, 2).T
    assert y.tolist() == [100, 50, 0]
    assert (x[1] - x[0]) / (x[2] - x[0]) == pytest.approx(0.25, abs=0.001)


def test_a_ratio_of_zero_or_infinity_is_an_arrow_and_never_a_finite_mark():
    def drawn(ratio):
        chart = Chart("Title", Axis("Ratio", 0.1, 10, log=True), UNIT, simulated=False)
        chart.points([ratio], 0.5, BLUE)
        return marks(chart)[0].partition("m")[2], b"Off the scale" in chart.svg()

    (dot, explained), *others = map(drawn, (10, 0, math.inf))
    assert not explained
    assert all(shape != dot and explained for shape, explained in others)


def test_the_legend_names_only_what_is_drawn():
    chart = Chart("Title", UNIT, UNIT, simulated=False)
    chart.points([0.5], [0.5], BLUE, label="Drawn")
    chart.points([math.nan], [0.5], BLUE, label="Missing")
    chart.segments(([], []), ([], []), BLUE, label="Empty")
    assert {"Drawn", "Missing", "Empty"} & set(texts(chart.svg())) == {"Drawn"}


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_data_say_so(simulated):
    assert ("SIMULATED" in texts(bars("Records", {"Benign": 0}, simulated=simulated))) == simulated


def test_markup_stays_text():
    assert "</text><script>&" in texts(bars("Records", {"</text><script>&": 1}, simulated=False))


@given(st.text(max_size=300))
def test_any_text_gives_well_formed_svg(text):
    chart = Chart(text, Axis(text, 0, 1), Axis.rows([text]), simulated=False)
    chart.points(0.5, 0, BLUE, label=text)
    tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(chart.svg()).iter()}
    assert tags == {"svg", "title", "rect", "g", "path", "text"}


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 6)) | st.just(math.nan), max_size=5))
def test_any_values_get_an_axis_with_distinct_ticks(values):
    axis = Axis.around("Score", values)
    assert 2 <= len(axis.marks()) == len(set(axis.marks().values())) <= 6
    chart = Chart("", axis, axis, simulated=False)
    chart.line(values, values, BLUE)
    assert not re.search(rb"nan|inf", chart.svg())


@pytest.mark.parametrize(
    ("draw", "area"), [(roc, roc_auc_score), (precision_recall, average_precision_score)]
)
def test_the_area_under_a_drawn_curve_is_scikit_learns(draw, area):
    random = np.random.default_rng(0)
    labels = random.random(500) < 0.4
    scores = (labels + random.normal(size=500)).round(1)
    curves = operating_points(scores, labels, damaging="high").assign(predictor="mine")
    svg = ElementTree.fromstring(draw(curves, {"mine": "Mine"}, simulated=False))
    path = svg.findall(f".//{{*}}path[@stroke='{VERMILION}']")[-1].get("d")
    x, y = np.array(path[1:].split(), float).reshape(-1, 2).T
    assert np.trapezoid(1 - y / HEIGHT, x) / np.ptp(x) == pytest.approx(area(labels, scores), abs=0.001)
