"""Each edge is crossed by many meaningful lines, at several octaves. One of them must stand for it."""

from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers, offsets_of
from ..._compute.complexes import times
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import curve_chunks, join_rows, map_chunks
from ...topographic_map.loops import LOOP, draw_loops
from .edges import chord_at, inward, measure_edges
from .null_model import Plane
from .outlines import OUTLINE, REGION, Outlines, join

LEAST_SHARED = 0.25  # fitted: of the shorter of two loops, for them to be rivals
MOST_CLAIM = 3.0  # fitted: times the merit of the stretch shared, so a speck hides no outline
SPECK = 13  # fitted: points: a loop with no more may be only the blur of a smaller rival
WHOLLY_SHARED = 0.75  # fitted: of a smaller rival, for all of its merit to count
COARSE_BONUS = 0.1  # fitted: the power of the scale in merit, which offsets a fine line's wiggles
EVERY_WAY = 8  # the bearing of a loop of another channel, or that fits in one pixel of this plane
STEP = 0.7  # px along a normal: under √½, so that no diagonal line is stepped over


class _Contest(NamedTuple):
    """The loops that hold the edges of one plane."""

    holders: Array  # for each pixel, 1 + the loop last drawn through it
    uphill: Array  # and the direction of its gradient, as `_bearing` gives it
    rows: Array
    standing: Booleans
    victors: Integers  # a loop that each has lost to, or -1
    shared: Floats  # scratch: the share of the challenger that runs beside each
    rivals: Integers


@subkernel
def _bearing(direction: complex) -> int:
    """Which of eight sectors a direction is in, in the order of their angles."""
    x, y = direction.real, direction.imag
    quadrant = 2 * integer(y < 0) + integer((x < 0) != (y < 0))
    return int(2 * quadrant + (integer(abs(y) > abs(x)) ^ quadrant & 1))


@subkernel
def _pixel(contest: _Contest, point: complex) -> tuple[int, int]:
    height, width = contest.holders.shape
    y, x = integer(point.imag + 0.5), integer(point.real + 0.5)
    return unsigned(min(max(y, 0), height - 1)), unsigned(min(max(x, 0), width - 1))


@subkernel
def _hold(contest: _Contest, own: int, loop: Complexes, fixed: Booleans, every_way: bool) -> None:
    contest.standing[own], sign = True, contest.rows[own]["sign"]
    for k in range(len(loop) - 1):
        if not fixed[k]:
            pixel, chord = _pixel(contest, loop[k]), chord_at(loop, k, 2)
            bearing = _bearing(complex(-sign * chord.imag, sign * chord.real))
            contest.holders[pixel] = own + 1
            contest.uphill[pixel] = EVERY_WAY if every_way else bearing


