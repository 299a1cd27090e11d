"""The controls that explorers are made of."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets

AUTO = "auto"  # the value of a control that stands for None, which ipywidgets takes for no choice


def slider(label: str, tip: str, value: float, low: float, high: float, step: float = 1) -> Any:
    whole = all(isinstance(number, int) for number in (value, low, high, step))
    kind = widgets.IntSlider if whole else widgets.FloatSlider
    readout = "d" if whole else ".2f" if step == 0.25 else ".1f"
    return kind(
        value, min=low, max=high, step=step, description=label, tooltip=tip, readout_format=readout
    )


def automatic_slider(label: str, tip: str, values: Iterable[float]) -> Any:
    """A slider that starts at None, which leaves the choice to the detector."""
    options = [("auto", AUTO), *((f"{value:g}", value) for value in values)]
    return widgets.SelectionSlider(options=options, description=label, tooltip=tip)


def checkbox(label: str, tip: str, value: bool = False) -> Any:
    return widgets.Checkbox(value, description=label, tooltip=tip, indent=False)


def epsilon_slider(low: int = -10, high: int = 10) -> Any:
    return slider(
        "log ε", "How many false detections noise may give, as a power of 10", 0, low, high, 0.5
    )


def epsilon_of(log_epsilon: float) -> float | None:
    """ε as the code shows it: short, and left out at its default."""
    return float(f"{10**log_epsilon:.3g}") if log_epsilon else None
