"""Each edge is crossed by many meaningful lines, at several octaves. One of them must stand for it."""

from typing import NamedTuple

import numpy as np

from ..._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
)
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import curve_chunks
from ...image.pyramid import Octave
from ...results.curves import Curves
from ...results.joining import concatenate
from ...topographic_map.loops import draw_loops
from .edges import chord_at, inward, measure_edges, scaled
from .null_model import NullModel, usual_gradient

LEAST_SHARED = 0.25  # of the shorter of two loops, for them to be rivals
MOST_CLAIM = 3.0  # times the merit of the stretch that it shares: a bright speck hides no outline
SPECK = (
    13  # points: a loop with no more may be only the blur of a smaller rival, which counts whole
)
WHOLLY_SHARED = 0.75  # of a smaller rival, for all of its merit to count
# Merit grows with this power of the scale, or the wiggles that noise makes would favour the finest line.
COARSE_BONUS = 0.1
EVERY_WAY = 8  # the bearing of a finer loop that fits in one pixel of this octave
STEP = 0.7  # px along a normal, so that no diagonal line is stepped over


class _Contest(NamedTuple):
    """The loops that hold the edges of one plane."""

    holders: Array  # for each pixel, 1 + the loop last drawn through it
    uphill: Array  # and the direction of its gradient, as `_bearing` gives it
    standing: Booleans
    victors: Integers  # a loop that each has lost to, or -1
    signs: Floats
    merits: Floats
    areas: Floats
    lengths: Floats
    shared: Floats  # scratch: the length that each has in common with the challenger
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


