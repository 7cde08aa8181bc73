"""Choose among the solvers, and compose them."""
