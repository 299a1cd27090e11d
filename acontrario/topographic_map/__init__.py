"""Level lines, on which several detectors work."""
