"""Grompone von Gioi and Randall, *Unsupervised Smooth Contour Detection*, IPOL 6 (2016).

https://doi.org/10.5201/ipol.2016.175. Equation and algorithm numbers in this folder are that paper's.
"""
