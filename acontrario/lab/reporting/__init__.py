"""How a notebook reports its figures and findings, and how they are read back."""
