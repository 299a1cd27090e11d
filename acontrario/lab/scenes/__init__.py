"""Synthetic images whose geometry is known exactly, in grey from 0 to 255."""

from .changes import change_contrast, degrade, zoom_out
from .disks import blurred_disks
from .drawing import line_drawing, paint, regular_polygon, stroke
from .log_spiral import LogSpiral
from .shapes import disk, edge, grid, soft_cone, spiral, step, wavy_stripes
from .white_noise import NOISES, add_noise, noise

__all__ = [
    "NOISES",
    "LogSpiral",
    "add_noise",
    "blurred_disks",
    "change_contrast",
    "degrade",
    "disk",
    "edge",
    "grid",
    "line_drawing",
    "noise",
    "paint",
    "regular_polygon",
    "soft_cone",
    "spiral",
    "step",
    "stroke",
    "wavy_stripes",
    "zoom_out",
]
