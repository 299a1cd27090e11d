"""Objects: the closed level lines that are too contrasted to be noise.

The constants marked "fitted" were set by trial on the scenes of the tests and on half of a set of
nuclei. `benchmarks/objects_constants.py` tries each again, beside a lower and a higher value.
"""
