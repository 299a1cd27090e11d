"""`reproduce --html`: the notebooks and the gallery as a site that needs no server and no network."""
