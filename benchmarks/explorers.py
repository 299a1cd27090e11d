"""Milliseconds from moving each slider to its new picture, on a 512 x 512 photograph.

    python benchmarks/explorers.py

Each slider goes through up to 15 values across its range, with the others at their defaults. The
time runs from the new value reaching the kernel to the encoded picture being set in the widget.
"""

import time

import ipywidgets as widgets
import numpy as np

from acontrario import lab
from acontrario.lab.explorers.frame import Explorer


def slider_times(explorer: Explorer, name: str) -> list[float]:
    control, times = explorer.controls[name], []
    if isinstance(control, widgets.SelectionSlider):
        values = [value for _, value in control.options] * 2
    elif isinstance(control, widgets.Checkbox):
        values = [True, False] * 2
    else:
        steps = np.linspace(0, (control.max - control.min) / control.step, 15).round()
        values = (control.min + control.step * steps).tolist()
    default = control.value
    for value in [*values, default]:
        frames, start = explorer.frames, time.perf_counter()
        control.value = value
        if explorer.frames > frames:
            times.append(1000 * (time.perf_counter() - start))
    return times


def main() -> None:
    print("\n| Explorer | Image | Slowest control | Its median | Median of the others |")
    print("| --- | --- | --- | --- | --- |")
    explorers = lab.explore_contours, lab.explore_operator, lab.explore_continuations
    cases = [(make, image) for make in explorers for image in ("camera", "astronaut")]
    for make, image in [*cases, (lab.explore_scale_space, None)]:
        explorer = make(image)
        names = [name for name in explorer.controls if name not in ("image", "upload")]
        medians = {name: float(np.median(slider_times(explorer, name))) for name in names}
        slowest = max(medians, key=medians.__getitem__)
        worst, others = medians.pop(slowest), np.median(list(medians.values()))
        print(
            f"| `{make.__name__}` | {image or 'a walk'} | {slowest} | {worst:.0f} ms | {others:.0f} ms |"
        )


if __name__ == "__main__":
    main()