@subkernel
def _meet(contest: _Contest, sign: int, loop: Complexes, fixed: Booleans, reach: float) -> int:
    """List the loops that run beside this one, within its reach. Returns their number."""
    stride, seen, count = 1 + min(len(loop) // 24, 3), 0, 0
    for k in range(len(loop) - 1):
        seen += not fixed[k]
    for k in range(0, len(loop) - 1, stride):
        normal = inward(loop, k, 2)
        bearing, last = _bearing(times(normal, sign)), -1
        for side in (STEP, -STEP):
            for t in range(0 if fixed[k] else int(reach / STEP) + 1):
                pixel = _pixel(contest, loop[k] + times(normal, t * side))
                holder = contest.holders[pixel] - 1
                if holder < 0 or holder == last or not contest.standing[holder]:
                    continue
                turn = (contest.uphill[pixel] - bearing) & 7
                if 2 <= turn <= 6 and contest.uphill[pixel] != EVERY_WAY:
                    break  # another edge, which hides what is behind it
                contest.rivals[count], last = holder, holder
                count += contest.shared[holder] == 0
                contest.shared[holder] += stride / seen
    return count


@subkernel
def _weigh(contest: _Contest, own: int, met: int) -> tuple[int, float, float]:
    """Keep the rivals among the loops met. Returns their number, their claim, and what it borrows.

    A broken ring runs around its hole too, and must not count that against the whole ring.
    """
    row, count, against, borrowed, in_regions = contest.rows[own], 0, 0.0, 0.0, 0.0
    for index in contest.rivals[:met]:
        rival, shared = contest.rows[index], contest.shared[index]
        contest.shared[index], zoom = 0, rival["scale"] / row["scale"]
        length, claim = zoom * rival["length"] / row["length"], rival["merit"]
        if rival["channel"] == REGION:
            in_regions += shared
        elif shared >= LEAST_SHARED * min(length, 1.0):
            part = shared / length / WHOLLY_SHARED
            if zoom**2 * rival["area"] <= row["area"] and row["points"] > SPECK:
                claim = min(claim * min(part, 1.0), MOST_CLAIM * shared * row["merit"])
            if part > 1 and rival["sign"] != row["sign"] and rival["channel"] == row["channel"]:
                borrowed += rival["merit"]
            contest.rivals[count], count, against = index, count + 1, against + claim
    return count, np.inf if in_regions >= LEAST_SHARED else against, borrowed


@kernel
def _hold_all(
    contest: _Contest, points: Complexes, fixed: Booleans, offsets: Integers, channel: int
) -> None:
    for own in range(len(offsets) - 1):
        loop = points[offsets[own] : offsets[own + 1]]
        every_way = abs(loop[0] - loop[len(loop) // 2]) < 1
        every_way |= contest.rows[own]["channel"] != channel
        _hold(contest, own, loop, fixed[offsets[own] :], every_way)


@kernel
def _challenge(
    contest: _Contest,
    numbers: Integers,
    eligible: Booleans,
    points: Complexes,
    fixed: Booleans,
    offsets: Integers,
) -> None:
    """Let each eligible loop replace the loops on its edge, if its merit is more than theirs together."""
    for index, own in enumerate(numbers):
        if not eligible[index]:
            continue
        row, loop = contest.rows[own], points[offsets[index] : offsets[index + 1]]
        met = _meet(contest, row["sign"], loop, fixed[offsets[index] :], 1 + 2 * row["blur"])
        count, against, borrowed = _weigh(contest, own, met)
        if row["merit"] > against:
            row["merit"] -= borrowed
            for rival in contest.rivals[:count]:
                contest.standing[rival], contest.victors[rival] = False, own
            _hold(contest, own, loop, fixed[offsets[index] :], False)
        elif count:
            contest.victors[own] = contest.rivals[0]


def _rows_for(loops: Array, plane: Plane, number: int) -> Array:
    rows = np.zeros(len(loops), OUTLINE)
    rows[list(LOOP.names or ())] = loops
    rows["plane"], rows["scale"], rows["channel"] = number, plane.scale, plane.channel
    rows["log_nfa"] = plane.log_nfa(loops)
    rows["merit"] = plane.merits(loops) * plane.scale**COARSE_BONUS
    return rows


def add_plane(
    held: Outlines, planes: list[Plane], number: int, loops: Array, widest: int, workers: int
) -> Outlines:
    """The outlines that stand once the loops of one plane have challenged those held so far."""
    plane, first, total = planes[number], len(held.rows), len(held.rows) + len(loops)
    if not len(loops):
        return held
    rows = join_rows([held.rows, _rows_for(loops, plane, number)])
    canvases = np.zeros(plane.values.shape, np.int32), np.zeros(plane.values.shape, np.int8)
    standing, victors = np.zeros(total, bool), np.full(total, -1)
    contest = _Contest(*canvases, rows, standing, victors, np.zeros(total), np.full(total + 1, 0))
    _hold_all(contest, plane.from_image(held.points), held.fixed, held.offsets, plane.channel)

    def challenge(chosen: Integers) -> None:
        def prepare(start: int, stop: int) -> tuple[Array, ...]:
            some = chosen[start:stop]
            own = rows.take(some)
            drawn = *draw_loops(plane.values, loops.take(some - first)), offsets_of(own["points"])
            measure_edges(plane.values, *drawn, own, widest)
            rows.put(some, own)
            return some, plane.stand_out(own, own["blur"]) & (own["blur"] > 0), *drawn

        chunks = curve_chunks(offsets_of(rows["points"][chosen]), 1)
        for k in range(0, len(chunks), 4 * workers):  # a few at a time, to hold few points
            for prepared in map_chunks(prepare, chunks[k : k + 4 * workers], workers):
                _challenge(contest, *prepared)

    challenge(np.arange(first, total))
    # A broken ring replaces its hole, and is then replaced by the whole ring: the hole tries again.
    fallen = (victors >= 0) & ~standing[victors] & (rows["sign"] != rows["sign"][victors])
    if fallen[first:].any():
        challenge(first + np.flatnonzero(fallen[first:]))
    won = standing[first:]
    if not won.any():
        return held.where(standing[:first])
    points, fixed = draw_loops(plane.values, loops.compress(won))
    winners = Outlines(rows[first:].compress(won), plane.to_image(points), fixed)
    return join(held.where(standing[:first]), winners)
