"""Arcs, sampling, neighbours and rasters, for any curves."""
