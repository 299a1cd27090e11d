"""How long the explorers keep a user waiting on a 12 Mpx photograph, in milliseconds.

    python benchmarks/explorers.py PHOTOGRAPH [EXPLORER ...]

The photograph is resized to 4000 x 3000. Each time runs from a request reaching the kernel to the
encoded frame being set in the widget. The browser moves its last frame at once, without the kernel.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import ipywidgets as widgets
import numpy as np
from PIL import Image

from acontrario import lab
from acontrario.lab.explorers.explorer import Explorer

NAMES = ("contours", "operator", "continuations", "objects", "ridges", "sketch")
ZOOMS = (0.16, 0.3, 0.6, 1, 4, 64)  # the first shows the whole picture


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def first_picture(explorer: Explorer, name: str) -> float:
    """After one control is moved by a quarter of its range. It is then put back."""
    control = explorer.controls[name]
    if isinstance(control, widgets.Checkbox):
        value = not control.value
    elif hasattr(control, "options"):
        value = control.options[max(len(control.options) // 4, 1)][1]
    else:
        value = control.value + (control.max - control.min) // 4 // control.step * control.step
        value = value if value != control.value else value + 2 * control.step
    before = control.value
    elapsed = milliseconds(partial(explorer.move, **{name: value}))
    explorer.move(**{name: before})
    return elapsed


def first_pictures(explorer: Explorer) -> dict[str, float]:
    return {name: first_picture(explorer, name) for name in explorer.controls if name != "image"}


def main() -> None:
    photograph = np.asarray(Image.open(sys.argv[1]).convert("RGB").resize((4000, 3000)))
    print(
        "| Explorer | Pan or zoom, at worst | First picture: median | Slowest control | Whole image |"
    )
    print("| --- | --- | --- | --- | --- |")
    for kind in sys.argv[2:] or NAMES:
        explore = getattr(lab, f"explore_{kind}")
        first_pictures(explore("coffee"))  # loads the kernels
        explorer = explore(photograph)
        whole = milliseconds(explorer.set)
        views = [milliseconds(partial(explorer.look, 2000, 1500, zoom)) for zoom in ZOOMS[::-1]]
        times = first_pictures(explorer)
        explorer.set(image="text")  # so that nothing goes on in the background
        slowest = max(times, key=times.__getitem__)
        print(
            f"| `explore_{kind}` | {max(views):.0f} | {np.median(list(times.values())):.0f} "
            f"| {times[slowest]:.0f}, `{slowest}` | {whole:,.0f} |"
        )


if __name__ == "__main__":
    main()
