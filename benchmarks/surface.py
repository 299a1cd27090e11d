"""Every public function and export, on inputs of very different kinds and sizes, on all cores.

    python benchmarks/surface.py [WORD]

WORD keeps the inputs whose name holds it. Times are in milliseconds. Each curve input also comes at
a tenth of its size, to show the growth.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from timing import print_table

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.lab import scenes
from acontrario.output.formats import FORMATS

Cases = dict[str, Callable[[], Any]]


def tiled(image: Array, height: int, width: int) -> Array:
    return np.pad(
        image,
        [(0, max(size - had, 0)) for size, had in zip((height, width), image.shape, strict=True)],
        "symmetric",
    )[:height, :width].copy()


def short_curves(count: int) -> list[Array]:
    random = np.random.default_rng(0)
    steps = np.exp(1j * np.cumsum(random.normal(0, 0.2, (count, 20)), axis=1))
    return list(
        np.cumsum(steps, axis=1).view(float).reshape(count, 20, 2)
        + random.uniform(0, 4000, (count, 1, 2))
    )


def long_curve(points: int) -> list[Array]:
    return [ac.smooth_tangent_angle(ac.random_walk(points, seed=0), time=200)]


IMAGES: Cases = {
    "64²": lambda: lab.load_image("camera")[100:164, 200:264],
    "512² photo": lambda: lab.load_image("camera"),
    "texture": lambda: lab.load_image("gravel"),
    "line art": lambda: scenes.add_noise(tiled(scenes.line_drawing(), 512, 512), 0, seed=0),
    "faint stripes": lambda: scenes.add_noise(scenes.wavy_stripes(dark=100, contrast=9), 2, seed=0),
    "masked": lambda: np.ma.masked_array(
        lab.load_image("camera"), scenes.disk((512, 512), radius=200) > 130
    ),
    "16-bit": lambda: np.uint16(
        lab.load_image("camera") * 16.0 + scenes.noise("uniform", (512, 512), seed=0) // 16
    ),
    "24 Mpx colour": lambda: np.dstack(
        [
            tiled(plane, 4000, 6000)
            for plane in lab.load_image("rocket", color=True).transpose(2, 0, 1)
        ]
    ),
}
CURVES: Cases = {
    "a photo's contours": lambda: ac.smooth_contours(lab.load_image("camera")),
    "10⁴ short": partial(short_curves, 10_000),
    "10⁵ short": partial(short_curves, 100_000),
    "one of 10⁶ points": partial(long_curve, 1_000_000),
    "one of 10⁷ points": partial(long_curve, 10_000_000),
}


def of_image(image: Array, folder: Path) -> Cases:
    Image.fromarray(np.asarray(image)).save(folder / "image.png", compress_level=1)
    lines = ac.level_lines(image)
    good = ac.good_continuations(lines)
    return {
        "read_image": partial(ac.read_image, folder / "image.png"),
        **{
            f.__name__: partial(f, image)
            for f in (ac.to_grey, ac.difference_image, ac.edge_curves, ac.smooth_contours)
        },
        "…, one grey scale": partial(ac.smooth_contours, image, scales=1, color=False),
        **{f.__name__: partial(f, image) for f in (ac.objects, ac.ridges, ac.primal_sketch)},
        "arc_operator": partial(ac.arc_operator, image, segment=[(10, 10), (30, 30)]),
        "level_lines": partial(ac.level_lines, image),
        "good_continuations": partial(ac.good_continuations, lines),
        "breakings": partial(ac.breakings, lines),
        "best_per_pixel": partial(ac.best_per_pixel, good),
        "contrasted_edges": partial(ac.contrasted_edges, image),
        "mean_curvature_motion, t=1": partial(ac.mean_curvature_motion, image, time=1),
        "save PNG overlay": partial(good.save, folder / "overlay.png", image=image),
    }


def draw(curves: ac.Curves) -> None:
    figure = Figure()
    curves.plot(figure.add_subplot())
    figure.savefig(io.BytesIO(), format="raw")


def of_curves(given: Any, folder: Path) -> Cases:
    curves = ac.as_curves(given)
    return {
        "as_curves": partial(ac.as_curves, given),
        "lengths": lambda: ac.Curves(curves.points, curves.offsets).lengths,
        "select half": lambda: curves[::2],
        "iterate": partial(list, curves),
        "index each": lambda: [curves[k] for k in range(len(curves))],
        **{
            f.__name__: partial(f, curves)
            for f in (ac.good_continuations, ac.breakings, ac.turning_angles, ac.vectorize)
        },
        "smooth_tangent_angle": partial(ac.smooth_tangent_angle, curves[0], time=10),
        "curvature_motion": partial(ac.curvature_motion, curves[0], time=0.5),
        "rasterize": partial(curves.rasterize, (4000, 4000)),
        "show in a notebook": curves._repr_html_,
        "plot and draw": partial(draw, curves),
        **{
            f"save .{suffix}": partial(curves.save, folder / f"curves.{suffix}")
            for suffix in FORMATS
        },
        "load": partial(ac.load, folder / "curves.npz"),
    }


def milliseconds(run: Callable[[], Any]) -> str:
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    best = 1000 * min(times)
    return f"{best:,.0f}" if best >= 10 else f"{best:.1f}"


def table(inputs: Cases, calls: Callable[[Any, Path], Cases], folder: Path) -> Iterator[list[str]]:
    columns = [
        {name: milliseconds(run) for name, run in calls(make(), folder).items()}
        for make in inputs.values()
    ]
    for name in columns[0]:
        yield [name, *(column[name] for column in columns)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for cases, calls in ((IMAGES, of_image), (CURVES, of_curves)):
            if chosen := {
                name: make for name, make in cases.items() if "".join(sys.argv[1:]) in name
            }:
                print_table(["ms", *chosen], table(chosen, calls, Path(scratch)))
