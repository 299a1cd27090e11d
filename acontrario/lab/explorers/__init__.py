"""Interactive explorers, built on ipywidgets. Each is one call in a notebook."""
