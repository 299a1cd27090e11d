"""Random drawings, with the lines, edges, spots and junctions that are in them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.morphology import skeletonize

import acontrario as ac
from acontrario._compute.arrays import Array, Booleans, Complexes, Floats, as_pairs
from acontrario.lab import scenes

SIDE, CENTRE, REACH = 150, 74.7 + 75.2j, 58
FINE = 4  # shapes are drawn this many times as large, and then averaged
TEXT = "the quick brown fox jumps over 12 lazy dogs while 3468 Wizards mix a Jug of Black ink"
STROKES = ("I", "bar", "L", "T", "X", "ring", "dashes", "pair", "spiral")
NO_STROKES = ("polygon", "dots", "board", "specks")
SHAPES = ("polygon", "sharpened", "outline", "cards", "disk", "dots", "crossed edge", "met edge")
HUE = np.array([1, -0.45, -0.3])  # has no luminance


class Drawing(NamedTuple):
    kind: str
    image: Array
    width: float
    strokes: list[Complexes]
    edge_length: float
    spots: int
    junctions: list[tuple[str, complex]]


def _figure(kind: str, width: float, random: np.random.Generator) -> dict[str, Any]:
    """The parts of a figure around 0. A region is its outline and its share of the contrast."""
    arm, circle = (
        REACH * np.exp(1j * np.radians(random.uniform(50, 110))),
        np.exp(2j * np.pi * np.arange(61) / 60),
    )
    dash, gap = (
        max(8, 4 * width) * random.uniform(1, 1.5),
        width + max(4, width) * random.uniform(1, 2),
    )
    corners = REACH * circle[:: 60 // random.integers(3, 6)]
    tile, pitch = 8 + 2 * width, (3 * width + 3) / (2 * np.pi)
    angles = np.arange(6, max(REACH / pitch, 9), 0.2)
    box = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    half = np.array([-200j, 200j, -200 + 200j, -200 - 200j]), -0.5
    front, behind = (
        np.array([-40 - 42j, -42j, 42j, -40 + 42j]),
        np.array([-22j, 45 - 22j, 45 + 22j, 22j]),
    )
    figures: dict[str, dict[str, Any]] = {
        "I": {"strokes": [[-REACH, REACH]]},
        "bar": {
            "strokes": [[-REACH, REACH]],
            "regions": [(REACH * box.real + 0.5j * width * box.imag, 1)],
        },
        "L": {"strokes": [[REACH, 0, arm]], "junctions": [("L", 0)]},
        "T": {"strokes": [[-REACH, REACH], [0, arm]], "junctions": [("T", 0)]},
        "X": {"strokes": [[-REACH, REACH], [-arm, arm]], "junctions": [("X", 0)]},
        "ring": {"strokes": [random.uniform(3 * width + 8, REACH) * circle]},
        "dashes": {"strokes": [[x, x + dash] for x in np.arange(-REACH, REACH - dash, dash + gap)]},
        "pair": {
            "strokes": [np.array([-REACH, REACH]) + side * (width + 1.5) for side in (1j, -1j)]
        },
        "spiral": {"strokes": [pitch * angles * np.exp(1j * angles)]},
        "polygon": {
            "regions": [(corners, 1)],
            "edge_length": abs(np.diff(corners)).sum(),
            "junctions": [("L", each) for each in corners[1:]],
        },
        "outline": {
            "regions": [(REACH * circle, random.uniform(0.1, 0.5))],
            "strokes": [REACH * circle],
        },
        "cards": {
            "regions": [(behind, -0.6), (front, 1)],
            "edge_length": 382,
            "junctions": [*zip("LLLLTLLT", np.append(front, behind), strict=True)],
        },
        "disk": {
            "regions": [(abs(arm.imag) * 0.8 * circle, 1)],
            "edge_length": 1.6 * np.pi * abs(arm.imag),
        },
        "dots": {
            "regions": [
                (each + random.uniform(2.5, 6.5) * circle, 1) for each in 0.7 * corners[1:]
            ],
            "spots": len(corners) - 1,
        },
        "board": {
            "regions": [
                (tile * (x + 1j * y + np.array([0, 1, 1 + 1j, 1j])), 1)
                for x in range(-4, 4)
                for y in range(-4 + x % 2, 4, 2)
            ]
        },
        "specks": {
            "regions": [
                (SIDE * complex(*random.uniform(-0.5, 0.5, 2)) + circle[::10], 1)
                for _ in range(int(600 / tile))
            ]
        },
        "crossed edge": {
            "regions": [half],
            "strokes": [[-1j * arm, 1j * arm]],
            "junctions": [("X", 0)],
            "edge_length": np.nan,
        },
        "met edge": {
            "regions": [half],
            "strokes": [[0, -1j * arm]],
            "junctions": [("T", 0)],
            "edge_length": np.nan,
        },
    }
    figures["sharpened"] = figures["polygon"]
    return {"strokes": [], "regions": [], "edge_length": 0, "spots": 0, "junctions": []} | figures[
        kind
    ]


def _averaged(fine: Any) -> Floats:
    height, width = np.shape(fine)
    return np.asarray(
        np.reshape(fine, (height // FINE, FINE, width // FINE, FINE)).mean(axis=(1, 3))
    )


def draw(kind: str, width: float, random: np.random.Generator, *, color: bool = False) -> Drawing:
    """A figure at any angle and contrast, under blur, noise and sometimes JPEG."""
    figure, turn = _figure(kind, width, random), np.exp(2j * np.pi * random.random())
    strokes, cover = (
        [CENTRE + turn * np.array(each) for each in figure["strokes"]],
        np.zeros((SIDE, SIDE)),
    )
    for outline, share in figure["regions"]:
        cover = scenes.paint(cover, as_pairs(CENTRE + turn * outline), share)
    for path in strokes if kind != "bar" else []:
        cover = scenes.stroke(cover, as_pairs(path), 1, width=width)
    cover = ndimage.gaussian_filter(cover, random.uniform(0, min(0.4 * width, 2)))
    if kind == "sharpened":
        cover += random.uniform(0.5, 1.5) * (cover - ndimage.gaussian_filter(cover, 1.5))
    cover *= random.choice([-1, 1]) * random.uniform(50, 110)
    image = scenes.add_noise(
        128 + (cover[..., None] * HUE if color else cover), random.choice([0, 2, 4, 6]), seed=random
    )
    if random.random() < 0.3:
        image = ac.lab.as_jpeg(image, 80)
    # A straight edge runs from border to border.
    edge_length = np.nan_to_num(
        figure["edge_length"], nan=SIDE / max(abs(turn.real), abs(turn.imag)) - 5
    )
    junctions = [(shape, CENTRE + turn * place) for shape, place in figure["junctions"]]
    return Drawing(kind, image, width, strokes, edge_length, figure["spots"], junctions)


def drawings(
    kinds: tuple[str, ...], widths: Floats, seed: int, color: bool = False
) -> Iterator[Drawing]:
    random = np.random.default_rng(seed)
    return (draw(kind, width, random, color=color) for kind in kinds for width in widths)


def page(size: int) -> tuple[Array, Booleans]:
    """Dense print in a font of that many pixels, and the middles of its strokes."""
    random, fine = np.random.default_rng(size), Image.new("L", (FINE * 16 * size, FINE * 8 * size))
    for row in range(5):
        place, font = (
            (FINE * size, FINE * size * (1 + 1.25 * row)),
            ImageFont.load_default(FINE * size),
        )
        ImageDraw.Draw(fine).text(place, " ".join(random.choice(TEXT.split(), 9)), 255, font)
    image = 235 - 0.8 * ndimage.gaussian_filter(_averaged(fine), 0.5)
    middles = _averaged(skeletonize(np.asarray(fine) > 128)) > 0
    return scenes.add_noise(image, 3, seed=random), skeletonize(middles)


def _has_length(curves: ac.Curves, length: float, share: float) -> bool:
    return bool(abs(curves.lengths.sum() - length) <= share * length)


def _length(drawing: Drawing) -> float:
    return float(sum(abs(np.diff(path)).sum() for path in drawing.strokes))


def has_right_lines(drawing: Drawing) -> bool:
    """Whether `ridges` gives the strokes' length, and each end and junction in its place."""
    lines = ac.ridges(drawing.image, workers=1)
    ends = np.array([each[[0, -1]] for each in lines]).reshape(-1, 2) @ [1, 1j]
    is_node = np.bincount(lines.nodes.ravel())[lines.nodes.ravel()] != 2
    tips = [
        end for path in drawing.strokes if abs(path[0] - path[-1]) > 0.01 for end in path[[0, -1]]
    ]
    # The ends of a stroke that runs through a junction are those of two curves.
    tips += [CENTRE] * {"T": 2, "X": 4}.get(drawing.kind, 0)
    distances = abs(ends[is_node, None] - tips).min(axis=1, initial=np.inf)
    is_placed = is_node.sum() == len(tips) and (distances < max(1.5, drawing.width / 6)).all()
    return bool(is_placed) and _has_length(
        lines, _length(drawing), 0.15 if drawing.kind == "dashes" else 0.05
    )


def has_right_sketch(drawing: Drawing) -> bool:
    """Whether `primal_sketch` gives each element once, as what it is, and nothing else."""
    sketch = ac.primal_sketch(drawing.image, workers=1)
    shapes, places = sketch.junctions.shapes, sketch.junctions.points @ [1, 1j]
    return (
        _has_length(sketch.edges, drawing.edge_length, 0.2)
        and _has_length(sketch.lines, _length(drawing), 0.2)
        and (len(sketch.spots), len(shapes)) == (drawing.spots, len(drawing.junctions))
        and all(
            (abs(places[shapes == shape] - place) < 5).any() for shape, place in drawing.junctions
        )
    )
