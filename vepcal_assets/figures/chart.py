"""Draws a chart as SVG. The same chart always gives the same bytes.

Every chart is WIDTH units wide, with text of SMALL units or more. It therefore fits a phone unscaled, and
its text is over 7 pt when two charts stand side by side on A4. Its own white ground suits a dark page too.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vepcal_assets.stats.inputs import Floats

# Okabe and Ito's palette, which stays distinct with every common kind of colour blindness.
VERMILION, BLUE, GREEN, ORANGE, PINK, SKY = "#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, SOFT, GREY, FAINT = "#1c2330", "#566070", "#9aa1ab", "#e4e7eb"
WIDTH, MARGIN, SMALL, LARGE, LINE = 360, 10, 11, 13, 15
SOLID, DASHED, DOTTED = "", "5 3", "1.5 3"

Marker = Literal["dot", "speck", "ring", "diamond", "triangle", "cross"]
# Each marker's outline, from its centre, and whether it is filled.
_MARKERS: dict[Marker, tuple[str, bool]] = {
    "dot": ("m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0", True),
    "speck": ("m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0", True),
    "ring": ("m-2.8 0a2.8 2.8 0 1 0 5.6 0a2.8 2.8 0 1 0-5.6 0", False),
    "diamond": ("m-4.2 0l4.2-4.2 4.2 4.2-4.2 4.2z", False),
    "triangle": ("m-3 2.4l3-5.2 3 5.2z", True),
    "cross": ("m-3-3l6 6m0-6l-6 6", False),
}
_ARROWS = {-1: "m5-3.5l-5 3.5 5 3.5-5-3.5z", 1: "m-5-3.5l5 3.5-5 3.5 5-3.5z"}


@dataclass(frozen=True)
class Axis:
    """A scale from `low` to `high`. Without `ticks`, round values are marked, in the format `form`."""

    label: str
    low: float
    high: float
    form: str = "z,.12g"
    ticks: Mapping[float, str] | None = None
    log: bool = False

    @classmethod
    def around(cls, label: str, values: ArrayLike) -> Axis:
        """The shortest axis that holds every finite value."""
        finite = np.asarray(values, float)[np.isfinite(np.asarray(values, float))]
        low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
        spare = 0 if low < high else max(abs(low), 1) / 2
        return cls(label, float(low - spare), float(high + spare))

    @classmethod
    def rows(cls, names: Sequence[str]) -> Axis:
        """A row for each name, at 0, 1, 2 and so on from the top."""
        return cls("", len(names) - 0.4, -0.6, ticks=dict(enumerate(names)))

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies. One beyond an end is drawn at that end."""
        ends = np.array([self.low, self.high], float)
        inside = np.clip(np.atleast_1d(np.asarray(values, float)), ends.min(), ends.max())
        if self.log:
            inside, ends = np.log(inside), np.log(ends)
        return np.asarray((inside - ends[0]) / (ends[1] - ends[0]))

    def marks(self) -> Mapping[float, str]:
        """The ticks and their text.

        >>> list(Axis("", -0.1, 0.52).marks().values()), list(Axis("", 1, 40, log=True).marks().values())
        (['0', '0.2', '0.4'], ['1', '3', '10', '30'])
        """
        if self.ticks is not None:
            return self.ticks
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            values = [
                lead * 10.0**power for power in powers for lead in ((1, 3) if len(powers) < 5 else (1,))
            ]
        else:
            least = (self.high - self.low) / 5.5
            unit = 10.0 ** math.floor(math.log10(least))
            step = next(unit * lead for lead in (1, 2, 5, 10) if unit * lead >= least)
            values = [n * step for n in range(math.floor(self.low / step), math.ceil(self.high / step) + 1)]
        rounded = (float(f"{value:.12g}") for value in values)
        return {value: format(value, self.form) for value in rounded if self.low <= value <= self.high}


