"""Interactive explorers, built on ipywidgets and anywidget. Each is one call in a notebook.

`explorer.py` runs them all. An explorer computes a `Scene` through a `Script`, which also writes its
code, and the `Viewer` shows that scene in the browser.
"""
