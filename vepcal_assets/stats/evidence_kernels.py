"""The compiled inner loops of the local posterior bootstrap. docs/methods/evidence.md explains the method.

They share one file because numba's cache does not notice a change to a function in another one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vepcal_assets.stats.compiling import compiled, inlined
from vepcal_assets.stats.inputs import Bools, Floats, Ints

Rows = NDArray[np.int32]
Window = tuple[int, int, int]  # half-width in steps, then the start and stop of its slice of the grid

BLOCK = 2**6  # rows
POPULATION_SHARE = 0.03
NOT_REACHED = -1


class Resample(NamedTuple):
    """`size` draws with replacement from as many rows, placed within a block only when it is read."""

    size: int
    key: NDArray[np.uint64]  # one number, which decides every draw
    before_block: Rows  # how many draws fall before each block
    before_row: Rows  # and before each row, where the block is `placed`
    placed: Bools
    poisson_cdf: Floats  # of a block's count
    poisson_guide: Rows  # where to start in the CDF, for equal slices of [0, 1)


class Grid(NamedTuple):
    """The ascending grid, and running totals before each of its points and after the last."""

    position: Floats  # in window steps
    benign: Rows  # rows of the labelled set, which lists its sorted benign variants first
    pathogenic: Rows
    population: Rows  # empty unless population scores are given
    stand_in: Floats  # the stand-in population's share; empty where it is not used


class Envelopes(NamedTuple):
    """For runs of 1, 2, 4, ... grid points, the intersection and union of the stand-in's windows."""

    offsets: Ints  # the first row of each run length; empty with a given population
    bounds: Rows  # intersection start and stop, union start and stop


@inlined
def _uniform(key: np.uint64, index: int) -> float:
    """Number `index` of a SplitMix64 stream (Steele et al. 2014), which can be read in any order."""
    z = key + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@compiled
