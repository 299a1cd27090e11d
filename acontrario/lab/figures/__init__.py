"""How a notebook draws its figures and states its claims."""
