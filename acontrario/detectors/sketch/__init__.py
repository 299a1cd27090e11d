"""The primal sketch: edges, lines, spots and junctions, each structure once."""