@kernel
def _challenge(
    contest: _Contest,
    numbers: Integers,
    points: Complexes,
    fixed: Booleans,
    offsets: Integers,
    signs: Floats,
    reaches: Floats,
) -> None:
    """Let each loop replace the loops on its edge, if its merit is more than theirs together.

    It looks for them within its reach. With a reach of 0 it is only drawn, and with NaN it is left out.
    """
    for index in range(len(signs)):
        if reaches[index] != reaches[index]:
            continue
        loop, own, count = points[offsets[index] : offsets[index + 1]], numbers[index], 0
        on_rim, stride = fixed[offsets[index] :], 1 + min(len(loop) // 24, 3)
        seen = 0
        for k in range(len(loop) - 1):
            seen += not on_rim[k]
        for k in range(0, len(loop) - 1 if reaches[index] else 0, stride):
            normal = inward(loop, k, 2)
            bearing, last = _bearing(signs[index] * normal), -1
            for side in (STEP, -STEP):
                for t in range(0 if on_rim[k] else int(reaches[index] / STEP) + 1):
                    pixel = _pixel(contest, loop[k] + scaled(normal, t * side))
                    holder = contest.holders[pixel] - 1
                    if holder < 0 or holder == last or not contest.standing[holder]:
                        continue
                    turn = (contest.uphill[pixel] - bearing) & 7
                    if 2 <= turn <= 6 and contest.uphill[pixel] != EVERY_WAY:
                        break  # another edge, which hides what is behind it
                    contest.rivals[count], last = holder, holder
                    count += contest.shared[holder] == 0
                    contest.shared[holder] += stride / seen
        against, borrowed, kept = 0.0, 0.0, 0
        for rival in contest.rivals[:count]:
            shorter = min(contest.lengths[rival] / contest.lengths[own], 1.0)
            if contest.shared[rival] >= LEAST_SHARED * shorter:
                contest.rivals[kept] = rival
                share = contest.shared[rival] * contest.lengths[own] / contest.lengths[rival]
                claim = contest.merits[rival]
                if contest.areas[rival] <= contest.areas[own] and len(loop) > SPECK:
                    most = MOST_CLAIM * contest.shared[rival] * contest.merits[own]
                    claim = min(claim * min(share / WHOLLY_SHARED, 1.0), most)
                against, kept = against + claim, kept + 1
                if share > WHOLLY_SHARED and contest.signs[rival] != signs[index]:
                    borrowed += contest.merits[rival]
            contest.shared[rival] = 0
        if contest.merits[own] > against:
            # A broken ring runs around its hole too, which is no reason to prefer it to the whole ring.
            contest.standing[own] = True
            contest.merits[own] -= borrowed
            for rival in contest.rivals[:kept]:
                contest.standing[rival], contest.victors[rival] = False, own
            is_point = abs(loop[0] - loop[len(loop) // 2]) < 1
            for k in range(len(loop) - 1):
                if not on_rim[k]:
                    pixel = _pixel(contest, loop[k])
                    contest.holders[pixel] = own + 1
                    chord, sign = chord_at(loop, k, 2), signs[index]
                    bearing = _bearing(complex(-sign * chord.imag, sign * chord.real))
                    contest.uphill[pixel] = (
                        EVERY_WAY if is_point and not reaches[index] else bearing
                    )
        elif kept:
            contest.victors[own] = contest.rivals[0]


def to_octave(points: Floats, scale: int) -> Complexes:
    return (as_complex(points) - (scale - 1) * (0.5 + 0.5j)) * (1 / scale)


def add_octave(finer: Curves | None, octave: Octave, null: NullModel, loops: Array) -> Curves:
    """The outlines that stand once an octave's loops have challenged those of the finer ones."""
    if finer is not None and not len(loops):
        return finer
    scale, held = octave.scale, len(finer or ())
    lengths, signs = loops["length"].astype(float), loops["sign"].astype(float)
    # Merit is the flux that noise cannot explain. Of the two sides of a line that ends on the rim,
    # the one that needs less of the rim has more.
    merits = (
        (loops["flux"] - usual_gradient(null.deviation) * lengths)
        * lengths
        / (lengths + loops["rim"] / 4)
    )
    merits *= scale**COARSE_BONUS
    total = held + len(loops)
    contest = _Contest(
        np.zeros(octave.plane.shape, np.int32),
        np.zeros(octave.plane.shape, np.int8),
        np.zeros(total, bool),
        np.full(total, -1),
        np.append(finer.signs if finer else [], signs),
        np.append(finer.merits if finer else [], merits),
        np.append(finer.enclosed if finer else [], scale**2 * loops["area"]),
        np.append(finer.seen if finer else [], scale * lengths),
        np.zeros(total),
        np.empty(total + 1, np.int64),
    )
    if finer:
        outlines = to_octave(finer.points, scale), finer.fixed, np.array(finer.offsets)
        _challenge(contest, np.arange(held), *outlines, finer.signs, np.zeros(held))
    edges = np.empty((3, len(loops)))

    def challenge(chosen: Integers) -> None:
        for start, stop in curve_chunks(offsets_of(loops["points"][chosen]), 1):
            some = chosen[start:stop]
            own = loops.take(some)
            drawn = *draw_loops(octave.plane, own), offsets_of(own["points"]), signs[some]
            edges[:, some] = blurs, _, _ = measure_edges(octave.plane, *drawn)
            reaches = np.where(null.stand_out(own, blurs), 1 + 2 * blurs, np.nan)
            _challenge(contest, held + some, *drawn, reaches)

    challenge(np.arange(len(loops)))
    # A broken ring replaces its hole, and is then replaced by the whole ring: the hole tries again.
    victors = contest.victors[held:]
    fallen = np.flatnonzero((victors >= 0) & ~contest.standing[victors])
    if len(fallen := fallen[signs[fallen] != contest.signs[victors[fallen]]]):
        challenge(fallen)

    won = np.flatnonzero(contest.standing[held:])
    if finer and not len(won) and contest.standing[:held].all():
        return finer
    loops, lengths = loops.take(won), lengths[won]
    points, fixed = draw_loops(octave.plane, loops)
    winners = Curves(
        octave.to_image(as_pairs(points)),
        offsets_of(loops["points"]),
        point_columns={"fixed": fixed},
        scales=np.full(len(won), scale),
        signs=signs[won],
        is_cut=loops["rim"] > 0,
        levels=loops["level"],
        merits=contest.merits[held + won],
        enclosed=contest.areas[held + won],
        seen=scale * lengths,
        gradients=loops["flux"] / lengths,
        deviations=np.full(len(won), null.deviation),
        log_nfa=null.log_tails(loops),
        blurs=edges[0, won],
        insides=edges[1, won],
        outsides=edges[2, won],
        copy=False,
    )
    return concatenate([finer[contest.standing[:held]], winners]) if finer else winners
