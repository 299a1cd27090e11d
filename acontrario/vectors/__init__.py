"""Curves as connected lines and circular arcs."""