class Chart:
    """Marks are given in the axes' units; those with a missing coordinate are left out.

    A mark with a `label` goes in the legend. `height` is the plot's, and `right` is the room beside it.
    """

    def __init__(
        self, title: str, x: Axis, y: Axis, *, simulated: bool, height: float = 180, right: float = 8
    ) -> None:
        self._title, self._x, self._y, self._simulated, self._height = title, x, y, simulated, height
        self._y_marks = {value: _shortened(text, 120) for value, text in y.marks().items()}
        widest = max(map(_width, self._y_marks.values()), default=0)
        self._left = MARGIN + (LINE if y.label else 0) + (widest + 5 if widest else 0)
        self._right = WIDTH - MARGIN - right
        self._marks: list[str] = []
        self._legend: list[tuple[str, str]] = []
        self._has_arrows = False

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        *,
        dash: str = SOLID,
        label: str = "",
        width: float = 1.5,
        fill: bool = False,
        behind: bool = False,
    ) -> None:
        # Neighbours that fall on the same spot are drawn once, which keeps a curve of any length small.
        places = self._places(x, y)
        places = [place for place, last in zip(places, ["", *places], strict=False) if place != last]
        if places:
            ground = f'fill="{colour}" fill-opacity=".16"' if fill else 'fill="none"'
            looks = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dash or "none"}" {ground}'
            self._add("M" + " ".join(places), looks, label, "M0 0h16")
            if behind:
                self._marks.insert(0, self._marks.pop())

    def points(
        self, x: ArrayLike, y: ArrayLike, colour: str, marker: Marker = "dot", *, label: str = ""
    ) -> None:
        outline, filled = _MARKERS[marker]
        looks = f'stroke="{colour}" stroke-width="1.4" fill="{colour if filled else "none"}"'
        x, y = np.broadcast_arrays(*(np.atleast_1d(np.asarray(values, float)) for values in (x, y)))
        # A ratio of 0 or infinity has no place on a log axis, so an arrow points the way that it lies.
        side = np.select([x < self._x.low, x > self._x.high], [-1, 1]) * self._x.log
        outlines = {0: outline} | _ARROWS
        path = "".join(
            f"M{place}{shape}"
            for way, shape in outlines.items()
            for place in dict.fromkeys(self._places(x[side == way], y[side == way]))
        )
        self._add(path, looks, label, f"M8 0{outline}")
        self._has_arrows |= bool(side.any())

    def segments(
        self,
        start: tuple[ArrayLike, ArrayLike],
        end: tuple[ArrayLike, ArrayLike],
        colour: str,
        *,
        width: float = 1.5,
        label: str = "",
    ) -> None:
        """A stroke from each (x, y) of `start` to that of `end`: intervals or, if wide, bars."""
        ends = np.array(np.broadcast_arrays(*(np.atleast_1d(np.asarray(v, float)) for v in (*start, *end))))
        x0, y0, x1, y1 = ends[:, ~np.isnan(ends).any(axis=0)]
        path = "".join(f"M{a} {b}" for a, b in zip(self._places(x0, y0), self._places(x1, y1), strict=True))
        self._add(path, f'stroke="{colour}" stroke-width="{width}"', label, "M0 0h16")

    def text(
        self, x: float, y: float, text: str, *, dx: float = 0, anchor: str = "start", colour: str = INK
    ) -> None:
        """Text centred on the height `y`, `dx` units to the right of `x`."""
        [across], [down] = self._across(x), self._down(y)
        fitted = _shortened(text, WIDTH - across - dx) if anchor == "start" else text
        self._marks.append(_text(across + dx, down + 4, fitted, anchor, colour))

    def svg(self) -> bytes:
        head, top = self._head()
        bottom = top + self._height + 2 * LINE + (LINE if self._simulated else 0) + MARGIN
        if self._simulated:
            head.append(_text(MARGIN, bottom - 8, "SIMULATED", "start", VERMILION, ' font-weight="700"'))
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom:.0f}"'
            f' width="{WIDTH * 1.25:.0f}" height="{bottom * 1.25:.0f}" font-family="Arial,sans-serif"'
            f' font-size="{SMALL}" stroke-linejoin="round" role="img"><title>{_escaped(self._title)}</title>',
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            *head,
            f'<g transform="translate(0 {top:.0f})">',
            *self._axes(),
            *self._marks,
            "</g></svg>\n",
        ]
        return "".join(parts).encode()

    def _across(self, x: ArrayLike) -> Floats:
        return self._left + self._x.share(x) * (self._right - self._left)

    def _down(self, y: ArrayLike) -> Floats:
        return (1 - self._y.share(y)) * self._height

    def _places(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        places = np.column_stack(np.broadcast_arrays(self._across(x), self._down(y))).round(1)
        return [f"{across:g} {down:g}" for across, down in places[~np.isnan(places).any(axis=1)].tolist()]

    def _add(self, path: str, looks: str, label: str, sample: str) -> None:
        if path:
            self._marks.append(f'<path d="{path}" {looks}/>')
            if label:
                self._legend.append((label, f'<path d="{sample}" {looks}/>'))

    def _head(self) -> tuple[list[str], float]:
        """The title and the legend, and where the plot starts below them."""
        room, down = WIDTH - 2 * MARGIN, MARGIN + LARGE
        lines = [""]
        for word in self._title.split():
            if lines[-1] and _width(lines[-1] + word, LARGE + 1) > room:
                lines.append("")
            lines[-1] += word + " "
        parts, bold = [], f' font-size="{LARGE}" font-weight="700"'
        for line in lines:
            parts.append(_text(MARGIN, down, _shortened(line.strip(), room, LARGE + 1), "start", INK, bold))
            down += LINE + 2
        across = 0.0
        arrow = "Off the scale, such as 0 or infinite", f'<path d="M12 0{_ARROWS[1]}" stroke="{SOFT}"/>'
        for label, sample in self._legend + [arrow] * self._has_arrows:
            label = _shortened(label, room - 20)
            if across and across + 20 + _width(label) > room:
                across, down = 0, down + LINE
            parts.append(f'<g transform="translate({MARGIN + across:.1f} {down - 4})">{sample}</g>')
            parts.append(_text(MARGIN + across + 20, down, label, "start"))
            across += 30 + _width(label)
        return parts, down + (14 if self._legend or self._has_arrows else 0)

    def _axes(self) -> list[str]:
        left, right, height = self._left, self._right, self._height
        parts, grid = [], ""
        for value, text in self._y_marks.items():
            [down] = self._down(value)
            grid += f"M{left:.1f} {down:.1f}H{right:.1f}"
            parts.append(_text(left - 5, down + 4, text, "end", SOFT if self._y.label else INK))
        frame, free = f"M{left:.1f} {height:g}H{right:.1f}", 0.0
        for value, text in self._x.marks().items():
            [across], half = self._across(value), _width(text) / 2
            frame += f"M{across:.1f} {height:g}v4"
            if across - half >= free and across + half <= WIDTH:  # else it would overlap, or be cut off
                parts.append(_text(across, height + LINE, text))
                free = across + half + 4
        label = _shortened(self._x.label, WIDTH - 2 * MARGIN)
        middle = min((left + right) / 2, WIDTH - MARGIN - _width(label) / 2)
        parts.append(_text(middle, height + 2 * LINE + 1, label))
        if self._y.label:
            parts.append(_text(-height / 2, MARGIN + 8, self._y.label, more=' transform="rotate(-90)"'))
        return [f'<path d="{grid}" stroke="{FAINT}"/><path d="{frame}" stroke="{SOFT}"/>', *parts]


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = SOFT, more: str = "") -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}"{more}>{_escaped(text)}</text>'
    )


def _escaped(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return escape(re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text))


def _width(text: str, size: float = SMALL) -> float:
    """About how wide Arial sets a text, erring on the wide side."""

    def ems(letter: str) -> float:
        if letter in "MWmw%@\N{HORIZONTAL ELLIPSIS}" or unicodedata.east_asian_width(letter) in "WF":
            return 1
        return 0.34 if letter in " .,:;'()-Ifijlrt" else 0.74 if letter.isupper() else 0.58

    return size * sum(map(ems, text))


def _shortened(text: str, room: float, size: float = SMALL) -> str:
    """A text that fits. Its middle goes, since long names tend to differ at their ends."""
    short, kept = text, min(len(text) // 2, 60)
    while _width(short, size) > room and kept > 1:
        kept -= 1
        short = f"{text[:kept]}\N{HORIZONTAL ELLIPSIS}{text[-kept:]}"
    return short
