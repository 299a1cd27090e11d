"""What every explorer shares: controls on the left, and a picture, its counts and its code on the right."""

import html
import io
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

import ipywidgets as widgets
from PIL import Image

CANVAS = 600  # pixels across a picture
Value = TypeVar("Value")


class Frame(NamedTuple):
    """What an explorer shows for one state of its controls."""

    picture: Image.Image
    counts: str
    code: str  # Python whose last line gives `result`
    result: Any
    chart: str = ""  # SVG


class Stage(Generic[Value]):
    """One step of a computation, which runs again only when its arguments change."""

    def __init__(self, function: Callable[..., Value]) -> None:
        self._function, self.runs = function, 0
        self._last: tuple[list[Any], Value] | None = None

    def __call__(self, *inputs: Any, **options: Any) -> Value:
        """`inputs` are data, compared by identity. `options` are compared by value."""
        key = [*inputs, repr(options)]
        if self._last is not None:
            earlier, value = self._last
            if key[-1] == earlier[-1] and all(
                a is b for a, b in zip(inputs, earlier, strict=False)
            ):
                return value
        self._last = key, self._function(*inputs, **options)
        self.runs += 1
        return self._last[1]


def call(function: str, *inputs: str, **options: Any) -> str:
    """The source of a call."""
    return f"{function}({', '.join([*inputs, *(f'{name}={value!r}' for name, value in options.items())])})"


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Any:
    whole = all(isinstance(number, int) for number in (value, low, high, step))
    kind = widgets.IntSlider if whole else widgets.FloatSlider
    return kind(
        value=value,
        min=low,
        max=high,
        step=step,
        description=label,
        readout_format="d" if whole else ".2f" if step == 0.25 else ".1f",
    )


def checkbox(label: str, value: bool = False) -> Any:
    return widgets.Checkbox(value, description=label)


class Explorer(widgets.VBox):
    """A widget that redraws when a control moves. `result` and `code` are those on screen.

    It draws before its callback returns. ipywidgets sends no further value while the kernel is busy,
    and then only the latest, so a drag never queues stale frames.
    """

    def __init__(self, **controls: Any) -> None:
        self.controls, self.frames, self.held = controls, 0, False
        self.result: Any = None
        self.code = ""
        self.picture = widgets.Image(
            format="jpeg",
            layout={"max_width": "100%", "object_fit": "contain", "align_self": "flex-start"},
        )
        self.counts, self.chart, self.listing, self.message = (widgets.HTML() for _ in range(4))
        for name in ("picture", "counts", "listing", "message"):
            getattr(self, name).add_class(f"acontrario-{name}")
        for control in controls.values():
            control.style.description_width, control.layout.width = "85px", "300px"
            if not isinstance(control, widgets.FileUpload):
                control.observe(self.refresh, "value")
        left = widgets.VBox([*controls.values(), self.message], layout={"flex": "0 0 310px"})
        right = widgets.VBox(
            [self.picture, self.counts, self.chart],
            layout={"flex": "1 1 400px", "max_width": f"{CANVAS + 10}px"},
        )
        super().__init__(
            [widgets.HBox([left, right], layout={"flex_flow": "row wrap"}), self.listing]
        )
        self.refresh()

    def compute(self, values: SimpleNamespace) -> Frame:
        raise NotImplementedError

    def complain(self, error: Exception | None) -> None:
        text = "" if error is None else html.escape(str(error))
        self.message.value = (
            text and f'<p role="alert" style="color:#D55E00;line-height:1.3">{text}</p>'
        )

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        self.held = True
        try:
            for name, value in values.items():
                self.controls[name].value = value
        finally:
            self.held = False
        self.refresh()

    def refresh(self, _: Any = None) -> None:
        if self.held:
            return
        try:
            frame = self.compute(
                SimpleNamespace(**{name: each.value for name, each in self.controls.items()})
            )
        except (
            ValueError
        ) as error:  # the package's refusals; anything else is a fault, and is raised
            self.complain(error)
            return
        buffer = io.BytesIO()
        frame.picture.save(buffer, "JPEG", quality=92, subsampling=0)
        self.picture.value, self.chart.value = buffer.getvalue(), frame.chart
        counts = html.escape(frame.counts).replace("\n", "<br>")
        self.counts.value = f'<p style="line-height:1.4;margin:4px 0">{counts}</p>'
        self.listing.value = (
            f'<pre style="white-space:pre-wrap;line-height:1.3">{html.escape(frame.code)}</pre>'
        )
        self.result, self.code, self.frames = frame.result, frame.code, self.frames + 1
        self.complain(None)
