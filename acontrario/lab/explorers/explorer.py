"""What every explorer does: follow its controls and the mouse, and never keep the user waiting."""

import contextlib
import html
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import ipywidgets as widgets
from PIL import Image

from ..._compute.checks import positive
from ...output.formats import FORMATS
from ...output.overlay import FADE, Layer, View, as_png
from ...results.result import Presentable
from .captions import legend, paragraphs, with_caption
from .controls import AUTO
from .downloads import download
from .evidence import explain_detection
from .scene import Explanation, Hit, Scene, hits
from .script import PostponedError, Script
from .sources import Source
from .viewer import RATIO, Viewer

QUICK_PIXELS = 400_000  # an image up to this size is computed whole, with no preview
OVERVIEW = 900  # pixels across the picture that the browser pans over
REST = 0.3  # seconds for which the controls must rest before a larger image is computed whole
REACH = 8  # of a click, in pixels on screen
REFUSALS = (ValueError, OSError, MemoryError)  # anything else is a fault, and is raised
HINT = "The wheel zooms and a drag pans. Click a detection for its evidence, or elsewhere to ask why not."


class Shown(NamedTuple):
    """A scene, and what it was computed from."""

    scene: Scene
    values: SimpleNamespace
    source: Source
    code: str = ""
    is_preview: bool = False

    @property
    def image(self) -> Any:
        """What the detector was given."""
        return self.source.data if self.scene.picture is None else self.scene.picture.image


