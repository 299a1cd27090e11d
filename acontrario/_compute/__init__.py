"""Compiling, threads, array types and argument checks."""
