"""How a notebook draws its figures."""

from . import planes as planes