class Explorer(widgets.VBox):
    """A picture that follows its controls.

    A large image first gets a preview of the part in view, while another thread computes the whole.
    ipywidgets sends no further value while the kernel is busy, and then only the latest, so a drag
    never queues stale frames.

    Attributes
    ----------
    controls
        The widgets, under the names that `set` takes.
    """

    FADE = FADE
    PREVIEW_PIXELS = 300_000  # as many as take a tenth of a second or so; 0 for no preview

    def __init__(self, **controls: Any) -> None:
        self.controls, self.viewer = controls, Viewer()
        self.message, self.legend, self.counts, self.details, self.listing = (
            widgets.HTML().add_class(f"acontrario-{name}")
            for name in ("message", "legend", "counts", "details", "listing")
        )
        parts = [
            widgets.Box(list(controls.values())).add_class("acontrario-controls"),
            widgets.VBox([self.message, self.viewer, self.legend, self.counts]),
            self.details,
            self.listing,
        ]
        parts[1].add_class("acontrario-view")
        super().__init__([widgets.Box(parts)])
        self.add_class("acontrario-explorer")

        self._lock, self._is_held = threading.RLock(), False  # the lock guards all that is shown
        self._worker = ThreadPoolExecutor(1, "acontrario-explorer")
        self._task: Future[Any] | None = None
        self._outdated = threading.Event()  # is set once the controls have moved on
        self._shown = Shown(Scene(), SimpleNamespace(), Source())
        self._explanation = Explanation()
        for control in controls.values():
            control.observe(self._refresh, "value")
        self.viewer.on_msg(self._receive)
        self._refresh()

    def load(self, values: SimpleNamespace) -> Source:
        """The data to work on."""
        raise NotImplementedError

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        """What to show for these values of the controls. It may run in another thread."""
        raise NotImplementedError

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        """Why nothing was detected at a point of the scene."""
        raise NotImplementedError

    def set(self, **values: Any) -> None:
        """Move several controls, and wait for the result."""
        if unknown := sorted(values.keys() - self.controls.keys()):
            raise ValueError(f"{unknown[0]} is no control: choose from {', '.join(self.controls)}")
        self.move(**values)
        self._wait()

    def look(self, x: float, y: float, zoom: float) -> None:
        """Centre the view on a point, with `zoom` pixels on screen for each of the image's."""
        scale = self.viewer.zoom / positive("zoom", zoom)
        width, height = (scale * side for side in self.viewer.view[2:])
        with self._lock:
            self.viewer.look_at(View(x - width / 2, y - height / 2, width, height))
            self._follow_view()

    def click(self, x: float, y: float) -> str:
        """Click on a point of the image, and return the answer."""
        self._wait()
        return self._answer_click(x, y)

    @property
    def result(self) -> Any:
        """The result for the whole image, once it is ready; None if the image was refused."""
        return self._wait().scene.result

    @property
    def code(self) -> str:
        """Python that runs alone, and whose last line gives `result`."""
        return self._wait().code

    def still(self) -> Image.Image:
        """The view with its legend and counts, as one picture."""
        self._wait()
        return self._snapshot()

    def _snapshot(self) -> Image.Image:
        with self._lock:
            picture, _, layers = self._draw()
            return with_caption(picture.reduce(RATIO), layers, self._shown.scene.counts)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The widget, and a picture for the pages that have no kernel."""
        still = {"image/png": as_png(self._snapshot()), "text/plain": f"<{type(self).__name__}>"}
        return dict(super()._repr_mimebundle_(**options)) | still

    def move(self, **values: Any) -> None:
        """Move several controls, without waiting for a large image."""
        try:
            with self._holding():
                for name, value in values.items():
                    self.controls[name].value = AUTO if value is None else value
        finally:
            self._refresh()

    @contextlib.contextmanager
    def _holding(self) -> Iterator[None]:
        """Let controls change without a refresh."""
        with self._lock:
            self._is_held = True
            try:
                yield
            finally:
                self._is_held = False

    def _values(self) -> SimpleNamespace:
        values = {name: control.value for name, control in self.controls.items()}
        return SimpleNamespace(**{k: None if v == AUTO else v for k, v in values.items()})

    def _wait(self) -> Shown:
        if self._task is not None:
            self._task.result()
        return self._shown

    def _in_background(self, sign: str, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._complain(error)
            finally:
                with self._lock:
                    if self._task is task:
                        self.viewer.busy = ""

        with self._lock:
            self.viewer.busy = sign
            self._task = task = self._worker.submit(run)

    def _complain(self, error: Exception) -> None:
        text = html.escape(str(error) or type(error).__name__)
        self.message.value = f'<p role="alert">{text}</p>'
        if not isinstance(error, REFUSALS):
            raise error

    def _whole(self, values: SimpleNamespace, script: Script) -> Shown:
        scene = self.compute(values, script)
        return Shown(scene, values, script.source, script.code(scene.result))

    def _preview(self, values: SimpleNamespace, source: Source) -> Shown:
        scene = Scene()
        if self.PREVIEW_PIXELS:
            part = source.preview(self.viewer.view, self.PREVIEW_PIXELS)
            with contextlib.suppress(ValueError):  # it is for the whole image to be refused
                scene = self.compute(values, Script(part))
                factor = part.crop.factor
                scene.crop = part.crop._replace(factor=factor * scene.crop.factor)
                size = f", at 1/{factor} of its size" * (factor > 1)
                scene.counts = f"Preview of the part in view{size}: {scene.counts}"
        return Shown(scene, values, source, is_preview=True)

    def _refresh(self, _: Any = None) -> None:
        with self._lock:
            if self._is_held:
                return
            self._outdated.set()
            self._outdated, self._task, self.viewer.busy = threading.Event(), None, "Computing"
            values = self._values()
            source = Source()
            try:
                source = self.load(values)
                is_quick = (
                    source.picture is None or math.prod(source.data.shape[:2]) <= QUICK_PIXELS
                )
                self._turn_to(source)
                self._show(self._whole(values, Script(source, lambda: is_quick)))
            except PostponedError:
                self._show(self._preview(values, source))
                outdated = self._outdated
                self._in_background(
                    "Computing the whole image", lambda: self._finish(values, source, outdated)
                )
            except Exception as error:
                self._fail(values, source, error)
            finally:
                if self._task is None:
                    self.viewer.busy = ""

    def _finish(self, values: SimpleNamespace, source: Source, outdated: threading.Event) -> None:
        outdated.wait(REST)
        try:
            shown = self._whole(values, Script(source, lambda: not outdated.is_set()))
            conclude = partial(self._show, shown)
        except Exception as error:
            conclude = partial(self._fail, values, source, error)
        with self._lock:
            if not outdated.is_set():
                conclude()

    def _fail(self, values: SimpleNamespace, source: Source, error: Exception) -> None:
        self._show(Shown(Scene(), values, source))
        self._complain(error)

    def _turn_to(self, source: Source) -> None:
        if source is not self._shown.source and source.picture is not None:
            self._shown.source.cache.clear()
            extent = source.picture.extent
            overview = source.picture.part(extent, min(OVERVIEW / max(extent), 1), self.FADE)
            self.viewer.start_over(extent, overview)

    def _show(self, shown: Shown) -> None:
        """Replace all that is on screen, so that nothing of an earlier scene stays."""
        scene, self._shown, self._explanation = shown.scene, shown, Explanation()
        with self._holding():
            for name, limit in scene.limits.items():
                self.controls[name].max = limit
        if scene.extent is not None and list(scene.extent) != self.viewer.extent:
            self.viewer.start_over(scene.extent, Image.new("L", (1, 1), "white"))
        self._send_frame()
        self.viewer.downloads = [f"{name}.{end}" for name in scene.downloads for end in FORMATS]
        self.counts.value = paragraphs(scene.counts)
        self.details.value = scene.details or paragraphs(HINT)
        self.listing.value = f"<pre>{html.escape(shown.code)}</pre>"
        self.message.value = ""

    def _draw(self) -> tuple[Image.Image, View, list[Layer]]:
        """The part of the scene that is in view, with its box and its layers."""
        box = self.viewer.view.within(View(*self.viewer.extent))
        picture, layers = self._shown.scene.draw(
            self._shown.source.picture, box, self.viewer.zoom, RATIO, self._explanation.layers
        )
        return picture, box, layers

    def _send_frame(self) -> None:
        picture, box, layers = self._draw()
        self.viewer.show(picture, box)
        self.legend.value = legend(layers)

    def _follow_view(self) -> None:
        if self._shown.is_preview:
            self._show(self._preview(self._shown.values, self._shown.source))
        else:
            self._send_frame()

    def explain(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        """The answer to a click on a point of the scene."""
        for result in shown.scene.detections:
            if hit := self.find(result, point, reach):
                return explain_detection(hit)
        return self.explain_miss(shown, point, reach)

    def find(self, result: Any, point: tuple[float, float], reach: float) -> Hit | None:
        """The item of a result that a click means."""
        return next(iter(hits(result, point, reach)), None)

    def _answer_click(self, x: float, y: float) -> str:
        shown = self._shown
        if shown.is_preview or shown.scene.result is None:
            return ""
        crop = shown.scene.crop
        reach = REACH / self.viewer.zoom / crop.factor
        reach = reach if shown.source.picture is None else max(reach, 0.5)
        explanation = self.explain(shown, crop.inward(x, y), reach)
        with self._lock:
            if shown is self._shown:
                self._explanation = explanation
                self.details.value = paragraphs(explanation.text) + shown.scene.details
                self._send_frame()
        return explanation.text

    def _send_download(self, choice: str, reply: Callable[..., None]) -> None:
        shown = self._shown
        name, _, suffix = choice.rpartition(".")
        result: Presentable | None = shown.scene.downloads.get(name)
        if shown.is_preview or result is None:
            raise ValueError("the controls moved before the download was ready: choose it again")
        content = download(result, suffix, shown.source, shown.scene.crop)
        reply([content], name=f"{shown.source.name}-{choice}")

    def _describe_point(self, x: float, y: float) -> str:
        scene, picture = self._shown.scene, self._shown.source.picture
        digits = min(max(math.ceil(math.log10(self.viewer.zoom)), 0), 12)
        place = f"x {x:.{digits}f}, y {y:.{digits}f}"
        if picture is None:
            return place
        if scene.picture is not None and not self._shown.is_preview:
            picture, (x, y) = scene.picture, scene.crop.inward(x, y)
        return (value := picture.value_at(x, y)) and f"{place}: {value}"

    def receive_upload(self, name: str, size: int, start: int, chunk: bytes) -> bool:
        """Take one chunk of a file, and say whether more are wanted."""
        raise NotImplementedError

    def _receive(self, _: Any, request: dict[str, Any], buffers: list[Any]) -> None:
        """Answer the browser, which sends its next request of a kind once it has the reply."""
        kind, number = request.pop("type"), request.pop("id")

        def reply(buffers: list[bytes] | None = None, **fields: Any) -> None:
            self.viewer.send({"id": number, **fields}, buffers)

        if kind == "view":
            with self._lock:
                self.viewer.follow(**request)
                self._follow_view()
            reply()
        elif kind == "point":
            reply(text=self._describe_point(**request))
        elif kind == "click":
            self._in_background("Looking there", lambda: self._answer_click(**request))
            reply()
        elif kind == "download":
            self._in_background("Writing", lambda: self._send_download(request["choice"], reply))
        elif kind == "upload":
            try:
                reply(more=self.receive_upload(**request, chunk=buffers[0]))
            except Exception as error:
                reply(more=False)
                self._complain(error)
