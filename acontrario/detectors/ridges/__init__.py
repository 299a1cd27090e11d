"""Centre lines of dark and bright lines, with their widths, as a graph."""
