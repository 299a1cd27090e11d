"""Cao, *Contrast Invariant Detection of Good Continuations, Corners and Terminators* (2002).

INRIA research report 4542. Definition and section numbers in this folder are that report's.
"""
