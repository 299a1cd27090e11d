"""The commands that detect: for each, the functions that it chains and their options."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Option:
    """A flag that sets the keyword argument of its name. With no `details`, it is a switch."""

    def __init__(self, flag: str, text: str, **details: Any) -> None:
        self.flags = tuple(dict.fromkeys([flag, "--" + flag[2:].replace("-", "_")]))
        self.name = flag[2:].removeprefix("no-").replace("-", "_")
        switch = {"action": "store_false" if flag.startswith("--no-") else "store_true"}
        self.details = {"dest": self.name, "help": text} | (details or switch)


class Step(NamedTuple):
    """A public function, which takes the image or the result of the step before."""

    function: str
    options: tuple[Option, ...] = ()
    switch: Option | None = None  # the step runs only if this or one of its options is given
    takes_workers: bool = True

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any] | None:
        """Its share of the options given, or None if it is not to run."""
        chosen = {each.name: given[each.name] for each in self.options if each.name in given}
        return chosen if chosen or self.switch is None or self.switch.name in given else None


class Command(NamedTuple):
    summary: str
    example: str
    steps: tuple[Step, ...]

    @property
    def options(self) -> list[Option]:
        return [each for step in self.steps for each in (step.switch, *step.options) if each]


EPSILON = Option(
    "--epsilon", "false detections allowed per image of noise (default: 1)", type=float
)
POLARITY = Option("--polarity", "find only these (default: both)", choices=("bright", "dark"))
CONTOUR_OPTIONS = (
    EPSILON,
    Option("--scales", "octaves to analyse (default: chosen from the image)", type=int),
    Option("--color", "find edges between colours of one brightness too (the default)"),
    Option("--no-color", "look at brightness alone"),
    Option(
        "--quantization", "steps this small are rounding (default: two grey levels)", type=float
    ),
    Option("--search", "default: fast", choices=("fast", "published", "exhaustive")),
    Option("--widths", "a subset of 1.41, 2 and 2.83", type=float, nargs="+"),
    Option("--gaps", "a subset of 0 and 1", type=int, nargs="+"),
)
REGULARITY_OPTIONS = (
    EPSILON,
    Option("--delta", "sample length in pixels (default: chosen from the image)", type=float),
    Option("--max-angle", "largest turning of a good continuation, in radians", type=float),
    Option("--precision", "smaller angles count as this one (default: 0.1 or more)", type=float),
    Option(
        "--exponent", "of a breaking's NFA (default: corrected)", choices=("corrected", "published")
    ),
    Option("--max-step", "a longer step between two points of a curve is a gap", type=float),
    Option("--published", "use the paper's settings, with none of our additions"),
)
CONTINUATION_OPTIONS = (
    *REGULARITY_OPTIONS,
    Option("--no-split", "let continuations run across breakings"),
)
CORNER_OPTIONS = (
    *REGULARITY_OPTIONS,
    Option("--scales", "sample lengths to try, each twice the last (default: 4 or more)", type=int),
    Option("--min-levels", "levels that must report a corner (default: about 5 of 50)", type=int),
    Option("--no-clear", "keep unsupported breakings, and terminators inside edges"),
    Option("--drop-isolated", "drop the breakings that a single level line reports"),
    Option("--no-merge", "report a corner once per level line and sample"),
)
OBJECT_OPTIONS = (EPSILON, POLARITY, Option("--separate", "cut touching objects at their necks"))

LEVEL_LINES = Step(
    "level_lines",
    (
        Option("--levels", "grey levels of the lines (default: 50, evenly)", type=float, nargs="+"),
        Option("--step", "take the levels at the multiples of this", type=float),
    ),
)
BEST_PER_PIXEL = Step(
    "best_per_pixel",
    switch=Option("--best-per-pixel", "keep only those that are the best in some pixel"),
    takes_workers=False,
)
VECTORIZE = Step(
    "vectorize",
    (
        Option("--tolerance", "in pixels; implies --vectorize (default: 0.5)", type=float),
        Option("--blur", "in pixels, which rounded the corners (default: measured)", type=float),
    ),
    switch=Option("--vectorize", "write lines and circular arcs instead of points"),
)

COMMANDS = {
    "contours": Command(
        "find smooth contours",
        "photo.jpg --format png",
        (Step("smooth_contours", CONTOUR_OPTIONS), VECTORIZE),
    ),
    "objects": Command(
        "find closed outlines, and measure them",
        "nuclei --polarity bright --separate --format csv",
        (Step("objects", OBJECT_OPTIONS), VECTORIZE),
    ),
    "ridges": Command(
        "find centre lines, with their widths",
        "drawing.png --polarity dark --vectorize --format dxf --pixel-size 0.1",
        (Step("ridges", (EPSILON, POLARITY)), VECTORIZE),
    ),
    "sketch": Command(
        "find edges, lines, spots and junctions, each once",
        "photo.jpg --format pdf",
        (Step("primal_sketch", (EPSILON,)), VECTORIZE),
    ),
    "continuations": Command(
        "find good continuations among level lines",
        "scans --output curves --format csv",
        (LEVEL_LINES, Step("good_continuations", CONTINUATION_OPTIONS), BEST_PER_PIXEL, VECTORIZE),
    ),
    "corners": Command(
        "find corners and the ends of strokes",
        "plan.png --format png",
        (LEVEL_LINES, Step("breakings", CORNER_OPTIONS)),
    ),
}
