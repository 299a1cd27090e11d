"""The compiled form of `paper.py`, which the tests hold it against."""