def redraw(sample: Resample, key: np.uint64) -> None:
    """Draw the blocks' counts. Poisson counts are multinomial given their sum; single draws top it up."""
    counts, last = sample.before_block, sample.size // BLOCK
    index = sample.size  # the stream's first `size` numbers place the draws within their blocks
    total = sample.size + 1
    while total > sample.size:
        total = 0
        for block in range(last + 1):
            u = _uniform(key, index + block)
            count = sample.poisson_guide[int(u * sample.poisson_guide.size)]
            while sample.poisson_cdf[count] <= u:
                count += 1
            counts[block + 1] = count
            total += count
        index += last + 1
        for _ in range(counts[last + 1]):  # the last block is short: drop the draws beyond its end
            if _uniform(key, index) * BLOCK >= sample.size % BLOCK:
                counts[last + 1] -= 1
                total -= 1
            index += 1
    for draw in range(sample.size - total):
        counts[int(_uniform(key, index + draw) * sample.size) // BLOCK + 1] += 1
    for block in range(last + 1):
        counts[block + 1] += counts[block]
        sample.placed[block] = False
    sample.key[0] = key


@compiled
def _place(rows: Rows, width: int, key: np.uint64, first: int, stop: int) -> None:
    """Scatter draws `first` to `stop` over a block's `width` rows, and leave the total before each row."""
    for i in range(BLOCK):
        rows[i] = 0
    draw = total = first
    while width == BLOCK and draw + 8 <= stop:  # one random number places eight draws
        bits = int(_uniform(key, draw) * BLOCK**8)
        for i in range(8):
            rows[(bits >> 6 * i) & (BLOCK - 1)] += 1
        draw += 8
    for single in range(draw, stop):
        rows[int(_uniform(key, single) * width)] += 1
    for i in range(BLOCK):
        rows[i], total = total, total + rows[i]


@inlined
def drawn_before(sample: Resample, row: int) -> int:
    """How many draws fell on the rows before this one."""
    block = row // BLOCK
    if not sample.placed[block]:
        rows, width = sample.before_row[block * BLOCK :], min(BLOCK, sample.size - block * BLOCK)
        _place(rows, width, sample.key[0], sample.before_block[block], sample.before_block[block + 1])
        sample.placed[block] = True
    return int(sample.before_row[row])


@inlined
def _count(sample: Resample, rows: Rows, start: int, stop: int) -> int:
    return drawn_before(sample, rows[stop]) - drawn_before(sample, rows[start])


@inlined
def _first_at_or_above(position: Floats, value: float, near: int) -> int:
    for _ in range(4):  # one window's ends are usually next to the last one's
        if near < position.size and position[near] < value:
            near += 1
        elif near > 0 and position[near - 1] >= value:
            near -= 1
        else:
            return near
    return int(np.searchsorted(position, value))


@inlined
def _span(grid: Grid, left: int, right: int, steps: int, near: Window) -> Window:
    """From `steps` below grid point `left` to `steps` above `right`, closed whatever the rounding."""
    low, high = grid.position[left], grid.position[right]
    start = _first_at_or_above(grid.position, low - steps - 1e-14 * (abs(low) + steps + 1), near[1])
    stop = _first_at_or_above(grid.position, high + steps + 1e-14 * (abs(high) + steps + 1), near[2])
    return steps, start, stop


@inlined
def _window(
    grid: Grid, labelled: Resample, population: Resample, minimum: int, left: int, right: int, near: Window
) -> Window:
    """The narrowest span that holds enough, searched from `near`. A point's own window has left == right."""
    below, above = grid.position[left] - grid.position[0], grid.position[-1] - grid.position[right]
    steps, too_few, enough, stride = near[0], -1, (-1, 0, 0), 1
    while enough[0] != too_few + 1:
        near = _, start, stop = _span(grid, left, right, steps, near)
        margin = above if above < steps else below
        inside = (margin + steps) / (2 * steps) if margin < steps else 1.0
        inside -= 1e-11  # a count exactly at its limit is enough, whatever the rounding
        share = 1.0
        if grid.population.size:
            share = _count(population, grid.population, start, stop) / population.size
        elif grid.stand_in.size:
            share = grid.stand_in[stop] - grid.stand_in[start]
        if share >= inside * POPULATION_SHARE and (
            _count(labelled, grid.pathogenic, start, stop) + _count(labelled, grid.benign, start, stop)
            >= inside * minimum
        ):
            enough = near
        else:
            too_few = steps
        steps = steps + stride if enough[0] < 0 else max(enough[0] - stride, (too_few + enough[0]) // 2)
        stride = min(2 * stride, 2**56)
    return enough


@compiled
def grow_windows(grid: Grid, labelled: Resample, population: Resample, minimum: int, out: Ints) -> None:
    """Write each grid point's window to `out`."""
    window = (0, 0, 0)
    for point in range(grid.position.size):
        window = _window(grid, labelled, population, minimum, point, point, window)
        out[point, 0], out[point, 1], out[point, 2] = window


@compiled
def read_thresholds(
    grid: Grid,
    envelopes: Envelopes,
    labelled: Resample,
    population: Resample,
    minimum: int,
    odds: Floats,
    far_enough: Ints,
    out: Ints,
) -> None:
    """Walk in from each end of the grid, and write the last point before each level first fails.

    `odds` and `out` have a row a side (pathogenic, benign) and a column a level, strongest first. A window
    meets a level when its count of the favoured class is at least `odds` times its count of the other.
    A run of 2**scale points is skipped when the worst case of its windows still meets the level.
    A level that holds through its point in `far_enough` is followed no further, and gets the last point seen.
    """
    size = grid.position.size
    for side in range(2):
        favoured, other = (grid.pathogenic, grid.benign) if side == 0 else (grid.benign, grid.pathogenic)
        first, direction = (size - 1, -1) if side == 0 else (0, 1)
        point, level, scale, window = first, 0, 0, (0, first, first)
        while level < odds.shape[1] and 0 <= point < size:
            low = point >> scale << scale
            high = min(low + (1 << scale), size) - 1
            bounded, inner, outer = False, window, window  # whether every window lies between the two
            if envelopes.offsets.size:
                run = envelopes.bounds[envelopes.offsets[scale] + (point >> scale)]
                inner, outer = (0, int(run[0]), int(run[1])), (0, int(run[2]), int(run[3]))
                bounded = (  # the replicate has enough variants there, so no window has to grow
                    _count(labelled, favoured, run[0], run[1]) + _count(labelled, other, run[0], run[1])
                    >= minimum
                )
            elif scale:  # no window takes fewer steps than the run's union, or more than its intersection
                window = _window(grid, labelled, population, minimum, low, high, window)
                widest = _window(grid, labelled, population, minimum, high, low, window)
                inner = _span(grid, high, low, window[0], widest)
                bounded, outer = True, _span(grid, low, high, widest[0], window)
            if not bounded or (
                _count(labelled, favoured, inner[1], inner[2])
                < odds[side, level] * _count(labelled, other, outer[1], outer[2])
            ):
                if scale:
                    scale -= 1
                    continue
                window = _window(grid, labelled, population, minimum, point, point, window)
                n_favoured = _count(labelled, favoured, window[1], window[2])
                n_other = _count(labelled, other, window[1], window[2])
                while level < odds.shape[1] and n_favoured < odds[side, level] * n_other:
                    out[side, level] = NOT_REACHED if point == first else point - direction
                    level += 1
            point = high + 1 if side else low - 1
            while level < odds.shape[1] and direction * (point - far_enough[side, level]) > 0:
                out[side, level] = point - direction
                level += 1
            if (low >> scale) % 2 == side and 2 << scale < size:  # the next run starts one twice as long
                scale += 1
        for never_failed in range(level, odds.shape[1]):
            out[side, never_failed] = NOT_REACHED


@compiled
def run_replicates(
    grid: Grid,
    envelopes: Envelopes,
    labelled: Resample,
    population: Resample,
    minimum: int,
    odds: Floats,
    far_enough: Ints,
    keys: NDArray[np.uint64],
    out: Ints,
) -> None:
    """Read the thresholds of one replicate for each pair of keys."""
    for replicate in range(keys.shape[0]):
        redraw(labelled, keys[replicate, 0])
        redraw(population, keys[replicate, 1])
        read_thresholds(grid, envelopes, labelled, population, minimum, odds, far_enough, out[replicate])
