"""Objects: the closed level lines that are too contrasted to be noise."""
